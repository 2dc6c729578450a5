"""The history in a request, read as turns. A turn is a user message and all that follows it, up to the next one."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item", bound=Mapping[str, Any])


def text_of(item: Mapping[str, Any]) -> str:
    """The words of a message, whether its content is a string or a list of parts. A tool call has none."""
    content = item.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or part.get("refusal") or "" for part in content)


def split_turns(items: Sequence[Item]) -> list[list[Item]]:
    """The history as a list of turns, oldest first. Whatever precedes the first user message is a turn of its own.

    A tool call and its result always share a turn, even if the user spoke between them.
    """
    turns: list[list[Item]] = []
    turn_of_call: dict[str, int] = {}
    for item in items:
        if item.get("role") == "user" or not turns:
            turns.append([])
        turns[-1].append(item)
        call_id = item.get("call_id")
        if call_id is None:
            continue
        if not item.get("type", "").endswith("_output"):
            turn_of_call[call_id] = len(turns) - 1
        elif call_id in turn_of_call:
            start = turn_of_call.pop(call_id)
            turns[start:] = [[each for turn in turns[start:] for each in turn]]
            turn_of_call = {waiting: min(turn, start) for waiting, turn in turn_of_call.items()}
    return turns
