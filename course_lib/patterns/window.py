"""Keeping every request inside the model's window, by leaving out the oldest turns. What is stored stays whole."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from agents import FunctionTool
from agents.run_config import CallModelData, ModelInputData

from .history import split_turns, text_of
from .team import handoffs_of

WINDOW = 4096
RESERVE = 1024  # For the reply, and for whatever the server adds to a prompt.
_PER_ITEM = 10  # The tokens that mark where a message begins and ends.


def estimate_tokens(text: str) -> int:
    """A guess on the high side, with no tokeniser. English words are cheap; anything else may cost a token a byte."""
    rest, words = re.subn(r" ?[A-Za-z][a-z]{0,3}", "", text)
    return words + len(rest.encode("utf-8", "replace"))


def newest_turns(items: Sequence[Any], tokens: int) -> list[Any]:
    """The newest whole turns that fit in `tokens`, and always the last one.

    When the room runs out we free a third of it. Requests then begin the same way for several turns, and a server
    that caches what it has read need not read it all again each time.
    """
    turns = split_turns(items)
    sizes = [sum(map(_size, turn)) for turn in turns]
    first = used = 0
    for last, size in enumerate(sizes):
        used += size
        if used > tokens:
            while first < last and used > tokens * 2 // 3:
                used -= sizes[first]
                first += 1
    return [item for turn in turns[first:] for item in turn]


def fit_to(window: int) -> Callable[[CallModelData[Any]], ModelInputData]:
    """A `call_model_input_filter`. It runs before each request, so a tool's long result is allowed for too."""

    def trim(data: CallModelData[Any]) -> ModelInputData:
        instructions, agent = data.model_data.instructions, data.agent
        tools = [tool for tool in agent.tools if isinstance(tool, FunctionTool)]
        fixed = [
            instructions or "",
            *(f"{tool.name} {tool.description} {json.dumps(tool.params_json_schema)}" for tool in tools),
            *(f"{name} {target.name} {target.handoff_description}" for name, target in handoffs_of(agent)),
        ]
        room = window - RESERVE - sum(estimate_tokens(text) + _PER_ITEM for text in fixed)
        return ModelInputData(input=newest_turns(data.model_data.input, room), instructions=instructions)

    return trim


def _size(item: Any) -> int:
    parts = [text_of(item), *(str(item[key]) for key in ("name", "arguments", "output") if key in item)]
    return _PER_ITEM + sum(map(estimate_tokens, parts))
