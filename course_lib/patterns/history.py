"""Functions that read and shorten a conversation's history, by whole turns. Lesson 02 builds this by hand.

A history is the list that `result.to_input_list()` or `session.get_items()` returns. A turn is a user message and
all that follows it, up to the next one. Nothing here changes an item, so fields that we have never heard of survive.
"""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any

from course_wire.history import Item
from course_wire.history import split_turns as split_turns
from course_wire.history import text_of as text_of  # Both are public names of `patterns`.


def last_turns(items: Sequence[Item], count: int) -> list[Item]:
    """The items of the newest `count` turns, as a new list."""
    if count < 0:
        raise ValueError(f"count is how many turns to keep, so it cannot be {count}. Pass 0 or more.")
    return list(chain(*split_turns(items)[-count:])) if count else []


def within(items: Sequence[Item], characters: int) -> list[Item]:
    """The items of the newest whole turns that fit in `characters`, each item being measured as JSON.

    The list is empty if even the newest turn is too long, so trim first and add the user's new message afterwards.
    """
    if characters < 0:
        raise ValueError(f"characters is the room for the history, so it cannot be {characters}. Pass 0 or more.")
    kept: list[list[Item]] = []
    for turn in reversed(split_turns(items)):
        characters -= sum(len(json.dumps(item, ensure_ascii=False, default=str)) for item in turn)
        if characters < 0:
            break
        kept.append(turn)
    return list(chain(*reversed(kept)))


def with_results(items: Sequence[Any], known: Sequence[Any], otherwise: str = "") -> list[Any]:
    """The items, with a result for each call that lacks one, since providers refuse a history that has such a call.

    That is the call's result among the `known` items, or else the words `otherwise`.
    """
    results = {item["call_id"]: item for item in known if item.get("type") == "function_call_output"}
    answered = {item["call_id"] for item in items if item.get("type") == "function_call_output"}
    ids = [item["call_id"] for item in items if item.get("type") == "function_call" and item["call_id"] not in answered]
    made = {"type": "function_call_output", "output": otherwise}
    return [*items, *(results.get(id) or made | {"call_id": id} for id in ids)]
