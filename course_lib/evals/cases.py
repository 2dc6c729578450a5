"""An evaluation's cases, and the rules that mark each thing that a case may expect."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ConfigDict, with_config

from ..patterns.protocol import Call, Turn
from .names import name_key, plain

MarkRule = Callable[[Any, Turn], bool]  # Is given the expected value and the turn.


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Case:
    """One test of an evaluation: a message, and what should come of it.

    `expect` may name `agent`, `intent`, `tool`, `arguments`, `variables`, `says`, `avoids`, `ended`, `pending` and
    `refused`. The messages in `before` are sent first, and are not marked. `answer` is "approve" or "decline", for the
    card that the message should bring: what comes before and after that answer is marked as one turn. Names match
    whatever their capitals, spacing and Unicode form. For example:

        Case("And in Tokyo?", {"tool": "get_weather", "arguments": {"city": "Tokyo"}}, before=["Is London dry?"])
    """

    text: str
    expect: Mapping[str, Any]
    before: Sequence[str] = ()
    tags: Sequence[str] = ()
    answer: Literal["approve", "decline"] | None = None


def tool_calls(turn: Turn) -> list[Call]:
    """A turn's calls, without its handoffs."""
    return [call for call in turn.calls if not call.name.startswith("transfer_to_")]


def _same_name(one: str | None, other: str | None) -> bool:
    return name_key(one) == name_key(other)


def _only_call_is(name: str | None, turn: Turn) -> bool:
    called = [name_key(call.name) for call in tool_calls(turn)]
    return called == ([name_key(name)] if name and not _same_name(name, None) else [])


def _contains(wanted: Mapping[str, Any], actual: Mapping[str, Any]) -> bool:
    def pairs(values: Mapping[str, Any]) -> list[tuple[str, Any]]:
        return [(name_key(name), plain(it).strip() if isinstance(it, str) else it) for name, it in values.items()]

    present = pairs(actual)
    return all(pair in present for pair in pairs(wanted))


def _phrases_found(phrases: str | Sequence[str], turn: Turn) -> list[bool]:
    return [plain(each) in plain(turn.reply) for each in ([phrases] if isinstance(phrases, str) else phrases)]


# The rule for each thing that a case may expect.
MARKS: Mapping[str, MarkRule] = {
    "agent": lambda name, turn: _same_name(name, turn.agent),
    "intent": lambda name, turn: _same_name(name, turn.intent),
    "tool": _only_call_is,
    "arguments": lambda wanted, turn: any(_contains(wanted, call.arguments) for call in tool_calls(turn)),
    "variables": lambda wanted, turn: _contains(wanted, turn.variables),
    "says": lambda phrases, turn: all(_phrases_found(phrases, turn)),
    "avoids": lambda phrases, turn: not any(_phrases_found(phrases, turn)),
    "ended": lambda ended, turn: turn.ended == ended,
    "pending": lambda name, turn: _same_name(name, turn.pending.name if turn.pending else None),
    "refused": lambda refused, turn: turn.refused == refused,
}


def check_cases(cases: Sequence[Case], marks: Mapping[str, MarkRule]) -> None:
    """Raise `ValueError` for cases that could not be marked, before anything is spent on them."""
    if not cases:
        raise ValueError('There are no cases. Give a list such as [Case("Hello", {"tool": None})].')
    for case in cases:
        if not isinstance(case, Case) or not isinstance(case.expect, Mapping) or not case.expect:
            raise ValueError(f'{case!r} expects nothing, so it cannot fail. Write Case("Hello", {{"tool": None}}).')
        if isinstance(case.before, str):
            raise ValueError(f"`before` is a list of messages. Write before=[{case.before!r}].")
        if case.answer not in (None, "approve", "decline"):
            raise ValueError(f'{case.text!r} has the answer {case.answer!r}. Write "approve" or "decline".')
        if unknown := [name for name in case.expect if name not in marks]:
            raise ValueError(f"{case.text!r} expects {unknown[0]!r}, which has no mark. Use: {', '.join(marks)}.")
