"""When replay is asked for, in whatever way, nothing is sent. And a test leaves the SDK as it found it."""

import asyncio
import os
from pathlib import Path

import agents
import httpx2
import openai
import pytest
from agents.models import _openai_shared as sdk
from agents.tracing import get_trace_provider
from agents.tracing.processors import BackendSpanExporter, BatchTraceProcessor
from typer.testing import CliRunner

from course_kit.cli import app
from course_lib import CourseError, client, connect, scripted
from course_lib.patterns.tracing import traced
from course_lib.testing import cassette
from course_model.api import completions
from course_wire.recordings.misses import NotRecorded
from course_wire.settings import load_settings
from tests.wire.projects import AGENT, KEY, said

pytestmark = pytest.mark.anyio
HELLO = {"model": "big", "messages": [{"role": "user", "content": "Hi"}]}


def add_to_env_file(line):
    with Path(".env").open("a", encoding="utf-8") as file:
        file.write(f"{line}\n")


@pytest.fixture(params=["COURSE_MODE=replay", "set course_mode = “Replay” # for CI", "Replay", ' "REPLAY" '])
def ask_for_replay(request, project):
    def ask():
        if "=" in request.param:
            project.patch.setenv("COURSE_MODE", "live")
            add_to_env_file(request.param)
        else:
            project.patch.setenv("COURSE_MODE", request.param)

    return ask


@pytest.mark.misses
async def test_after_connecting_nothing_is_paid_for(project, ask_for_replay):
    project.start("course")
    ask_for_replay()
    assert connect().replay
    mine = {"base_url": project.provider.url, "api_key": KEY}
    for request in (
        said(AGENT, "Hi"),
        client().embeddings.create(model="big-vectors", input="Hi"),
        openai.AsyncOpenAI(**mine).chat.completions.create(**HELLO),
        openai.AsyncOpenAI(**mine).images.generate(prompt="A cat"),
        asyncio.to_thread(openai.OpenAI(**mine).chat.completions.create, **HELLO),
    ):
        with pytest.raises(NotRecorded, match="COURSE_MODE=replay"):
            await request
    assert "No request was sent" in CliRunner().invoke(app, ["doctor", "--ping"]).stdout
    assert not project.provider.seen


@pytest.mark.parametrize("way", ["course", "own", "default"])
async def test_a_cassette_only_replays(project, ask_for_replay, way):
    project.start(way)
    first = await project.ask("Hi")
    ask_for_replay()
    assert await project.ask("Hi") == first
    with pytest.raises(NotRecorded, match="COURSE_MODE=replay"):
        await project.ask("Something new")
    assert len(project.provider.seen) == 1


@pytest.mark.misses
async def test_replay_may_be_set_in_the_environment_after_connecting(project):
    project.start("course")
    project.patch.setenv("COURSE_MODE", "replay")
    with pytest.raises(NotRecorded):
        await said(AGENT, "Hi")
    assert not project.provider.seen


async def test_a_client_that_opens_no_connection_is_left_alone(project):
    project.start("course", mode="replay")
    mock = httpx2.MockTransport(lambda request: httpx2.Response(200, json=completions.completion("Mocked.", [])))
    mine = openai.AsyncOpenAI(
        base_url=project.provider.url, api_key=KEY, http_client=httpx2.AsyncClient(transport=mock)
    )
    assert (await mine.chat.completions.create(**HELLO)).choices[0].message.content == "Mocked."


@pytest.mark.parametrize(
    ("in_shell", "in_file", "says"),
    [
        ("repaly", "", "in the environment it is 'repaly'. Did you mean replay?"),
        ("record", "", "must be replay or live"),
        ("", "COURSE_MODE=true", r"must be replay or live, but in .*\.env it is 'true'"),
        ("", "COURSE_MODE=gpt-4o", "COURSE_MODEL"),
        ("", 'COURSE_MODE="replay', "check its quotes"),
        ("", "COURSEMODE=replay", "Did you mean COURSE_MODE\\?"),
    ],
)
async def test_a_mode_that_is_not_understood_is_an_error(project, in_shell, in_file, says):
    project.start("own", mode=in_shell)
    add_to_env_file(in_file)
    with pytest.raises(CourseError, match=says):
        await project.ask("Hi")
    with pytest.raises(CourseError, match=says):
        connect()
    assert not project.provider.seen


def test_doctor_says_which_file_asked_for_replay(project):
    add_to_env_file("COURSE_MODE=replay")
    assert f"is set in {load_settings().env_path}" in CliRunner().invoke(app, ["doctor"]).stdout


@pytest.mark.parametrize("way", ["own", "default", "recorded after connect"])
async def test_a_cassette_uploads_no_trace_and_local_processors_go_on(project, way):
    if way == "recorded after connect":
        project.start("course")
        await project.ask("Hi")
    project.start("own" if way == "own" else "default")
    uploader = BatchTraceProcessor(BackendSpanExporter(KEY, endpoint=f"{project.provider.url}/traces", max_retries=1))
    agents.add_trace_processor(uploader)
    with traced() as spans:
        await project.ask("Hi")
    uploader.shutdown()
    assert project.provider.paths == ["/v1/chat/completions"] and "model" in [span.kind for span in spans]
    assert uploader not in get_trace_provider().get_processors()


@pytest.mark.parametrize("way", ["own", "default"])
async def test_a_script_gives_the_sdk_its_own_client_back(project, way):
    async def scripted_turn(words):
        with scripted(words):
            await asyncio.sleep(0)
            return await said(AGENT, "Hi")

    project.start(way, "responses")
    before = sdk.get_default_openai_client()
    assert await asyncio.gather(scripted_turn("One"), scripted_turn("Two")) == ["One", "Two"]
    assert sdk.get_default_openai_client() is before and "OPENAI_DEFAULT_MODEL" not in os.environ
    assert await project.ask("Hi") == ["Reply 1 to Hi"] and project.provider.paths == ["/v1/responses"]


async def test_a_run_config_follows_a_script_and_a_later_connection(project):
    async def reply():
        return (await agents.Runner.run(AGENT, "Hi", run_config=config)).final_output

    project.start("own", "responses")
    with scripted():
        pass
    config = agents.RunConfig()
    assert await reply() == "Reply 1 to Hi"
    with scripted("Made up."):
        assert await reply() == "Made up."
    assert await reply() == "Reply 2 to Hi"
    connect()
    assert await reply() == "Reply 3 to Hi"
    assert project.provider.paths == ["/v1/responses", "/v1/responses", "/v1/chat/completions"]


async def test_connecting_inside_a_script_or_a_cassette_lasts(project):
    project.start("own")
    with scripted(), pytest.warns(UserWarning, match="nothing"), cassette(project.path):
        connect()
    assert sdk.get_default_openai_client() is client()
