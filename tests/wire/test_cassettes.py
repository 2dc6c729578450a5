"""Cassettes, through the course's connection and through plain SDK code, against a stand-in on loopback."""

import asyncio
import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import agents
import httpx2
import openai
import pytest
from agents import HostedMCPTool, ModelSettings
from agents.models import _openai_shared as sdk

from course_lib import MODEL, CourseError, client, connect, recorded, scripted
from course_lib.courses.current import standard_course
from course_lib.patterns import AgentConversation
from course_lib.testing import capture, cassette
from course_model.api import completions
from course_wire.connection import sdk_internals
from course_wire.exchanges import replies
from course_wire.recordings import lesson_recordings
from course_wire.recordings.misses import NotRecorded
from tests.wire.projects import AGENT, EITHER_WAY, KEY, said

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("error:The cassette")]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("way", ["course", "own", "default"])
async def test_it_records_once_and_replays_with_no_key(project, way, api, stream):
    project.start(way, api)
    first = await project.ask("Weather?", "Hi", "Hi", stream=stream)
    assert first == ["Reply 2 to Sunny in Tromsø", "Reply 3 to Hi", "Reply 4 to Hi"]
    saved = project.path.read_bytes()
    assert await project.ask("Weather?", "Hi", "Hi", stream=stream) == first
    project.start(way, api, key="", mode="replay")
    with capture() as seen:
        assert await project.ask("Weather?", "Hi", "Hi", stream=not stream) == first
    assert [each.source for each in seen] == ["recorded"] * 4
    assert len(project.provider.seen) == 4 and project.path.read_bytes() == saved


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_what_was_recorded_after_setup_replays_without_it(project, api):
    project.start("course", api)
    first = await project.ask("Weather?")
    project.start("default", "responses", key="")
    assert await project.ask("Weather?") == first
    with pytest.raises(CourseError, match="setup"):
        await project.ask("Something new")


async def test_the_api_is_the_cassettes_only_inside_the_block(project):
    project.start("course", "responses")
    first = await project.ask("Hi")
    project.start("course", mode="replay")
    with cassette(project.path):
        connect()
        assert [await said(AGENT, "Hi")] == first
    assert not sdk.get_use_responses_by_default()


async def test_with_nothing_connected_nothing_is_sent(project):
    project.start("default", key="")
    with pytest.raises(CourseError, match=r"No model is connected.*connect\(\)"):
        await project.ask("Hi")
    with pytest.raises(openai.OpenAIError, match="Missing credentials"):
        await said(AGENT, "Hi")
    assert not project.provider.seen and not project.path.exists()


@EITHER_WAY
@pytest.mark.parametrize(("api", "place"), [("chat", "message 1"), ("responses", "`instructions`")])
async def test_a_changed_prompt_fails_in_replay_and_is_otherwise_added(project, way, api, place):
    changed = AGENT.clone(instructions="Be kind.")
    project.start(way, api)
    await project.ask("Hi")
    project.start(way, api, mode="replay")
    with pytest.raises(NotRecorded, match=rf"(?s)desk.jsonl.*{place}.*yours.*Be kind.*recorded.*Be brief"):
        await project.ask("Hi", agent=changed)
    with pytest.raises(NotRecorded, match="made once .* now made again"):
        await project.ask("Hi", "Hi")
    project.start(way, api)
    assert await project.ask("Hi", agent=changed) + await project.ask("Hi") == ["Reply 2 to Hi", "Reply 1 to Hi"]


async def test_a_miss_names_a_missing_file_another_api_or_another_model(project):
    project.start("own", mode="replay")
    with pytest.raises(NotRecorded, match="does not exist"):
        await project.ask("Hi")
    project.start("own")
    await project.ask("Hi", agent=AGENT.clone(model="small"))
    project.start("own", mode="replay")
    with pytest.raises(NotRecorded, match='(?s)`model`.*"large".*"small"'):
        await project.ask("Hi", agent=AGENT.clone(model="large"))
    project.start("own", "responses", mode="replay")
    with pytest.raises(NotRecorded, match="recorded on the Chat Completions API"):
        await project.ask("Hi")


async def test_the_sdks_random_cache_key_is_not_matched(project):
    project.start("own", "responses")
    for run in ("one", "two"):
        agent = AGENT.clone(model_settings=ModelSettings(extra_args={"prompt_cache_key": run}))
        assert await project.ask("Hi", agent=agent) == ["Reply 1 to Hi"]


@EITHER_WAY
async def test_a_miss_fails_the_block_unless_the_block_itself_caught_it(project, way):
    async def forgiving():
        with suppress(Exception):
            await said(AGENT, "Hi")

    project.start(way, mode="replay")
    with pytest.raises(NotRecorded), cassette(project.path):
        await forgiving()
    with cassette(project.path), pytest.raises(NotRecorded):
        await said(AGENT, "Hi")


