import copy
import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from course_lib.patterns.history import last_turns, within
from course_wire.history import split_turns, text_of

quick = settings(max_examples=100, deadline=None, database=None)


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "type": "message", "content": [{"type": "output_text", "text": text}]}


def call(call_id):
    return {"type": "function_call", "call_id": call_id, "name": "f", "arguments": "{}", "signature": {"new": 1}}


def result(call_id):
    return {"type": "function_call_output", "call_id": call_id, "output": "ok"}


def size(items):
    return sum(len(json.dumps(item, ensure_ascii=False)) for item in items)


def ids(items, kind):
    return sorted(item["call_id"] for item in items if item.get("type") == kind)


@st.composite
def histories(draw):
    """Messages, calls and results in any order, provided that each call is answered some time after it is made."""
    items, waiting = [], []
    for number, step in enumerate(draw(st.lists(st.sampled_from("uuacr"), max_size=20))):
        if step == "c":
            waiting.append(f"call_{number}")
            items.append(call(waiting[-1]))
        elif step == "r" and waiting:
            items.append(result(waiting.pop(draw(st.integers(0, len(waiting) - 1)))))
        else:
            items.append((user if step == "u" else assistant)(draw(st.text('aé天"\n', max_size=20))))
    return items + [result(call_id) for call_id in waiting]


@seed(2)
@quick
@given(histories())
def test_turns_hold_every_item_and_never_part_a_call_from_its_result(items):
    before = copy.deepcopy(items)
    turns = split_turns(items)
    assert [item for turn in turns for item in turn] == before == items
    assert all(turn[0].get("role") == "user" for turn in turns[1:])
    assert all(ids(turn, "function_call") == ids(turn, "function_call_output") for turn in turns)


@seed(2)
@quick
@given(histories(), st.integers(0, 8))
def test_last_turns_is_an_ending_of_that_many_turns(items, count):
    kept = last_turns(items, count)
    assert kept == items[len(items) - len(kept) :]
    assert len(split_turns(kept)) == min(count, len(split_turns(items)))
    assert ids(kept, "function_call") == ids(kept, "function_call_output")


@seed(2)
@quick
@given(histories(), st.integers(0, 1500))
def test_within_keeps_as_many_whole_turns_as_fit(items, characters):
    kept = within(items, characters)
    count = len(split_turns(kept))
    assert kept == last_turns(items, count)
    assert size(kept) <= characters
    assert kept == items or size(last_turns(items, count + 1)) > characters


def test_each_user_message_starts_a_turn_and_a_greeting_stands_alone():
    turns = [[assistant("Welcome")], [user("a"), call("1"), result("1"), assistant("b")], [user("c")]]
    assert split_turns([item for turn in turns for item in turn]) == turns


def test_a_call_id_used_again_or_never_answered_joins_no_turns():
    turn = [user("a"), call("1"), result("1")]
    assert split_turns([user("z"), call("0"), *turn, *turn]) == [[user("z"), call("0")], turn, turn]


def test_an_exact_fit_is_kept():
    turn = [user("天気"), assistant("晴れ")]
    assert within(turn, size(turn)) == turn
    assert within(turn, size(turn) - 1) == []


@pytest.mark.parametrize("trim", [last_turns, within])
def test_a_negative_limit_is_refused(trim):
    with pytest.raises(ValueError, match="0 or more"):
        trim([user("a")], -1)


def test_text_of_reads_every_shape_of_content():
    refusal = {"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]}
    picture = {"role": "user", "content": [{"type": "input_image"}, {"type": "input_text", "text": "This?"}]}
    assert [text_of(item) for item in (user("a"), assistant("b"), refusal, picture, call("1"))] == [
        "a",
        "b",
        "No.",
        "This?",
        "",
    ]
