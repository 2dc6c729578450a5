"""Ollama drops nothing in silence. The stand-in behaves as Ollama 0.24.0 was seen to, and counts a token a word."""

import json
from dataclasses import dataclass, field

import pytest
from agents import Agent, ModelSettings, Runner, function_tool
from typer.testing import CliRunner

from course_kit.cli import app
from course_lib import CourseError, client, scripted, xray
from course_lib.apps import ledger
from course_lib.patterns import AgentConversation, ConversationError
from course_lib.testing import cassette, exchanges
from course_model.api import completions, responses
from course_wire import window
from course_wire.connection.connect import window_in_use
from course_wire.providers.advice import ProviderError

pytestmark = pytest.mark.anyio
AGENT = Agent(name="A", instructions="Be brief.")
PAGE = "word " * 300


def tokens_in(messages):
    return sum(len((each.get("content") or "").split()) + 500 * len(each.get("images", [])) for each in messages)


@dataclass
class Ollama:
    context_length: int = 1024
    parameters: str = ""
    version: str = "0.24.0"
    says: str = "Fine."
    lacks: tuple = ()  # Paths that a proxy does not pass on.
    loaded: int | None = None
    asked: list = field(default_factory=list)  # The requests on /v1.
    cut: list = field(default_factory=list)  # Those that it shortened.

    def __call__(self, path, body):
        if path in self.lacks:
            return 404, "404 page not found"
        if path == "/api/version":
            return {"version": self.version}
        if path == "/api/ps":
            ours = [{"name": "big:latest", "context_length": self.loaded}] if self.loaded else []
            return {"models": [{"name": "big:other", "context_length": 99_999}, *ours]}
        if not body["model"].lower().startswith("big"):
            return 404, {"error": f"model '{body['model']}' not found"}
        if path == "/api/show":
            weights = "other" if body["model"] == "big:other" else "ours"
            return {"parameters": self.parameters, "modelfile": f"# FROM {body['model']}\nFROM /blobs/{weights}\n"}
        self.loaded = self.context_length
        if path == "/api/generate":
            return {"done_reason": "load"}
        texts = [{"content": text} for text in body["input"]] if path == "/api/embed" else []
        tokens = tokens_in(texts or body.get("messages") or responses.messages_of(body))
        if path.startswith("/api/"):
            if tokens > self.loaded and body.get("truncate") is False and self.version == "0.24.0":
                return 400, {"error": "the input length exceeds the context length"}
            return {"prompt_eval_count": tokens if tokens <= self.loaded else 9, "embeddings": [[0.5]] * len(texts)}
        self.asked.append(body)
        self.cut += [body] if tokens > self.loaded else []
        reply = completions.completion(self.says, [])
        if "messages" in body:
            return completions.chunks(reply) if body.get("stream") else reply
        return responses.events(responses.as_response(reply)) if body.get("stream") else responses.as_response(reply)


@pytest.fixture
def ollama(provider):
    provider.use(provider="ollama")
    provider.route = stand_in = Ollama()
    yield stand_in
    assert stand_in.cut == []


async def talk(count, on_text=None, **options):
    conversation = AgentConversation(AGENT, **options)
    return [await conversation.send(f"{number} {PAGE}", on_text) for number in range(count)]


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize(
    "settings",
    [{"provider": "ollama"}, {"provider": "custom"}, {"provider": "ollama", "window": "32k"}, {"model": "Big:latest"}],
    ids=str,
)
async def test_a_conversation_is_trimmed_to_ollamas_window_with_a_note(provider, ollama, pieces, settings, api):
    provider.use(api=api, **settings)
    turns = await talk(5, pieces.on_text)
    assert [turn.left_out for turn in turns] == [0, 0, 2, 2, 4] and "4 oldest turns were left out" in turns[4].notes[0]
    assert {each.window for each in exchanges(5)} == {1024}


async def test_a_model_that_is_listed_under_the_name_of_another_with_its_weights(provider, ollama):
    provider.use(provider="ollama", model="big-with-my-template")
    assert (await talk(3))[-1].left_out == 2


async def test_a_large_window_is_used_and_a_smaller_setting_is_obeyed(provider, ollama):
    ollama.context_length = 32_768
    assert (await talk(16))[-1].left_out == 0
    provider.use(provider="ollama", window=1024)
    assert (await talk(3))[-1].left_out == 2


async def test_the_window_is_the_one_that_this_request_gets(ollama):
    ollama.loaded = 32_768  # For another program.
    await Runner.run(AGENT, "Hi")
    ollama.context_length, ollama.loaded = 2048, None  # After a restart.
    await Runner.run(AGENT, "Hi")
    assert [each.window for each in exchanges(2)] == [1024, 2048]


@pytest.mark.parametrize(
    ("parameters", "settings", "assumed"),
    [("", {}, 4096), ("", {"window": 2000}, 2000), ('stop "x"\nnum_ctx      3000', {"window": "32k"}, 3000)],
)
async def test_a_window_that_is_not_reported_is_assumed(provider, ollama, parameters, settings, assumed):
    provider.use(provider="ollama", **settings)
    ollama.context_length, ollama.parameters, ollama.lacks = assumed, parameters, ("/api/ps", "/api/chat")
    assert (await talk(15))[-1].left_out and exchanges(1)[0].window == assumed


