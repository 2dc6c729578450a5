"""Keeping a request inside the model's window, by leaving out the oldest turns. What is stored stays whole."""

import json
import re
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from .history import split_turns, text_of

WINDOW = 4096
RESERVE = 1024  # For the reply, and for whatever the server adds to a prompt.
_PER_ITEM = 10  # The tokens that mark where a message begins and ends.


@dataclass
class TrimReport:
    """What was left out of one request of a conversation, and what the user should be told about its reply.

    The conversation makes it, and the transport fills it in. With `may_trim` the transport, which knows the model,
    may leave out more turns. `left_out` holds all such items.
    """

    may_trim: bool
    left_out: list[Any] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_spent: bool = False


trim_report: ContextVar[TrimReport | None] = ContextVar("trim_report", default=None)


def estimate_tokens(text: str) -> int:
    """A guess, with no tokeniser, and for English a high one. Most other scripts may cost a token a byte."""
    rest, words = re.subn(r" [a-z]{1,5}| ?[A-Za-z][a-z]{0,3}", "", text)
    rest, characters = re.subn("[\u3000-\u9fff]", "", rest)  # Chinese and Japanese.
    return words + 2 * characters + len(rest.encode("utf-8", "replace"))


def size_of(items: Iterable[Any]) -> int:
    """The estimated tokens of some items, messages or tool definitions."""
    fields = ("name", "description", "parameters", "function", "arguments", "tool_calls", "output")
    return sum(
        _PER_ITEM + estimate_tokens(text_of(item) + "".join(_as_text(item.get(name)) for name in fields))
        for item in items
    )


def room_in(window: int, fixed: Iterable[Any]) -> int:
    """The tokens that a window has for the history, beside the reply and the `fixed` instructions and tools."""
    return window - min(RESERVE, window // 4) - size_of(fixed)


def newest_turns(items: Sequence[Any], tokens: int) -> list[Any]:
    """The newest whole turns that fit in `tokens`, and always the last one.

    When the room runs out we free a third of it. Requests then begin the same way for several turns, and a server
    that caches what it has read need not read it all again each time.
    """
    turns = split_turns(items)
    sizes = [size_of(turn) for turn in turns]
    first = used = 0
    for last, size in enumerate(sizes):
        used += size
        if used > tokens:
            while first < last and used > tokens * 2 // 3:
                used -= sizes[first]
                first += 1
    return [item for turn in turns[first:] for item in turn]


def notice(turns: int) -> str:
    """What the user is told when so many turns were left out."""
    which = "The oldest turn was" if turns == 1 else f"The {turns} oldest turns were"
    return f"{which} left out, to fit the model's context window. The whole history is still stored."


def _as_text(value: Any) -> str:
    return value or "" if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False, default=str)
