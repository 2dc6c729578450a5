"""A streamed request reports its tokens, wherever its provider puts them."""

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    ModelSettings,
    OpenAIChatCompletionsModel,
    RunConfig,
    Runner,
    input_guardrail,
)
from openai import AsyncOpenAI
from pydantic import BaseModel

from course_lib import MODEL, client
from course_lib.patterns import AgentConversation, RoutedConversation, Router
from course_lib.testing import cassette
from course_model.api import completions, responses
from tests.wire.projects import run

pytestmark = pytest.mark.anyio
AGENT = Agent(name="A")
USAGE = {"prompt_tokens": 11, "completion_tokens": 3, "total_tokens": 14}
WORD = {"choices": [{"delta": {"content": "Fine."}}]}
END = {"delta": {}, "finish_reason": "stop"}


async def streamed_usage(agent=AGENT):
    usage = (await run(agent, stream=True)).context_wrapper.usage
    return usage.input_tokens, usage.output_tokens, usage.total_tokens


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_live_and_from_a_cassette(provider, tmp_path, api):
    provider.use(api=api)
    if api == "responses":
        provider.replies(responses.events(responses.as_response(completions.completion("Ok", []) | {"usage": USAGE})))
    for _ in ("recorded", "replayed"):
        with cassette(tmp_path / "wire.jsonl"):
            assert await streamed_usage() == (11, 3, 14)
    assert len(provider.seen) == 1


@pytest.mark.parametrize(
    "last",
    [
        {"choices": [END], "usage": USAGE},
        {"choices": [END | {"usage": USAGE}]},
        {"choices": [END], "x_groq": {"usage": USAGE}},
    ],
)
async def test_from_a_provider_that_refuses_to_be_asked_and_counts_anyway(provider, last):
    refusal = 400, {"error": {"message": "Unrecognized request argument: stream_options"}}
    provider.answer = lambda body: refusal if "stream_options" in body else [WORD, last]
    assert await streamed_usage() == (11, 3, 14)


async def test_other_stream_options_do_not_stop_the_count_and_a_refusal_of_it_is_obeyed(provider):
    options = {"stream": True, "stream_options": {"include_obfuscation": False}}
    stream = await client().chat.completions.create(
        model=MODEL, messages=[{"role": "user", "content": "Hi"}], **options
    )
    assert [chunk.usage.total_tokens async for chunk in stream if chunk.usage] == [14]
    await streamed_usage(AGENT.clone(model_settings=ModelSettings(include_usage=False)))
    assert [body["stream_options"]["include_usage"] for body in provider.seen] == [True, False]


async def test_a_reply_that_had_to_be_asked_for_again_is_counted_too(provider):
    class Sky(BaseModel):
        colour: str

    provider.replies({"content": "Blue."}, {"content": '{"colour": "blue"}'})
    assert await streamed_usage(AGENT.clone(output_type=Sky)) == (22, 6, 28)


@pytest.mark.parametrize("own_client", [False, True])
async def test_a_turns_usage_includes_its_router(provider, pieces, own_client):
    provider.replies({"content": '{"intent": "chat", "standalone": null}'}, {"content": "Fine."})
    own = OpenAIChatCompletionsModel("big", AsyncOpenAI(base_url=provider.url, api_key="unused"))
    config = RunConfig(model=own) if own_client else None
    chat = RoutedConversation(Router({"chat": "chats"}), lambda route, message: AGENT, run_config=config)
    usage = (await chat.send("Hi", pieces.on_text)).usage
    assert (usage.requests, usage.input_tokens, usage.total_tokens) == (2, 22, 28)


async def test_a_turns_usage_includes_guardrails_and_agents_used_as_tools_once_each(provider, pieces):
    @input_guardrail
    async def asks_a_model(context, agent, items):
        return GuardrailFunctionOutput(await Runner.run(AGENT, "Is this fine?"), False)

    asked = {"id": "1", "type": "function", "function": {"name": "a", "arguments": '{"input": "Hi"}'}}
    provider.replies({"content": "Yes."}, {"tool_calls": [asked]}, {"content": "Fine."})
    root = Agent(name="Root", tools=[AGENT.as_tool("a", "Ask.")], input_guardrails=[asks_a_model])
    usage = (await AgentConversation(root).send("Hi", pieces.on_text)).usage
    assert (usage.requests, usage.total_tokens, len(provider.seen)) == (4, 56, 4)