@pytest.mark.parametrize("version", ["0.24.0", "0.11.4"])
@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_what_cannot_be_trimmed_to_fit_is_refused(provider, ollama, pieces, api, version):
    provider.use(provider="ollama", api=api)
    ollama.version, conversation = version, AgentConversation(AGENT)
    await conversation.send("Hi")
    for attempt in (
        conversation.send(PAGE * 4, pieces.on_text),
        Runner.run(AGENT, PAGE * 4),
        Runner.run(AGENT, [{"role": "user", "content": PAGE}] * 4),
        Runner.run(AGENT.clone(instructions=PAGE * 4), "Hi"),
        talk(4, window=None),
    ):
        with pytest.raises(ProviderError, match=r"(?s)1,024 tokens.*OLLAMA_CONTEXT_LENGTH") as caught:
            await attempt
        assert caught.value.code == "context_length_exceeded"
    assert len((await conversation.state()).history) == 2


async def test_ollamas_count_decides_and_not_our_estimate(ollama):
    assert window.estimate_tokens(text := "internationalisation " * 900) > 1024
    assert (await Runner.run(AGENT, text)).final_output == "Fine."
    image = {"type": "input_image", "image_url": "data:image/png;base64,AAAA", "detail": "auto"}
    with pytest.raises(ProviderError, match="too long"):
        await Runner.run(AGENT, [{"role": "user", "content": [image] * 3}])


async def test_calls_and_tools_are_counted_in_ollamas_own_form(provider, ollama):
    tool = function_tool(lambda: "Sunny", name_override="look")
    called = {"type": "function_call", "call_id": "1", "name": "look", "arguments": '{"city": "Oslo"}'}
    result = {"type": "function_call_output", "call_id": "1", "output": "Sunny"}
    await Runner.run(AGENT.clone(tools=[tool]), [{"role": "user", "content": "Oslo?"}, called, result])
    counted = provider.seen[provider.paths.index("/api/chat")]
    assert counted["tools"] == ollama.asked[0]["tools"]
    assert counted["messages"][2]["tool_calls"][0]["function"] == {"name": "look", "arguments": {"city": "Oslo"}}


@pytest.mark.parametrize(
    ("parameters", "wanted", "sent"), [("", None, 722), ("", 5000, 722), ("", 50, 50), ("num_predict  80", None, 80)]
)
async def test_a_reply_may_not_push_its_prompt_out_of_the_window(ollama, parameters, wanted, sent):
    ollama.parameters = parameters
    await Runner.run(AGENT.clone(model_settings=ModelSettings(max_tokens=wanted)), PAGE)
    assert ollama.asked[0]["max_tokens"] == sent and ("room left" in xray(last=1).text) == (wanted != sent)


async def test_a_router_knows_the_window_once_ollama_has_been_asked(ollama):
    ollama.says = '{"intent": "unclear", "standalone": null}'
    ollama.context_length = 2048
    conversation = ledger.conversation()
    await conversation.send("Hello")
    assert window_in_use() == 2048
    with pytest.raises(ConversationError, match="too long"):
        await conversation.send(PAGE * 2)


async def test_a_cassette_and_a_script_ask_ollama_nothing(provider, ollama, tmp_path):
    with cassette(tmp_path / "wire.jsonl"):
        first = await talk(3)
    provider.restart()
    provider.paths.clear()
    provider.lookups.clear()
    with cassette(tmp_path / "wire.jsonl"):
        assert [turn.notes for turn in await talk(3)] == [turn.notes for turn in first] != [()] * 3
    with scripted("Hi."):
        await talk(1)
    assert provider.paths == provider.lookups == []


async def test_a_cloud_model_has_no_window_here(provider, ollama):
    provider.use(provider="ollama", model="big:120b-cloud")
    await Runner.run(AGENT, "Hi")
    assert provider.paths == ["/v1/chat/completions"] and exchanges(1)[0].window is None


async def test_a_missing_model_is_named_however_long_the_request(provider, ollama):
    provider.use(provider="ollama", model="absent")
    with pytest.raises(ProviderError, match="ollama pull absent"):
        await Runner.run(AGENT, PAGE * 20)


async def test_another_custom_provider_is_asked_once_whether_it_is_ollama(provider):
    await talk(3)
    assert provider.lookups == ["/api/ps"] and provider.paths == ["/v1/chat/completions"] * 3


async def test_a_text_is_embedded_whole_or_refused(ollama):
    reply = await client().embeddings.create(model="big", input=["one", "two words"])
    assert [row.embedding for row in reply.data] == [[0.5], [0.5]] and reply.usage.total_tokens == 3
    with pytest.raises(CourseError, match="A text is too long"):
        await client().embeddings.create(model="big", input=["one", PAGE * 4])


def test_doctor_asks_for_the_window_only_with_ping(provider, ollama):
    assert "--ping asks for it" in CliRunner().invoke(app, ["doctor"]).stdout
    assert provider.paths == provider.lookups == []
    provider.use(provider="ollama", window="32k")
    report = json.loads(CliRunner().invoke(app, ["doctor", "--ping", "--json"]).stdout)
    assert report["window"] == 1024 and "COURSE_WINDOW is 32,000, but the model has 1,024" in report["notes"][-1]
