"""A cassette replays a stream in the pieces in which it came."""

import json

import pytest
from agents import Runner
from agents.models import _openai_shared as sdk

from course_lib import CourseError
from course_lib.testing import cassette
from course_model.api import completions, responses
from tests.wire.projects import AGENT, CALL, EITHER_WAY, KEY

pytestmark = pytest.mark.anyio
PIECES = ["A", " sing", "ular", "ity"]


def stream_of(pieces, api):
    if api == "chat":
        return [*map(completions.text_chunk, pieces), completions._chunk({}, "stop")]
    events = responses.events(responses.as_response(completions.completion("".join(pieces), [])))
    deltas = [event for event in events if event["type"].endswith(".delta")]
    start = events.index(deltas[0])
    return [*events[:start], *(deltas[0] | {"delta": each} for each in pieces), *events[start + len(deltas) :]]


async def pieces_of_a_reply(project):
    with cassette(project.path):
        events = [event async for event in Runner.run_streamed(AGENT, "Hi").stream_events()]
    raw = [event.data for event in events if event.type == "raw_response_event"]
    return [event.delta for event in raw if event.type == "response.output_text.delta"]


@pytest.mark.parametrize("pieces", [PIECES, ["It is sec", "ret-k", "ey-4321", ", 🙂", "."]])
@pytest.mark.parametrize("api", ["chat", "responses"])
@EITHER_WAY
async def test_the_pieces_are_those_that_were_recorded(project, way, api, pieces):
    project.start(way, api)
    project.provider.replies(stream_of(pieces, api))
    assert await pieces_of_a_reply(project) == pieces
    project.start(way, api, mode="replay")
    assert await pieces_of_a_reply(project) == pieces
    assert "ret-k" not in project.path.read_text("utf-8")
    project.start(way, api, key="", mode="replay")
    assert "".join(await pieces_of_a_reply(project)) == "".join(pieces).replace(KEY, "[key hidden]")


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_a_recording_without_pieces_comes_word_by_word(project, api):
    project.start("course", api)
    project.provider.replies(stream_of(PIECES, api))
    await pieces_of_a_reply(project)
    (row,) = project.rows()
    del row["provenance"]["pieces"]
    project.path.write_text(json.dumps(row))
    assert await pieces_of_a_reply(project) == ["A", " singularity"]


async def test_thinking_and_a_calls_arguments_keep_their_pieces(project):
    async def deltas():
        with cassette(project.path):
            create = sdk.get_default_openai_client().chat.completions.create
            chunks = await create(model="m", messages=[{"role": "user", "content": "Hi"}], stream=True)
            return [chunk.choices[0].delta.to_dict() async for chunk in chunks]

    opening = CALL | {"index": 0, "function": {"name": "look", "arguments": ""}}
    arguments = [{"index": 0, "function": {"arguments": each}} for each in ('{"ci', 'ty": "Os', 'lo"}')]
    thoughts = [completions.text_chunk(each, "reasoning_content") for each in ("Hm", "m, ra", "in?")]
    project.start("own")
    project.provider.replies(
        [*thoughts, *map(completions.calls_chunk, [opening, *arguments]), completions._chunk({}, "tool_calls")]
    )
    assert await deltas() == await deltas() and len(project.provider.seen) == 1


async def test_so_do_a_summary_and_arguments_on_the_responses_api(project):
    async def deltas():
        with cassette(project.path):
            events = await sdk.get_default_openai_client().responses.create(model="m", input="Hi", stream=True)
            return [(each.type, each.output_index, each.delta) async for each in events if "delta" in each.type]

    response = responses.as_response(completions.completion(None, [CALL]))
    response["output"].insert(0, {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "Hmm"}]})
    summary = {"type": "response.reasoning_summary_text.delta", "output_index": 0, "summary_index": 0}
    call = {"type": "response.function_call_arguments.delta", "output_index": 1}
    arguments = CALL["function"]["arguments"]
    cut = [(summary, "H"), (summary, "mm"), (call, arguments[:4]), (call, arguments[4:])]
    project.start("own", "responses")
    project.provider.replies([*(kind | {"delta": piece} for kind, piece in cut), responses.events(response)[-1]])
    assert await deltas() == await deltas() and len(project.provider.seen) == 1


@pytest.mark.parametrize("damage", [{"pieces": [{"text": "content"}]}, {"hidden": {"secrets": [], "request": [3]}}])
async def test_a_damaged_line_is_named(project, damage):
    project.start("course")
    await project.ask("Hi")
    (row,) = project.rows()
    project.path.write_text(json.dumps(row | {"provenance": damage}))
    with pytest.raises(CourseError, match="desk.jsonl is damaged"):
        await project.ask("Hi")
