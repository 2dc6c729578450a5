"""The Responses API, end to end. All that the stand-in sends is checked against the `openai` package's types."""

import pytest
from agents import Agent, ModelSettings, Runner, WebSearchTool, function_tool
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

from course_kit.project.service.app import SUGGESTIONS
from course_lib import MODEL, client, connect, scripted, setup, xray
from course_lib.apps import ledger, weather
from course_lib.display.xray import xray_of
from course_lib.patterns import AgentConversation, ConversationError
from course_lib.show import sequence
from course_lib.testing import call
from course_model.api import completions, responses
from course_wire import request_log
from course_wire.errors import CourseError
from course_wire.exchanges.exchange import Exchange
from course_wire.exchanges.translated import as_asked
from course_wire.providers.advice import ProviderError

pytestmark = pytest.mark.anyio
EVENT = TypeAdapter(ResponseStreamEvent)
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "I must look."}]}
THOUGHT["encrypted_content"] = "sealed"
SEARCH = {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"type": "search", "query": "Oslo"}}


@function_tool
def look(city: str) -> str:
    """Look out of the window."""
    return f"Sunny in {city}"


AGENT = Agent(name="A", instructions="Be brief.", tools=[look])


def saying(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}


def looking(city):
    return {"type": "function_call", "call_id": "call_0", "name": "look", "arguments": f'{{"city": "{city}"}}'}


@pytest.fixture
def outputs(provider):
    """Give the stand-in the items of each of its next responses."""

    def outputs(*lists, **fields):
        waiting = list(lists)

        def answer(body):
            counted = completions.completion("", []) | {"usage": {"prompt_tokens": 11, "completion_tokens": 3}}
            response = responses.as_response(counted) | {"output": waiting.pop(0)} | fields
            Response.model_validate(response)
            for event in (events := responses.events(response)):
                EVENT.validate_python(event)
            return events if body.get("stream") else response

        provider.answer = answer

    provider.use(api="responses")
    return outputs


async def test_a_tool_turn_and_its_xray(provider, outputs, pieces):
    outputs([THOUGHT, looking("Oslo")], [saying("It is sunny.")])
    turn = await AgentConversation(AGENT).send("Oslo?", pieces.on_text)
    assert turn.reply == "It is sunny." and pieces == (["It", " is", " sunny."] if pieces.on_text else [])
    assert provider.paths == ["/v1/responses"] * 2 and provider.seen[1]["model"] == "big"
    assert provider.seen[1]["input"][1] == THOUGHT
    assert xray_of(request_log.exchanges(2)).text == (
        "Request 1 of 2 · 2 messages · Responses API · live · big\n"
        "  system     Be brief.\n"
        "  user       Oslo?\n"
        "  tools      look(city: string)  Look out of the window.\n"
        "← thinking   I must look.\n"
        '← reply      calls look(city="Oslo")\n'
        "  11 in + 3 out = 14 tokens\n\n"
        "Request 2 of 2 · 5 messages, 3 new · Responses API · live · big\n"
        "  system     Be brief.\n"
        "  user       Oslo?\n"
        "+ reasoning  I must look.\n"
        '+ assistant  calls look(city="Oslo")\n'
        "+ tool       look → Sunny in Oslo\n"
        "  tools      1 tool, as before\n"
        "← reply      It is sunny.\n"
        "  11 in + 3 out = 14 tokens"
    )
    assert "function_call_output" in xray(last=2).rich and "Sunny in Oslo" in sequence(request_log.exchanges(2)).text


async def test_what_only_this_api_has_is_sent_and_shown(provider, outputs):
    outputs([SEARCH, saying("Found.")])
    await Runner.run(Agent(name="A", tools=[WebSearchTool()]), "Oslo?", previous_response_id="resp_0")
    assert provider.seen[0]["previous_response_id"] == "resp_0"
    assert all(word in xray(last=1).text for word in ("resp_0", "web_search()", "← web_search_call", '"query": "Oslo"'))


async def test_its_replies_are_repaired_and_its_history_fitted(provider, outputs, pieces):
    provider.use(api="responses", window=2000)
    outputs([looking("Oslo")], [saying("<think>Hm.</think> Sunny.")], [looking("Rome")], [saying("Sunny.")])
    conversation = AgentConversation(AGENT)
    turns = [await conversation.send("word " * 900, pieces.on_text) for _ in range(2)]
    assert [(turn.reply, turn.left_out) for turn in turns] == [("Sunny.", 0), ("Sunny.", 1)]
    assert pieces == (["Sunny."] * 2 if pieces.on_text else [])
    assert [item.get("call_id") for item in provider.seen[-1]["input"]] == [None, "call00001", "call00001"]


async def test_a_typed_output(outputs):
    class Sky(BaseModel):
        colour: str

    outputs([saying('```json\n{"colour": "blue"}\n```')])
    assert (await Runner.run(Agent(name="A", output_type=Sky), "Sky?")).final_output == Sky(colour="blue")
    assert "format     Sky(colour: string)" in xray(last=1).text


