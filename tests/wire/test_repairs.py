"""However a reply is cut into chunks, what the SDK gets is what it would have got whole."""

import json

from hypothesis import given, seed, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from course_model.api.assembly import assemble
from course_wire.providers.repairs import Repairs

AWKWARD = [
    "<think>",
    "</think>",
    "<thinking>",
    "<",
    "<th",
    "[THINK]",
    "[/THINK]",
    "```json",
    "```",
    '{"a": 1}',
    "{",
    "}",
]
AWKWARD += [" ", "\n", "word", "天", "\ud83d", "\ude00"]
texts = st.lists(st.sampled_from(AWKWARD), max_size=8).map("".join)
arguments = st.dictionaries(st.sampled_from("xy"), st.sampled_from(["{}", '"}', "天", 1, None, {"z": []}]))
CUTS = ("numbered", "all at 0", "no index", "from 1")


@st.composite
def replies(draw):
    """A message, and one of the streams that might bring it."""

    def cut(text):
        places = sorted(draw(st.sets(st.integers(0, len(text)))))
        return [text[start:end] for start, end in zip([0, *places], [*places, len(text)], strict=True)]

    message = {"reasoning_content": draw(texts), "content": draw(texts), "tool_calls": []}
    deltas = [{name: piece} for name in ("reasoning_content", "content") for piece in cut(message[name])]
    indexes, ids = draw(st.sampled_from(CUTS)), draw(st.sampled_from(["own", "call_0", "", None]))
    repeats, streams = draw(st.sampled_from([(), ("id",), ("id", "name")])), []
    for place in range(draw(st.integers(0, 3))):
        values, name = draw(arguments) | {"place": place}, draw(st.sampled_from(["look", "find"]))
        id, as_object = f"id{place}" if ids == "own" else ids, draw(st.booleans())
        written = values if as_object else json.dumps(values, ensure_ascii=False)
        message["tool_calls"].append({"id": id, "function": {"name": name, "arguments": written}})
        index = {"numbered": {"index": place}, "all at 0": {"index": 0}, "from 1": {"index": place + 1}}.get(
            indexes, {}
        )
        first, *later = [values] if as_object else cut(written)
        pieces = [index | {"id": id, "type": "function", "function": {"name": name, "arguments": first}}]
        for text in later:
            function = {"arguments": text} | ({"name": name} if "name" in repeats else {})
            pieces.append(index | {"function": function} | ({"id": id} if "id" in repeats else {}))
        streams.append(pieces)
    while streams:  # Calls with indexes of their own may be interleaved.
        pieces = streams[0]
        deltas.append({"tool_calls": [pieces.pop(0)]})
        streams = [*streams[1:], pieces] if indexes == "numbered" else streams
        streams = [each for each in streams if each]
    return message, [{"choices": [{"delta": delta}]} for delta in deltas]


@seed(13)
@settings(max_examples=1500, deadline=None, database=None)
@given(replies(), st.booleans())
def test_a_stream_equals_the_whole_reply(reply, wants_json):
    message, chunks = reply
    whole = Repairs({"call_0"}, wants_json, hold=True)
    assert whole.add({"choices": [{"message": message}]}) == []
    expected = whole.whole_reply()

    streamed = Repairs({"call_0"}, wants_json, hold=wants_json or bool(whole.quirks))
    passed = [out for chunk in chunks for out in streamed.add(chunk)]
    passed += streamed.remaining_parts(streamed.whole_reply())
    assert assemble(passed)["choices"] == expected["choices"]

    ChatCompletion.model_validate(expected)
    for chunk in passed:
        ChatCompletionChunk.model_validate(chunk)
        json.dumps(chunk, ensure_ascii=False).encode()
    calls = expected["choices"][0]["message"].get("tool_calls", [])
    assert [json.loads(call["function"]["arguments"])["place"] for call in calls] == [
        *range(len(message["tool_calls"]))
    ]
    assert len({"call_0", *(call["id"] for call in calls)}) == len(calls) + 1


@seed(13)
@settings(deadline=None, database=None)
@given(st.text(min_size=1).filter(lambda text: not text.lstrip().startswith(("<", "[")) and "</think>" not in text))
def test_ordinary_words_are_passed_on_at_once_and_unchanged(text):
    repairs = Repairs(set())
    passed = [out for letter in f"{text}." for out in repairs.add({"choices": [{"delta": {"content": letter}}]})]
    assert assemble(passed)["choices"][0]["message"]["content"] == f"{text}."
    repairs.whole_reply()
    assert repairs.made == []


def test_a_name_in_pieces_a_placeholder_and_a_call_sent_twice():
    pieces = [{"id": "a", "function": {"name": "get_"}}, {"function": {"name": "time", "arguments": "{}"}}]
    pieces += [
        {"function": {"arguments": '{"x": 1}'}},
        {"id": "a", "function": {"name": "get_time", "arguments": {"x": 1}}},
    ]
    whole = assemble({"choices": [{"delta": {"tool_calls": [{"index": 0} | piece]}}]} for piece in pieces)
    [call] = whole["choices"][0]["message"]["tool_calls"]
    assert call == {"id": "a", "function": {"name": "get_time", "arguments": '{"x": 1}'}}
