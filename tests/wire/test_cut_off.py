"""A reply that stops early keeps its text, gets a note, and runs no call: on both APIs, live and from a cassette."""

import pytest
from agents import Agent, AgentsException, ModelSettings, function_tool

from course_lib import MODEL, client, xray
from course_lib.patterns import AgentConversation, ConversationError
from course_lib.testing import cassette
from course_model.api import completions, responses
from tests.wire.projects import run

pytestmark = pytest.mark.anyio
AGENT = Agent(name="A")
ENDINGS = [("length", "length limit"), ("content_filter", "content filter")]
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": []}


def paying(arguments):
    return {"id": "call_1", "type": "function", "function": {"name": "pay", "arguments": arguments}}


def response_of(text, calls=(), finish="length"):
    usage = {"usage": {"prompt_tokens": 11, "completion_tokens": 3}}
    return responses.as_response(completions.completion(text, list(calls), finish) | usage)


def answering(response):
    return lambda body: responses.events(response) if body.get("stream") else response


@pytest.fixture
def till():
    """An agent with a tool whose argument has a default, and the amounts that the tool was run with."""
    paid = []

    @function_tool(strict_mode=False)
    def pay(amount: int = 100) -> str:
        paid.append(amount)
        return "Paid."

    return AGENT.clone(tools=[pay]), paid


@pytest.fixture(params=["chat", "responses"])
def stops(request, provider):
    """Have the stand-in stop its replies early, on each API in turn."""

    def stops(finish, text, *calls):
        provider.use(api=request.param)
        if request.param == "chat":
            provider.replies({"content": text or "", "tool_calls": list(calls), "finish": finish})
        else:
            provider.answer = answering(response_of(text, calls, finish))

    return stops


@pytest.mark.parametrize(("finish", "note"), ENDINGS)
async def test_a_conversation_keeps_the_text_with_a_note(provider, stops, pieces, tmp_path, caplog, finish, note):
    stops(finish, "Once upon")
    for _ in ("recorded", "replayed"):
        conversation = AgentConversation(AGENT)
        with cassette(tmp_path / "wire.jsonl"):
            turn = await conversation.send("Hi", pieces.on_text)
        assert (turn.reply, turn.usage.total_tokens) == ("Once upon", 14) and len(turn.notes) == 1
        assert note in turn.notes[0] and "Once upon" in str(conversation.history)
    assert len(provider.seen) == 1 and not caplog.text
    assert "".join(pieces) == ("Once upon" * 2 if pieces.on_text else "")


@pytest.mark.parametrize(("finish", "note"), ENDINGS)
async def test_a_plain_run_keeps_the_text_and_logs_the_note(provider, stops, pieces, tmp_path, caplog, finish, note):
    stops(finish, "Once upon")
    for _ in ("recorded", "replayed"):
        with cassette(tmp_path / "wire.jsonl"):
            assert (await run(AGENT, pieces.on_text)).final_output == "Once upon"
        assert "Once upon (" in xray(last=1).text
    assert len(provider.seen) == 1 and [note in each for each in caplog.messages] == [True, True]


@pytest.mark.parametrize("arguments", ["", '{"amou', '{"amount": 1}'])
@pytest.mark.parametrize("finish", ["length", "content_filter"])
async def test_its_calls_never_run(stops, pieces, till, tmp_path, finish, arguments):
    agent, paid = till
    stops(finish, "One moment.", paying(arguments))
    for _ in ("recorded", "replayed"):
        conversation = AgentConversation(agent)
        with cassette(tmp_path / "wire.jsonl"):
            turn = await conversation.send("Hi", pieces.on_text)
        assert (turn.reply, turn.calls, paid) == ("One moment.", (), []) and "were not run" in turn.notes[1]
        assert "function_call" not in str(conversation.history)


@pytest.mark.parametrize(("finish", "note"), ENDINGS)
async def test_a_call_with_no_text_is_an_error(stops, pieces, till, finish, note):
    agent, paid = till
    stops(finish, None, paying(""))
    with pytest.raises(ConversationError, match=f"(?s){note}.*were not run"):
        await AgentConversation(agent).send("Hi", pieces.on_text)
    with pytest.raises(AgentsException):
        await run(agent, pieces.on_text)
    assert paid == []


async def test_thinking_that_led_only_to_such_a_call_is_not_sent_back(provider, pieces, till):
    provider.use(api="responses")
    response = response_of("One moment.", [paying("")])
    response["output"].insert(1, THOUGHT)
    provider.answer = answering(response)
    result = await run(till[0], pieces.on_text)
    assert [item.get("type") for item in result.to_input_list()] == [None, "message"]


@pytest.mark.parametrize("details", [None, {"reason": "some_new_reason"}])
async def test_a_response_that_is_incomplete_for_another_reason(provider, pieces, details):
    provider.use(api="responses")
    provider.answer = answering(response_of("Once upon") | {"incomplete_details": details})
    turn = await AgentConversation(AGENT).send("Hi", pieces.on_text)
    assert (turn.reply, turn.notes) == ("Once upon", ("The provider stopped the reply before its end.",))


@pytest.mark.parametrize(("limit", "notes"), [(3, 1), (4, 0)])
async def test_a_response_that_calls_itself_completed_at_its_limit(provider, pieces, limit, notes):
    provider.use(api="responses")
    provider.answer = answering(response_of("Once upon", finish="stop"))
    agent = AGENT.clone(model_settings=ModelSettings(max_tokens=limit))
    turn = await AgentConversation(agent).send("Hi", pieces.on_text)
    assert (turn.reply, len(turn.notes)) == ("Once upon", notes)


async def test_a_request_written_by_hand_gets_the_reply_as_it_came(provider):
    provider.answer = answering(response_of("Once upon", [paying('{"amou')]))
    response = await client().responses.create(model=MODEL, input="Hi")
    assert (response.status, response.output[1].arguments) == ("incomplete", '{"amou')