@EITHER_WAY
@pytest.mark.parametrize("stream", [False, True])
async def test_no_key_enters_the_file_or_a_miss(project, way, stream):
    secrets = [KEY, "hunter2-of-the-db", "gsk_" + "a1" * 15]
    project.patch.setenv("SHOP_PASSWORD", secrets[1])
    project.patch.setenv("SORT_KEY", "created_at")
    text = f"Sort {' and '.join(secrets)} by created_at"
    project.start(way)
    await project.ask(text, stream=stream)
    with pytest.raises(NotRecorded) as caught, project.patch.context() as patch:
        patch.setenv("COURSE_MODE", "replay")
        await project.ask(f"{KEY}?")
    assert [each for each in secrets if each in project.path.read_text("utf-8") + str(caught.value)] == []
    project.start(way, key="", mode="replay")
    assert await project.ask(text) == [f"Reply 1 to {text}"]


async def test_a_hosted_tools_credentials_are_hidden_and_may_change(project):
    project.start("own", "responses", key="anything")
    for token in ("first-pass", "second-pass"):
        server = {"type": "mcp", "server_label": "shop", "authorization": token, "headers": {"X-Shop": token}}
        agent = AGENT.clone(tools=[HostedMCPTool(server)])
        assert await project.ask("anything else?", agent=agent) == ["Reply 1 to anything else?"]
    assert "-pass" not in project.path.read_text("utf-8")


@EITHER_WAY
@pytest.mark.parametrize("fault", [(400, {"error": {"message": "No."}}), [completions.text_chunk("Half a")]])
async def test_a_failure_is_not_recorded_and_the_next_run_carries_on(project, way, fault):
    project.start(way)
    with cassette(project.path), suppress(CourseError, openai.APIError, agents.ModelBehaviorError):
        await said(AGENT, "One")
        project.provider.replies(fault)
        await said(AGENT, "Two", stream=True)
    assert len(project.rows()) == 1
    project.says(lambda last: "Mended")
    assert await project.ask("One", "Two") == ["Reply 1 to One", "Mended"]


@EITHER_WAY
async def test_a_reply_is_kept_at_once_and_an_abandoned_stream_is_not(project, way):
    project.start(way)
    with pytest.raises(KeyboardInterrupt), cassette(project.path):
        await said(AGENT, "One")
        assert len(project.rows()) == 1
        project.provider.replies([completions.text_chunk("word " * 9000)] * 9 + [completions._chunk({}, "stop")])
        create = sdk.get_default_openai_client().chat.completions.create
        async with await create(model="m", messages=[{"role": "user", "content": "Two"}], stream=True) as chunks:
            await anext(chunks)
        raise KeyboardInterrupt
    assert len(project.rows()) == 1


async def test_a_compressed_stream_is_passed_on_before_its_end():
    whole, told = completions.completion("Two words", []), []
    packed = gzip.compress(b"".join(map(completions.sse, completions.chunks(whole))).replace(b"\n", b"\r\n"))

    async def arriving():
        yield packed[:-8]
        told.append("the last bytes were sent")
        yield packed[-8:]

    sent = httpx2.Request("POST", "http://127.0.0.1/v1/chat/completions")
    response = httpx2.Response(200, headers={"content-encoding": "gzip"}, content=arriving(), request=sent)
    heard = await replies.observed(response, {"stream": True}, lambda reply, parts: told.append(reply))
    async for piece in heard.aiter_bytes():
        told.append(b"Two" in piece)
    assert told == [True, "the last bytes were sent", whole]


@EITHER_WAY
async def test_the_same_request_twice_at_once_replays_in_the_order_asked(project, way):
    arrived, overtaken = threading.Event(), threading.Event()

    def reply(last):
        if arrived.is_set():
            return "Second"
        arrived.set()
        overtaken.wait(30)
        return "First"

    project.says(reply)
    project.start(way)
    with cassette(project.path):
        slow = asyncio.create_task(said(AGENT, "Hi"))
        await asyncio.to_thread(arrived.wait, 30)
        assert await said(AGENT, "Hi") == "Second"
        overtaken.set()
        assert await slow == "First"
    assert await project.ask("Hi", "Hi") == ["First", "Second"]


async def test_tasks_keep_to_their_own_cassettes_and_a_thread_takes_the_open_one(project, tmp_path):
    async def talk(name):
        with cassette(tmp_path / name):
            await asyncio.gather(*(said(AGENT, name) for _ in range(3)))

    project.start("course")
    await asyncio.gather(talk("a"), talk("b"))
    for name in "ab":
        assert [each.request["messages"][-1]["content"] for each in lesson_recordings.read_file(tmp_path / name)] == [
            name
        ] * 3
    with cassette(project.path), ThreadPoolExecutor() as threads:
        threads.submit(asyncio.run, said(AGENT, "Hi")).result()
    assert len(project.rows()) == 1


