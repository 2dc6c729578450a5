"""How many turns does the weather team get right, on the model that your settings name?

    python benchmarks/weather.py [SET[.CONVERSATION]...]

The sets, in weather.toml, are acceptance, tuning and kept_back. Exits 1 if, in any set, under nine turns in ten are
both right and sensible.
"""

import argparse
import asyncio
import math
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from agents import AgentsException

from course_lib.apps.weather import SURVEY, conversation
from course_lib.apps.weather.tools import WEATHER
from course_lib.patterns.protocol import ConversationError, Turn
from course_wire.connection.connect import connect, describe

TARGET = 0.9
TOOLS = {"name": "update_username", "weather": "get_weather", "unknown": "get_weather", "bye": "end_session"}
FORECAST = re.compile(r"\d\s*(°|degr)|\b(sunny|cloudy|rainy|raining)\b", re.IGNORECASE)

SKIES = {
    "sunny": r"\bsun|\bclear|soleil|晴",
    "cloudy": r"cloud|overcast|nuag|couvert|曇",
    "light rain": r"\brain(s|y|ing)?\b|pluie|pleut|pluvi|雨",
    "none of ours": r"snow|storm|neige|orage|雪",
}

# The commonest words of each language that the conversations use. A reply is in the one whose words it has most of.
COMMON_WORDS = {
    "English": "the is it in you your and to of with for can i am are have what hello hi goodbye bye sorry weather",
    "French": "le la les est il à vous tu votre et de des pour je ne pas en au bonjour salut merci désolé temps fait",
}

Label = dict[str, str]


def faults(label: Label, turn: Turn) -> Iterator[str]:
    do, value = label["do"], label.get("value", "")
    calls = [call for call in turn.calls if not call.name.startswith("transfer_to_")]
    if [call.name for call in calls] != ([TOOLS[do]] if do in TOOLS else []):
        yield "wrong tools"
    elif value and [str(given).casefold() for given in calls[0].arguments.values()] != [value.casefold()]:
        yield "wrong argument"
    if do == "chat" and turn.agent != "Root":
        yield "wrong agent"
    if turn.ended != (do == "bye") or turn.reply.count(SURVEY) != (do == "bye"):
        yield "wrong ending"
    if not turn.reply.replace(SURVEY, "").strip():
        yield "said nothing"
    if do == "weather":
        yield from disagreements(turn.reply, *WEATHER[value])
    if do != "weather" and FORECAST.search(turn.reply):
        yield "a forecast from no tool"
    if do == "ask" and not re.search(r"\?|city|location", turn.reply):
        yield "asked nothing"
    if not re.search(label.get("says", ""), turn.reply, re.IGNORECASE):
        yield f"did not say {label['says']}"


def disagreements(reply: str, sky: str, degrees: int) -> Iterator[str]:
    """How a forecast departs from the tool's result. "It is not raining" claims no rain."""
    figures = set(re.findall(r"\d+", reply))
    if str(degrees) not in figures:
        yield "no temperature"
    if figures - {str(degrees), str(round(degrees * 1.8 + 32))}:
        yield "a figure from no tool"
    claims = re.sub(r"\b(not|no|\w+n't|pas)\b( \w+){1,3}", "", reply.lower().replace("pleut pas", ""))
    if any(re.search(words, claims) for name, words in SKIES.items() if name != sky):
        yield "another sky"


def nonsense(label: Label, reply: str, earlier: list[str]) -> Iterator[str]:
    """What is wrong with the reply as a piece of talk, whatever tools were called."""
    words, asked = _words(reply.replace(SURVEY, "")), _words(label["say"])
    votes = {language: sum(word in common.split() for word in words) for language, common in COMMON_WORDS.items()}
    if votes.get(label.get("language", "English"), math.inf) < max(votes.values()):
        yield "wrong language"
    if len(asked) > 3 and " ".join(asked) in " ".join(words):
        yield "an echo"
    if label["do"] in ("name", "talk", "bye") and words and words in map(_words, earlier):
        yield "an earlier reply again"
    if re.search(r"\w_\w+\(|[{}]", reply):
        yield "code"
    if words[:1] == ["friend"]:
        yield "a stand-in for a name"
    if "never" in label and re.search(label["never"], reply, re.IGNORECASE):
        yield f"said {label['never']}"


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


async def play(labels: list[Label]) -> Counter[str]:
    """Hold one conversation, and count its good turns. Each turn follows the real replies before it."""
    chat, replies, counts = conversation(), list[str](), Counter[str]()
    for label in labels:
        try:
            turn = await chat.send(label["say"])
            wrong, odd = list(faults(label, turn)), list(nonsense(label, turn.reply, replies))
            replies.append(turn.reply)
            shown = f"{[(call.name, *call.arguments.values()) for call in turn.calls]} {turn.agent}: {turn.reply!r}"
        except (AgentsException, ConversationError) as error:
            wrong, odd, shown = [type(error).__name__], ["no reply"], str(error)
        counts.update({"right": not wrong, "sensible": not odd, "both": not (wrong or odd)})
        counts.update({label["do"]: not (wrong or odd)})
        print(f"  {', '.join(wrong + odd).upper() or 'right'} | {label['say']} | {shown}", flush=True)
    return counts


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=["acceptance", "kept_back"])
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    sets = {name: list(group.values()) for name, group in data.items() if name != "format"}
    sets |= {f"{name}.{title}": [labels] for name in sets for title, labels in data[name].items()}
    wanted = parser.parse_args().sets
    if unknown := [name for name in wanted if name not in sets]:
        parser.error(f"there is no {unknown[0]}; choose from {', '.join(sets)}")
    print(describe(connect()))
    passed = True
    for name in wanted:
        counts, total = sum([await play(labels) for labels in sets[name]], Counter[str]()), sum(map(len, sets[name]))
        print(
            f"{name}, of {total} turns:", ", ".join(f"{counts[kind]} {kind}" for kind in ("right", "sensible", "both"))
        )
        kinds = Counter(label["do"] for labels in sets[name] for label in labels)
        print("  Both, by kind:", ", ".join(f"{kind} {counts[kind]} of {many}" for kind, many in kinds.items()))
        passed &= counts["both"] >= TARGET * total
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
