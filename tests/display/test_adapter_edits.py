"""X-ray's marks on what the built-in model's adapter supplied or changed."""

import json

import pytest

from course_lib.display.xray import xray_of
from course_model.api import completions
from course_wire.exchanges.exchange import Exchange
from course_wire.recordings import lesson_recordings

TOOLS = [
    {"type": "function", "function": {"name": "book", "parameters": {"properties": {"city": {}, "day": {}}}}},
    {"type": "function", "function": {"name": "leave", "parameters": {"properties": {}}}},
]


def shown(text, call, *steps):
    calls = [{"id": "1", "function": {"name": call[0], "arguments": json.dumps(call[1])}}] if call else []
    prompts = [{"step": step, "prompt": "", "output": output} for step, output in steps]
    response = completions.completion(text, calls) | {"prompts": prompts}
    return xray_of([Exchange({"messages": [], "tools": TOOLS}, response, "live", "a model")])


def marks(view):
    return [line.split(maxsplit=2)[2] for line in view.text.splitlines() if line.startswith("! adapter")]


@pytest.mark.parametrize(
    ("text", "steps", "expected"),
    [
        (
            "Alas, we are shut.",
            [("reply", " are shut.")],
            ['began the reply with "Alas, we"; the model wrote the rest'],
        ),
        ("We are shut.", [("failed", "."), ("reply", " We are shut.\n")], []),
        ("One moment.", [("reply", "One moment. <tool_call>[]</tool_call>")], []),
        ("We are shut.", [("reply", "We are open.")], ["supplied or changed the reply's words"]),
        ("From a hosted model.", [], []),
    ],
)
def test_words(text, steps, expected):
    assert marks(shown(text, None, *steps)) == expected


@pytest.mark.parametrize(
    ("call", "written", "expected"),
    [
        (("book", {"city": "Oslo", "day": 1}), '{"day":1,"city":"Oslo"}', []),
        (("book", {"city": "Orlo"}), '{"city": "Oslo"}', ['put city="Orlo" where the model wrote "Oslo"']),
        (("book", {"day": None}), '{"city": "Oslo"}', ['dropped city="Oslo", which the model wrote', "added day=null"]),
        (("book", {"city": "Oslo"}), 'Oslo"}', ['made the arguments from what the model wrote: Oslo"}']),
        (("leave", {}), '{"city": "Oslo"}', []),
    ],
)
def test_arguments_are_compared_with_the_last_try(call, written, expected):
    steps = [("arguments", '{"city": "Rome"}'), ("arguments", written), ("absent", "no")]
    assert marks(shown(None, call, *steps)) == expected


def test_a_mark_is_text_in_the_page():
    page = shown(None, ("book", {}), ("arguments", '{"city": "<img src=x>"}')).rich
    assert "dropped city=" in page and "<img" not in page


def test_in_the_recordings_only_a_reply_that_the_model_did_not_write_is_marked():
    marked = 0
    for each in lesson_recordings.loaded():
        if "choices" not in each.response:  # An error, or vectors.
            continue
        exchange = Exchange(each.request, each.response, "recorded", "a model")
        if (text := exchange.message["content"]) and not exchange.message.get("tool_calls"):
            is_marked = bool(marks(xray_of([exchange])))
            assert is_marked == all(text.strip() not in prompt["output"] for prompt in exchange.prompts), each.key
            marked += is_marked
    assert marked