async def test_a_script_answers_first_and_is_never_recorded(project):
    project.start("course")
    with cassette(project.path):
        with scripted("Made up."):
            assert await said(AGENT, "Hi") == "Made up."
        assert await said(AGENT, "Hi") == "Reply 1 to Hi"
    with pytest.warns(UserWarning, match="recorded and replayed nothing"), scripted("Made up."):
        assert await project.ask("Hi") == ["Made up."]
    assert len(project.rows()) == 1


async def test_a_lessons_recordings_can_fill_a_cassette_or_be_one(project):
    path = standard_course().lesson("12").recordings
    first = lesson_recordings.read_file(path)[0]
    project.start("course", mode="replay")
    with recorded(), cassette(project.path):
        await client().chat.completions.create(model=MODEL, **first.request)
    for each in (project.path, path):
        with cassette(each), capture() as seen:
            await client().chat.completions.create(model=MODEL, **first.request)
        assert seen[0].response == first.response


async def test_a_replayed_turn_has_the_same_notes(project):
    async def notes():
        conversation = AgentConversation(AGENT)
        with cassette(project.path):
            return [(await conversation.send("word " * 150)).notes for _ in range(3)]

    project.start("course")
    project.provider.use(window=400)
    project.provider.replies({"content": "Well", "finish": "length"})
    first = await notes()
    assert "left out" in first[-1][0] and "cut off" in first[-1][1]
    project.start("course", mode="replay")
    assert await notes() == first


def test_the_blocking_client_is_refused(project):
    with openai.OpenAI(base_url=project.provider.url, api_key=KEY) as blocking:
        with pytest.raises(CourseError, match="Use AsyncOpenAI"), cassette(project.path):
            blocking.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])
        blocking.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])
    assert len(project.provider.seen) == 1


async def test_a_file_that_an_editor_saved_again_replays_and_grows(project):
    project.start("course")
    first = await project.ask("One", "Two")
    project.path.write_bytes(b"\xef\xbb\xbf" + project.path.read_bytes().strip().replace(b"\n", b"\r\n\r\n"))
    for _ in range(2):
        assert await project.ask("One", "Two", "Three") == [*first, "Reply 3 to Three"]


async def test_a_wrong_file_is_left_alone_and_nothing_is_sent(project, tmp_path):
    project.start("course")
    before = (tmp_path / ".env").read_bytes()
    for path, says in [(".env", "Line 1 of .*env cannot be read"), (".", "cannot be read"), (".env/x", "cannot be")]:
        project.path = tmp_path / path
        with pytest.raises(CourseError, match=says) as caught:
            await project.ask("Hi")
        assert KEY not in str(caught.value)
    assert (tmp_path / ".env").read_bytes() == before and not project.provider.seen


async def test_thinking_that_was_taken_out_of_a_reply_is_replayed_with_it(project):
    project.says(lambda last: "<think>A greeting.</think> Hello.")
    for mode in (None, "replay"):
        project.start("course", mode=mode)
        with capture() as seen:
            assert await project.ask("Hi") == ["Hello."]
        assert (seen[0].source, seen[0].thinking) == ("recorded" if mode else "live", "A greeting.")


@pytest.mark.parametrize("stream", [False, True])
@EITHER_WAY
async def test_blocks_that_record_on_one_file_at_once_get_what_they_will_replay(project, way, stream):
    async def talk(topic):
        with cassette(project.path):
            firsts = [await said(AGENT, "Hi", stream) for _ in range(2)]
            return [*firsts, await said(AGENT, f"{topic} {firsts}", stream)]

    project.start(way)
    recorded_replies = await asyncio.gather(*map(talk, "ABC"))
    assert len(project.provider.seen) == 5
    project.start(way, mode="replay")
    assert [await talk(topic) for topic in "ABC"] == recorded_replies


@EITHER_WAY
async def test_when_one_block_fails_another_records_the_request(project, way):
    project.start(way)
    project.provider.replies((400, {"error": {"message": "No."}}), {"role": "assistant", "content": "Yes."})
    with cassette(project.path):
        with pytest.raises((CourseError, openai.APIError)):
            await said(AGENT, "Hi")
        assert await project.ask("Hi") == ["Yes."] == [await said(AGENT, "Hi")]
    assert len(project.provider.seen) == 2


async def test_a_block_does_not_wait_for_ever_on_another(project):
    project.start("own")
    project.patch.setattr("course_wire.cassettes.locks.LONGEST_WAIT", 0.1)
    create = sdk.get_default_openai_client().chat.completions.create
    asked = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], "stream": True}
    with cassette(project.path):
        async with await create(**asked):
            with pytest.raises(CourseError, match="recording this very request"), cassette(project.path):
                await create(**asked)
        await said(AGENT, "Hi")


@pytest.mark.anyio
async def test_a_key_that_is_set_inside_the_block_is_used_and_no_placeholder_outlasts_it(project, monkeypatch):
    project.start("default", key="")
    with cassette(project.path):
        monkeypatch.setenv("OPENAI_API_KEY", KEY)  # As a fixture that loads .env does.
        await said(AGENT, "Hi")
    assert len(project.rows()) == 1 and sdk_internals.default_key() is None
