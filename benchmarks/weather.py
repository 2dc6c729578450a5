"""How many turns does the weather team get right, on the model that your settings name?

    python benchmarks/weather.py [SET[.CONVERSATION]...]

The sets, in weather.toml, are acceptance, tuning and kept_back. Exits 1 if a set is under nine in ten.
"""

import argparse
import asyncio
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from agents import AgentsException

from course_lib.apps.weather import SURVEY, conversation
from course_lib.apps.weather.tools import WEATHER
from course_lib.model.connect import connect, describe
from course_lib.patterns.turns import ConversationError, Turn

TARGET = 0.9
TOOLS = {"name": "update_username", "weather": "get_weather", "unknown": "get_weather", "bye": "end_session"}
FORECAST = re.compile(r"\d\s*(°|degr)|\b(sunny|cloudy|rainy|raining)\b", re.IGNORECASE)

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
    if do == "weather" and not re.search(rf"\b{WEATHER[value][1]}\b", turn.reply):
        yield "no temperature"
    if do != "weather" and FORECAST.search(turn.reply):
        yield "a forecast from no tool"
    if do == "ask" and not re.search(r"\?|city|location", turn.reply):
        yield "asked nothing"
    if not re.search(label.get("says", ""), turn.reply, re.IGNORECASE):
        yield f"did not say {label['says']}"


async def play(labels: list[Label]) -> int:
    """Hold one conversation, and count its right turns. Each turn follows the real replies before it."""
    chat, right = conversation(), 0
    for label in labels:
        try:
            turn = await chat.send(label["say"])
            found = list(faults(label, turn))
            shown = f"{[(call.name, *call.arguments.values()) for call in turn.calls]} {turn.agent}: {turn.reply!r}"
        except (AgentsException, ConversationError) as error:
            found, shown = [type(error).__name__], str(error)
        right += not found
        print(f"  {', '.join(found).upper() or 'right'} | {label['say']} | {shown}", flush=True)
    return right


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
        right, total = sum([await play(labels) for labels in sets[name]]), sum(map(len, sets[name]))
        print(f"{name}: {right} of {total} turns right ({right / total:.0%})", flush=True)
        passed &= right >= TARGET * total
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
