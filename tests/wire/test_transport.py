"""Who answers a request, and what X-ray is told."""

from dataclasses import replace

import pytest
from agents import Agent, ModelSettings, Runner, SQLiteSession, function_tool
from agents.tracing import get_trace_provider

from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.storage.sql_store import SqlStore
from course_model.api import completions
from course_model.api.assembly import assemble
from course_wire import request_log
from course_wire.connection import connect as connecting
from course_wire.connection.connect import client, connect, describe
from course_wire.connection.script_block import scripted
from course_wire.errors import CourseError
from course_wire.hooks import recorded
from course_wire.providers.known_models import ModelMemory
from course_wire.recordings import lesson_recordings, outcome_log
from course_wire.recordings.misses import NotRecorded
from course_wire.scripted_replies import OutOfReplies, call

pytestmark = pytest.mark.anyio
AGENT = Agent(name="Test", instructions="Be brief.")
REQUEST = {
    "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}],
    "temperature": 0,
}
KEY = "secret-key-4321"


@pytest.fixture
def server(provider):
    """The stand-in says its `text`, and makes its `calls` when it is told to look something up."""

    def answer(body):
        calls = provider.calls if body["messages"][-1]["content"] == "Look it up" else []
        completion = completions.completion(provider.text, calls)
        return completions.chunks(completion) if body.get("stream") else completion

    provider.answer, provider.text, provider.calls = answer, "From afar.", []
    return provider


@pytest.fixture
def recordings(tmp_path, only_recordings):
    """The files of two lessons, of which the first has one made-up recording."""
    files = [tmp_path / "lessons" / name / lesson_recordings.FILE for name in ("first", "second")]
    only_recordings(*files)
    lesson_recordings.save(files[0], REQUEST, completions.completion("From the file.", []), {"seconds": 1.5})
    return files


