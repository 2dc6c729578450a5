"""Which tool, if any. The answers are read from the model's odds, since its first choice alone is too eager."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .asking import PROMPTS, Asker, as_json, note, said
from .request import Tool
from .task import CALL, Task, clip, loses_a_name, mentions

NO_TOOL = 0.5  # The decoys' share above which the model has chosen no tool.
CLEAR = 0.2  # The share of the other answers below which the choice is beyond doubt.
OUTSIDER = 0.02  # The odds above which a tool that lost is still worth a look.
FITS = 0.66  # The model leans towards yes, so an even chance is not enough.
SHORT_MESSAGE = 45  # Characters. Up to here the model tells small talk best from its summary alone.


@dataclass(frozen=True)
class Candidate:
    tool: Tool
    won: bool
    clearly: bool = False


async def candidates(asker: Asker, task: Task, tools: list[Tool]) -> list[Candidate]:
    """Up to two tools, the likeliest first, by the odds of the first token of their names."""
    must = task.request.must_call
    if must and len(tools) == 1:
        return [Candidate(tools[0], True, True)]
    labels = [tool.label for tool in tools]
    named = {tool.label if labels.count(tool.label) == 1 else tool.name: tool for tool in tools}
    decoys = {} if must else {name: text for name, text in PROMPTS["decoys"].items() if name not in named}
    offers = {name: _description(task, tool, tools) for name, tool in named.items()} | decoys
    short = not (must or task.follows_a_result) and len(task.message) <= SHORT_MESSAGE
    brief = short and not loses_a_name(task.message, task.purpose)
    messages = [
        task.system([{"name": name, "description": text} for name, text in offers.items()]),
        said("user", note("purpose", purpose=task.purpose) if brief else task.question),
    ]
    odds = (await asker.think("choose", messages, CALL, n_predict=1, n_probs=20)).odds
    for_tools = {token: odd for token, odd in odds.items() if _starting(token, named)}
    for_decoys = sum(odd for token, odd in odds.items() if _starting(token, decoys) and token not in for_tools)
    against = 0 if must else (for_decoys + 1e-9) / (for_decoys + sum(for_tools.values()) + 1e-9)
    if against >= NO_TOOL and brief and " and " in task.purpose:  # A courtesy first can hide the request after it.
        return await candidates(asker, replace(task, purpose=task.purpose.partition(" and ")[2]), tools)

    found: dict[str, Candidate] = {}
    for place, token in enumerate(sorted(for_tools, key=for_tools.__getitem__, reverse=True)[:2] or [""]):
        first = against < NO_TOOL and place == 0
        if not first and for_tools.get(token, 0) < OUTSIDER:
            break
        names = _starting(token, offers) or list(named)
        if len(names) > 1:  # They begin alike: let the model finish the name.
            grammar = "root ::= (" + " | ".join(map(as_json, names)) + r') "\""'
            names = [(await asker.think("choose", messages, CALL, n_predict=80, grammar=grammar)).text[:-1]]
        if names[0] in named:
            tool = named[names[0]]
            rivals = 0 if tool.is_handoff else sum(for_tools.values()) - for_tools.get(token, 0)
            found.setdefault(tool.name, Candidate(tool, first, first and against + rivals < CLEAR))
    return list(found.values())


async def fits(asker: Asker, task: Task, tool: Tool) -> bool:
    """A second opinion on one tool, asked in two ways."""
    about = {"name": tool.label.replace("_", " "), "description": tool.summary}
    alone = len(task.turns) == 1 and not task.follows_a_result
    purpose = f"asking to {task.purpose}" if task.follows_a_result else task.purpose
    beliefs = [
        await asker.belief("fits_request", message=clip(task.message) if alone else task.purpose, **about),
        await asker.belief("fits_purpose", purpose=purpose, **about),
    ]
    return sum(map(_log_odds, beliefs)) / len(beliefs) >= _log_odds(FITS)


def _description(task: Task, tool: Tool, tools: list[Tool]) -> str:
    """The tool's description, with what the instructions say of it alone: they count for more when they stand here."""
    own = [text for text in task.sentences if [each for each in tools if mentions(text, each)] == [tool]]
    return " ".join([*own[:2], tool.summary]).strip()


def _starting(token: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if token and name.startswith(token)]


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))