async def test_an_incomplete_response_says_why(outputs, pieces):
    outputs([THOUGHT], status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    with pytest.raises(ConversationError, match="length limit"):
        await AgentConversation(AGENT).send("Hi", pieces.on_text)


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        ((404, {"detail": "Not Found"}), "no Responses API.*\n.*COURSE_API=chat"),
        ([{"type": "error", "code": "insufficient_quota", "message": "None left"}], "quota"),
        ([{"type": "response.failed", "response": {"error": {"message": "It fell over"}}}], "It fell over"),
        ([{"type": "response.output_text.delta", "delta": "Hal"}], "broke off"),
    ],
)
async def test_its_failures_get_advice(provider, outputs, reply, says):
    provider.replies(reply)
    with pytest.raises(ProviderError, match=says):
        await AgentConversation(AGENT).send("Hi", print)


async def test_setup_chooses_the_api_and_a_request_of_your_own_keeps_to_its_own(provider, outputs, capsys):
    provider.replies({"content": "Fine."})
    setup(api="chat")
    await Runner.run(AGENT, "Hi")
    provider.use()
    outputs([saying("Hello.")], [saying("Again.")])
    assert (await client().responses.create(model=MODEL, input="Hi")).output_text == "Hello."
    setup(api="responses")
    await Runner.run(AGENT, "Hi")
    assert provider.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    assert capsys.readouterr().out.count("on the Responses API") == 1
    with pytest.raises(CourseError, match="COURSE_API must be chat or responses") as caught:
        provider.use(api="sk-a-misplaced-key")
    assert "misplaced" not in str(caught.value)


@pytest.fixture
def built_in():
    connect(api="responses")
    yield
    connect()


async def test_a_script_and_so_a_check_sees_messages_on_either_api(built_in, pieces):
    sent = []
    for api in ("responses", "chat"):
        connect(api=api)
        with scripted(["One moment.", call("look", city="Oslo")], "Sunny.") as script:
            agent = AGENT.clone(model_settings=ModelSettings(max_tokens=9, tool_choice="look"))
            assert (await AgentConversation(agent).send("Oslo?", pieces.on_text)).reply == "One moment.\n\nSunny."
        sent.append([{name: body[name] for name in body if "stream" not in name} for body in script.requests])
    assert sent[0] == sent[1]


async def test_the_recordings_answer_on_this_api_too(built_in, pieces):
    conversation = weather.conversation()
    assert [(await conversation.send(text, pieces.on_text)).ended for text in SUGGESTIONS] == [False] * 3 + [True]
    assert (await ledger.ARMS["routed, guided"]().send(ledger.CASES[0].text)).intent


async def test_a_translated_exchange_is_shown_as_the_sdk_wrote_and_read_it(built_in, pieces):
    with scripted(call("look", city="Oslo"), "Sunny.") as script:
        await AgentConversation(AGENT).send("Oslo?", pieces.on_text)
    (seen,) = request_log.exchanges(1)
    assert "messages" in script.requests[1] and "messages" not in seen.request and "choices" not in seen.response
    assert [item.get("type") for item in seen.request["input"]] == [None, "function_call", "function_call_output"]
    assert seen.request["instructions"] == "Be brief." and Response(**seen.response).output_text == "Sunny."
    assert all(words in xray(last=1).text for words in ("Responses API · scripted", "translated to Chat Completions"))


async def test_a_translated_request_is_shown_without_the_turns_that_were_left_out(built_in):
    conversation = AgentConversation(AGENT)
    with scripted(then="Yes.") as script:
        turns = [await conversation.send(f"{word} " * 1200) for word in ("one", "two", "six", "ten")]
    assert turns[-1].left_out and request_log.exchanges(1)[0].messages == script.requests[-1]["messages"]


def test_a_translated_reply_keeps_its_prompts_its_thinking_and_its_ending():
    reply = completions.completion("Once upon", [], "length") | {
        "prompts": [{"step": "reply", "prompt": "Tell one.", "output": "Once upon"}]
    }
    reply["choices"][0]["message"]["reasoning_content"] = "A story."
    asked = {"input": "Tell one.", "model": MODEL, "builtin_max_tokens": 2}
    sent = {"messages": responses.messages_of(asked), "model": "small", "max_tokens": 2}
    shown = as_asked(Exchange(sent, reply, "live", "small"), asked)
    assert shown.request == {"input": "Tell one.", "model": "small", "max_output_tokens": 2}
    assert shown.prompts == reply["prompts"]
    assert "← thinking   A story.\n← reply      Once upon (cut off at the token limit)" in xray_of([shown]).text


async def test_what_cannot_be_put_as_chat_completions_is_refused_by_name(built_in):
    with pytest.raises(CourseError, match="previous_response_id"):
        await Runner.run(AGENT, "Hi", previous_response_id="resp_0")
    with pytest.raises(CourseError, match="web_search"):
        await Runner.run(Agent(name="A", tools=[WebSearchTool()]), "Hi")