@pytest.fixture
def use(tmp_path, recordings):
    """Connect as a learner would: with a .env, no download, and one made-up recording."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        patch.delenv("COURSE_MODE")
        patch.setenv("COURSE_HOME", str(tmp_path))

        def use(**settings):
            (tmp_path / ".env").write_text("".join(f"COURSE_{k.upper()}={v}\n" for k, v in settings.items()))
            return connect()

        use.patch = patch
        yield use
    connect()


async def streamed(agent, text):
    result = Runner.run_streamed(agent, text)
    events = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
    return [event.delta for event in events if event.type == "response.output_text.delta"]


async def test_a_recording_answers_plain_and_streamed_requests(use):
    use()
    with request_log.capture() as seen:
        assert (await Runner.run(AGENT, "Hi")).final_output == "From the file."
        assert await streamed(AGENT, "Hi") == ["From", " the", " file."]
    assert [(each.source, each.seconds, each.window) for each in seen] == [("recorded", 1.5, 4096)] * 2


@pytest.mark.misses
async def test_a_miss_says_what_differs_and_how_to_go_on(use):
    use()
    with pytest.raises(NotRecorded, match=r"(?s)^Your own words.*model pull.*message 2.*'Hi!'.*'Hi'") as caught:
        await Runner.run(AGENT, "Hi!")
    assert caught.value.can_download
    assert "no recording" in request_log.exchanges(1)[0].error


@pytest.mark.misses
async def test_another_temperature_is_another_request_and_its_miss_is_counted(use):
    use()
    before = outcome_log.OUTCOMES["miss"]
    with pytest.raises(NotRecorded):
        await Runner.run(AGENT.clone(model_settings=ModelSettings(temperature=1)), "Hi")
    assert outcome_log.OUTCOMES["miss"] == before + 1


async def test_another_provider_gets_its_real_name_and_none_of_our_settings(use, server):
    assert "Org/Big" in describe(use(base_url=server.url, model="Org/Big"))
    agent = AGENT.clone(model_settings=ModelSettings(extra_body={"tool_mode": "unguided"}))
    assert (await Runner.run(agent, "Hi")).final_output == "From afar."
    assert server.seen == [REQUEST | {"model": "Org/Big"}]
    assert await streamed(AGENT, "Hi") == ["From", " afar."]
    assert request_log.exchanges(1)[0].message["content"] == "From afar."


async def test_recorded_uses_recordings_on_any_provider(use, server):
    use(base_url=server.url, model="big")
    with recorded():
        assert (await Runner.run(AGENT, "Hi")).final_output == "From the file."
    assert server.seen == []


async def test_only_misses_travel_to_a_classroom_server(use, server):
    use(provider="builtin", base_url=server.url)
    assert [(await Runner.run(AGENT, text)).final_output for text in ("Hi", "Ho")] == ["From the file.", "From afar."]
    assert len(server.seen) == 1


@pytest.mark.misses
async def test_replay_mode_overrides_the_settings(use, server):
    use.patch.setenv("COURSE_MODE", "replay")
    use(base_url=server.url, model="big")
    with pytest.raises(NotRecorded, match="COURSE_MODE=replay"):
        await Runner.run(AGENT, "Ho")
    assert server.seen == []


async def test_an_echoed_key_never_reaches_xray(use, server):
    use(base_url=server.url, model="big", api_key=KEY)
    server.text = f"Your key is {KEY}"
    await Runner.run(AGENT, f"Is {KEY} right?")
    assert KEY not in repr(request_log.exchanges(1))


async def test_no_trace_is_uploaded_and_other_apis_are_refused(use):
    use()
    assert not [p for p in get_trace_provider()._multi_processor._processors if "Batch" in type(p).__name__]
    with pytest.raises(CourseError, match="only Chat Completions, Responses, Embeddings and Rerank"):
        await client().moderations.create(input="Hi")


async def test_a_script_gives_unique_call_ids_and_runs_out():
    @function_tool
    def echo(text: str) -> str:
        return text

    with scripted([call("echo", text="a"), call("echo", text="b")], call("echo", text="c"), "Done.") as script:
        await Runner.run(AGENT.clone(tools=[echo]), "Go")
        results = {m["tool_call_id"]: m["content"] for m in script.requests[-1]["messages"] if m["role"] == "tool"}
        assert list(results.values()) == ["a", "b", "c"]
        with pytest.raises(OutOfReplies):
            await Runner.run(AGENT, "More")


def test_chunks_add_up_to_their_completion_with_unknown_fields():
    made = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}, "extra_content": {"x": 1}}
    completion = completions.completion(" two  words\n", [made]) | {"usage": {"prompt_tokens": 3}}
    assert assemble(completions.chunks(completion)) == completion


def test_saving_replaces_by_key_and_a_newer_format_is_refused(recordings):
    first, second = recordings
    kept = lesson_recordings.save(second, REQUEST | {"stream": True, "model": "x"}, {"error": "new"}, {})
    added = lesson_recordings.save(second, {"messages": []}, {}, {})
    assert [*map(lesson_recordings.read_file, recordings)] == [[kept], [kept, added]]
    assert lesson_recordings.find(kept.key) == kept
    first.write_text('{"version": 2}\n')
    with pytest.raises(CourseError, match="format version 2"):
        lesson_recordings.index(recordings)


async def test_a_fresh_build_asks_again_once_for_each_recording(use, server, recordings, tmp_path):
    async def ask():
        return (await Runner.run(AGENT, "Hi")).final_output

    for name, value in {"MODE": "fresh", "RECORD_IN": recordings[0], "WIRE_LOG": tmp_path / "log"}.items():
        use.patch.setenv(f"COURSE_{name}", str(value))
    use.patch.setattr("course_model.weights.is_downloaded", lambda: True)
    use.patch.setattr(
        "course_wire.providers.builtin.at_local_server", lambda ours, _: replace(ours, base_url=server.url)
    )
    use()
    assert await ask() == await ask() == "From afar."
    assert len(server.seen) == 1


CALL = {"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
SIGNED = CALL | {"extra_content": {"google": {"thought_signature": "abc"}}}


def looker(**options):
    return Agent(name="Looker", tools=[function_tool(lambda: "found", name_override="look", **options)])


def calls_sent(server):
    return [call for message in server.seen[-1]["messages"] for call in message.get("tool_calls", [])]


@pytest.mark.parametrize("history", ["list", "session", "conversation", "streamed", "approval"])
async def test_unknown_fields_on_a_call_go_back_to_their_model_alone(use, server, history):
    use(base_url=server.url, model="theirs")
    server.calls = [CALL | {"seal": {"of": history}}]
    agent = looker(needs_approval=history == "approval")
    conversation, session, items = AgentConversation(agent), SQLiteSession("one"), []

    async def say(text):
        if history == "list":
            items[:] = (await Runner.run(agent, [*items, {"role": "user", "content": text}])).to_input_list()
        elif history == "session":
            await Runner.run(agent, text, session=session)
        elif pending := (await conversation.send(text, print if history == "streamed" else None)).pending:
            await conversation.resolve(pending.id, True)

    for text in ("Look it up", "Thanks"):
        await say(text)
        assert calls_sent(server) == server.calls
    use(base_url=server.url, model="another")
    await say("Again")
    assert calls_sent(server) == [CALL]
    session.close()


@pytest.mark.parametrize("on_text", [None, print])
async def test_geminis_signature_survives_a_restart(use, server, tmp_path, on_text):
    use(base_url=server.url, model="gemini-x")
    server.calls = [SIGNED]
    for text in ("Look it up", "Thanks"):
        use.patch.setattr(connecting.TRANSPORT, "memory", ModelMemory())
        store = SqlStore(f"sqlite+aiosqlite:///{tmp_path / 'chats.db'}")
        await AgentConversation(looker(), store=store).send(text, on_text)
        assert (server.seen[-1]["model"], calls_sent(server)) == ("gemini-x", [SIGNED])


async def test_setup_again_follows_an_edited_file_and_says_who_won(use, server, tmp_path, capsys):
    from course_lib import setup

    use.patch.setenv("COURSE_MODEL", "from-the-shell")
    for model in ("first", "second"):
        text = f"$env:COURSE_BASE_URL='{server.url}/chat/completions'\r\nCOURSE_MODEL={model} # mine\r\n"
        (tmp_path / ".env").write_bytes(text.encode("utf-16-le"))
        setup()
        await Runner.run(AGENT, "Hi")
        said = capsys.readouterr().out
        assert server.seen[-1]["model"] == model
        assert f"live from {model}, at {server.url} " in said and "the file won" in said
