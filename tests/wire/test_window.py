"""The window belongs to the model in use, and whatever is left out is announced."""

import json

import pytest
from agents import Agent, Runner, function_tool

from course_lib import recorded, scripted, xray
from course_lib.apps import ledger
from course_lib.patterns import AgentConversation, ConversationError, attach
from course_lib.testing import cassette
from course_wire import request_log
from course_wire.errors import CourseError
from course_wire.providers.advice import ProviderError

pytestmark = pytest.mark.anyio
AGENT = Agent(name="A", instructions="Be brief.")
LONG = "word " * 900


def asked(body):
    return [each["content"].split()[0] for each in body.get("messages") or body["input"] if each.get("role") == "user"]


async def talk(conversation, count, on_text=None):
    return [await conversation.send(f"{number} {LONG}", on_text) for number in range(count)]


async def test_another_provider_gets_the_whole_history(provider, pieces):
    provider.replies({"content": "天気は晴れ" * 400})
    turns = await talk(AgentConversation(AGENT.clone(instructions="word " * 5000)), 6, pieces.on_text)
    assert asked(provider.seen[-1]) == list("012345")
    assert [(turn.left_out, turn.notes) for turn in turns] == [(0, ())] * 6


@pytest.mark.parametrize(("setting", "window"), [({"window": "4k"}, "model"), ({}, 4000)])
async def test_turns_that_do_not_fit_are_counted_everywhere(provider, pieces, setting, window):
    provider.use(**setting)
    conversation = AgentConversation(AGENT, window=window)
    *_, turn = await talk(conversation, 4, pieces.on_text)
    state = await conversation.state()
    assert asked(provider.seen[-1]) == ["2", "3"] and provider.seen[-1]["messages"][0]["content"] == "Be brief."
    assert turn.left_out == turn.to_json()["left_out"] == request_log.exchanges(1)[0].left_out == 2
    for told in (turn.notes[0], state.transcript[-1]["note"], xray(last=1).text, xray(last=1).rich):
        assert "The 2 oldest turns were left out" in told
    assert len(state.history) == 8


async def test_the_built_in_window_follows_the_built_in_model(provider):
    with recorded(), scripted(then="Ok") as script:
        assert (await talk(AgentConversation(AGENT), 4))[-1].left_out == 2
        assert (await talk(AgentConversation(AGENT, window=None), 4))[-1].left_out == 0
    assert asked(script.requests[-1]) == list("0123")


@pytest.mark.parametrize(
    ("instructions", "reply"),
    [("Hi.", "天気は晴れ" * 208), ("Greet each guest kindly, and help with what they need. " * 170, "Ok")],
)
async def test_what_fits_the_built_in_window_is_sent(instructions, reply):
    conversation = AgentConversation(AGENT.clone(instructions=instructions))
    with recorded(), scripted(then=reply):
        assert [(await conversation.send(text)).left_out for text in ("One", "Two")] == [0, 0]


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 2500 tokens. However, you requested 9,000 tokens.",
        "prompt is too long: 9000 tokens > 2500 maximum",
        "request (9000 tokens) exceeds the available context size (2500 tokens), try increasing it",
        "The input token count (9000) exceeds the maximum number of tokens allowed (2500).",
        "Your input exceeds the context window of this model.",
    ],
)
async def test_an_overflow_gets_one_trimmed_retry_however_long_the_history_grows(provider, pieces, message):
    provider.answer = lambda body: (400, {"error": {"message": message}}) if len(asked(body)) > 2 else {"content": "Ok"}
    turns = await talk(AgentConversation(AGENT), 9, pieces.on_text)
    assert len(provider.seen) == 2 + 7 * 2 and asked(provider.seen[-1])[-1] == "8"
    assert turns[-1].left_out == 9 - len(asked(provider.seen[-1])) and "left out" in turns[-1].notes[0]
    assert "refused as too long" in xray(last=1).text


async def test_a_cassette_replays_what_a_retry_left_out(provider, tmp_path):
    too_long = 400, {"error": {"message": "This model's maximum context length is 2500 tokens."}}
    provider.answer = lambda body: too_long if len(asked(body)) > 2 else {"content": "Ok"}
    for _ in ("recorded", "replayed"):
        with cassette(tmp_path / "wire.jsonl"):
            assert [turn.left_out for turn in await talk(AgentConversation(AGENT), 3)] == [0, 0, 2]
    assert len(provider.seen) == 4


async def test_a_retry_runs_no_tool_twice_and_there_is_no_second_one(provider, pieces):
    ran = []
    agent = AGENT.clone(tools=[function_tool(lambda: ran.append(1) or LONG, name_override="pay")])
    paying = {"tool_calls": [{"id": "1", "function": {"name": "pay", "arguments": "{}"}}]}
    too_long = 400, {"error": {"message": "Too long", "code": "context_length_exceeded"}}
    provider.replies({"content": "Ok"}, paying, too_long, {"content": "Paid."}, too_long)
    conversation = AgentConversation(agent)
    *_, turn = await talk(conversation, 2, pieces.on_text)
    assert (turn.reply, turn.left_out, ran) == ("Paid.", 1, [1])
    with pytest.raises(ProviderError, match="too long"):
        await conversation.send("More", pieces.on_text)
    assert len(provider.seen) == 6


async def test_a_plain_run_is_never_trimmed_even_inside_a_conversation(provider, pieces):
    async def ask_aside(*_):
        await Runner.run(AGENT, [{"role": "user", "content": f"{name} {LONG}"} for name in "abc"])

    @function_tool
    async def aside() -> str:
        return await ask_aside()

    def answer(body):
        calls = [{"id": "1", "function": {"name": "aside", "arguments": "{}"}}]
        return (
            {"tool_calls": calls}
            if "tools" in body and "aside" not in json.dumps(body["messages"])
            else {"content": "Ok"}
        )

    provider.use(window=1000)
    provider.answer = answer
    turn = await AgentConversation(attach(AGENT.clone(tools=[aside]), before_model=ask_aside)).send(
        "Hi", pieces.on_text
    )
    await ask_aside()
    assert [asked(body) for body in provider.seen if "tools" not in body] == [list("abc")] * 4 and not turn.notes


async def test_a_long_message_is_too_long_for_a_router_only_in_a_small_window(provider):
    provider.replies({"content": '{"intent": "unclear", "standalone": null}'})
    assert (await ledger.conversation().send(LONG)).intent == "unclear"
    provider.use(window=4096)
    with pytest.raises(ConversationError, match="too long"):
        await ledger.conversation().send(LONG)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("8192", 8192), ("8,192", 8192), ("128 000", 128000), ("8.192", 8192), ("32K", 32000), ("none", None)],
)
def test_the_setting_as_people_write_it(provider, text, tokens):
    assert provider.use(window=text).window == tokens


@pytest.mark.parametrize("text", ["big", "-1", "0", "32", "1.5k", "8,19"])
def test_a_setting_that_is_no_window_is_refused(provider, text):
    with pytest.raises(CourseError, match="COURSE_WINDOW must be"):
        provider.use(window=text)
