"""What real endpoints send and refuse, from a scripted stand-in, through the SDK, whole and streamed."""

import json

import pytest
from agents import Agent, ModelBehaviorError, ModelRefusalError, ModelSettings, Runner, function_tool
from pydantic import BaseModel

from course_lib import xray
from course_lib.apps import ledger, weather
from course_lib.evals import Case, evaluate
from course_lib.patterns import AgentConversation, ConversationError
from course_lib.show import score_table
from course_wire import request_log
from course_wire.providers.advice import ProviderError
from tests.wire.projects import run

pytestmark = pytest.mark.anyio


@function_tool
def look(city: str = "nowhere") -> str:
    return f"Sunny in {city}"


class Sky(BaseModel):
    colour: str


AGENT = Agent(name="A", instructions="Be brief.", tools=[look])
DONE = {"content": "Done."}


def call(city, id="call_0", **changes):
    function = {"name": "look", "arguments": json.dumps({"city": city})} | changes
    return {"id": id, "type": "function", "function": function}


def calling(*calls, **more):
    return {**more, "tool_calls": list(calls)}


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


def results(body):
    made = [each["id"] for message in body["messages"] for each in message.get("tool_calls", [])]
    given = {each["tool_call_id"]: each["content"] for each in body["messages"] if each["role"] == "tool"}
    assert made == list(given) and all(made)
    return list(given.values())


async def output(agent, pieces):
    return (await run(agent, pieces.on_text)).final_output


@pytest.mark.parametrize("ids", [("a", "b"), ("call_0", "call_0"), ("", ""), (None, None), (1, 2)])
async def test_two_calls_both_run_whatever_their_ids_and_indexes(provider, pieces, ids):
    provider.replies(calling(call("Oslo", ids[0]), call("Rome", ids[1])), DONE)
    await AgentConversation(AGENT).send("Both?", pieces.on_text)
    assert results(provider.seen[-1]) == ["Sunny in Oslo", "Sunny in Rome"]


@pytest.mark.parametrize(("setting", "window"), [({}, "model"), ({"window": 300}, "model"), ({}, 1100)])
async def test_an_id_is_never_reused_even_if_its_turn_was_left_out(provider, pieces, setting, window):
    provider.use(**setting)
    conversation = AgentConversation(AGENT, window=window)
    for city in ("Oslo", "Rome", "Lima"):
        provider.restart()
        provider.replies(calling(call(city)), DONE)
        await conversation.send("word " * 800, pieces.on_text)
    outputs = {item["call_id"]: item["output"] for item in conversation.history if "output" in item}
    assert list(outputs.values()) == ["Sunny in Oslo", "Sunny in Rome", "Sunny in Lima"]
    assert results(provider.seen[-1]) == list(outputs.values())[0 if not setting and window == "model" else 2 :]


@pytest.mark.parametrize(
    ("arguments", "city"),
    [
        ({"city": "Zürich"}, "Zürich"),
        (json.dumps('{"city": "Oslo"}'), "Oslo"),
        ('```json\n{"city": "Oslo"}\n```', "Oslo"),
        ('{"city": "Oslo \\ud83d"}', "Oslo \ufffd"),
        ("", "nowhere"),
        (None, "nowhere"),
    ],
)
async def test_arguments_in_any_form(provider, pieces, arguments, city):
    provider.replies(calling(call("", arguments=arguments)), DONE)
    await AgentConversation(AGENT).send("Go", pieces.on_text)
    assert results(provider.seen[-1]) == [f"Sunny in {city}"]
    assert request_log.exchanges(2)[0].repairs


@pytest.mark.parametrize(
    ("content", "reply", "thinking"),
    [
        ("<think>Hmm.</think>\n\nParis.", "Paris.", "Hmm."),
        ("\n<thought>\nHmm.\n</thought>Paris.", "Paris.", "Hmm."),
        (
            [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}, {"type": "text", "text": "P"}],
            "P",
            "Hmm.",
        ),
        ("Models write <think>this</think> first.", None, None),
        ("<table> is a tag, and so is `</think>`.", None, None),
        ('```json\n{"a": 1}\n```', None, None),
        ("<", None, None),
        ("Smile \ud83d", "Smile \ufffd", None),
    ],
)
async def test_the_user_gets_the_answer_alone_and_xray_gets_the_rest(provider, pieces, content, reply, thinking):
    provider.replies({"content": content})
    conversation = AgentConversation(AGENT)
    turn = await conversation.send("Hi", pieces.on_text)
    assert turn.reply == (reply or content) and "".join(pieces) == (turn.reply if pieces.on_text else "")
    shown = xray(last=1)
    assert ("// repaired" in shown.rich) == ("as it arrived" in shown.rich) == bool(reply)
    assert (f"thinking   {thinking}" in shown.text) == bool(thinking)
    assert "11 in + 3 out" in shown.text
    assert (await conversation.send("Again", pieces.on_text)).reply == turn.reply


async def test_thinking_with_no_opening_tag_is_held_back_once_it_is_expected(provider):
    provider.replies({"content": "Hmm.\n</think>\n\nParis."})
    conversation, pieces = AgentConversation(AGENT), []
    assert (await conversation.send("Hi")).reply == (await conversation.send("Hi", pieces.append)).reply == "Paris."
    assert pieces == ["Paris."]


async def test_half_a_character_from_the_user_or_a_stored_history_stops_nothing(provider, pieces):
    conversation = AgentConversation(AGENT)
    for text in ("Half \ud83d", "More"):
        assert (await conversation.send(text, pieces.on_text)).reply == "Fine."
    assert provider.seen[-1]["messages"][1]["content"] == "Half \ufffd"


@pytest.mark.parametrize(
    "content",
    [
        '<think>{"colour": "red"}?</think>{"colour": "blue"}',
        '```json\n{"colour": "blue"}\n```',
        'Here it is:\n```\n{"colour": "blue"}\n```\nAnything else?',
        'Sure! {"colour": "blue"}',
        {"colour": "blue"},
    ],
)
async def test_a_schema_gets_its_json(provider, pieces, content):
    provider.replies({"content": content})
    assert await output(Agent(name="A", output_type=Sky), pieces) == Sky(colour="blue")
    assert len(provider.seen) == 1


async def test_of_two_json_answers_neither_is_chosen(provider, pieces):
    provider.replies({"content": '```{"colour": "blue"}``` or ```{"colour": "red"}```'})
    with pytest.raises(ModelBehaviorError):
        await output(Agent(name="A", output_type=Sky), pieces)
    assert "ignored response_format" in xray(last=1).text


@pytest.mark.parametrize("model", ["deepseek-reasoner", "my-deployment"])
async def test_thinking_goes_back_to_a_model_that_wants_it(provider, pieces, model):
    def answer(body):
        if any(each.get("tool_calls") and not each.get("reasoning_content") for each in body["messages"]):
            return error(400, "Missing `reasoning_content` field in the assistant message at message index 2.")
        return DONE if len(body["messages"]) > 2 else calling(call("Oslo"), reasoning_content="I must look.")

    provider.use(model=model)
    provider.answer, conversation = answer, AgentConversation(AGENT)
    await conversation.send("Oslo?", pieces.on_text)
    assert [body["messages"][-2].get("reasoning_content") for body in provider.seen] == [None, "I must look."]
    provider.restart()
    assert (await conversation.send("Thanks", pieces.on_text)).reply == "Done."


REFUSALS = {
    "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
    "max_tokens": "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
    "parallel_tool_calls": 'Invalid JSON payload received. Unknown name "parallel_tool_calls": Cannot find field.',
    "top_p": "Unrecognized request argument supplied: top_p",
    "stream_options": "[{'type': 'extra_forbidden', 'loc': ('body', 'stream_options'), 'input': {'temperature': 0}}]",
}
NO_THINKING = (
    "Function tools with reasoning_effort are not supported. Use /v1/responses or set reasoning_effort to 'none'."
)


async def test_each_refused_setting_is_adapted_once_and_shown(provider, pieces):
    def answer(body):
        faults = [message for name, message in REFUSALS.items() if name in body]
        faults += [NO_THINKING] if body.get("tools") and body.get("reasoning_effort") != "none" else []
        return error(400, faults[0]) if faults else DONE

    provider.answer = answer
    agent = AGENT.clone(model_settings=ModelSettings(max_tokens=50, top_p=0.5, parallel_tool_calls=False))
    assert await output(agent, pieces) == "Done."
    provider.seen.clear()
    assert await output(agent, pieces) == "Done."
    [sent] = provider.seen
    assert (sent["max_completion_tokens"], sent["reasoning_effort"]) == (50, "none")
    assert "top_p was not sent" in xray(last=1).text
    await output(Agent(name="Plain"), pieces)
    assert "reasoning_effort" not in provider.seen[-1]


@pytest.mark.parametrize(
    ("reply", "code", "says"),
    [
        (error(400, "Failed to call.", failed_generation="temperature per day"), "unreadable", "Failed to call."),
        (error(400, "missing properties: 'temperature'", code="tool_use_failed"), "unreadable", "missing properties"),
        (error(500, "error parsing tool call: raw='context length', err=x"), "unreadable", "could not read"),
        (error(400, "Bad thing", echo="model not found, context length"), "bad_request", "Bad thing"),
        (error(400, "Invalid schema at ('temperature',)", param="tools[0].function"), "bad_request", "Invalid schema"),
        (error(400, "max_tokens is too large"), "bad_request", "too large"),
        (error(404, "No endpoints found matching your data policy"), "bad_request", "data policy"),
        (error(404, "No endpoints found that support tool use"), "no_tools", "cannot use tools"),
        (error(404, "This model is only supported in v1/responses."), "needs_responses", "COURSE_API=responses"),
        (error(400, "The prompt was filtered.", code="content_filter"), "filtered", "content filter"),
        (error(400, "Provider error", metadata={"raw": '{"error": "Odd role"}'}), "bad_request", "Odd role"),
        (error(429, "Exceeded", details=[{"quotaId": "RequestsPerDay"}, {"retryDelay": "9s"}]), "quota", "billing"),
        (error(401, "No"), "unauthorised", "start the program again"),
    ],
)
async def test_an_error_is_judged_by_its_own_fields_and_changes_nothing(provider, pieces, reply, code, says):
    provider.replies(reply, DONE)
    with pytest.raises(ProviderError, match=says) as caught:
        await output(AGENT.clone(model_settings=ModelSettings(max_tokens=9)), pieces)
    assert caught.value.code == code and "COURSE_BASE_URL" not in str(caught.value)
    await output(AGENT, pieces)
    assert [body["temperature"] for body in provider.seen] == [0, 0]


async def test_a_wrong_guess_at_a_setting_is_not_remembered(provider):
    provider.replies(*[error(400, "Your temperature tool is odd")] * 2, DONE)
    with pytest.raises(ProviderError, match="is odd"):
        await Runner.run(AGENT, "Hi")
    await Runner.run(AGENT, "Hi")
    assert ["temperature" in body for body in provider.seen] == [True, False, True]


async def test_a_wait_in_the_body_is_kept_to_and_a_failed_case_is_one_row(provider):
    busy = 429, [{"error": {"message": "You exceeded your current quota.", "details": [{"retryDelay": "34s"}]}}]
    provider.replies(busy, DONE, *[busy] * 4, DONE)
    outcomes = await evaluate(lambda: AgentConversation(AGENT), [Case(text, {"says": "done"}) for text in "abc"])
    assert [each.right for each in outcomes] == [True, False, True] and "34 seconds" in outcomes[1].error
    assert "provider failed on 1 turn" in score_table({"one": outcomes}).text
    assert provider.waits == [pytest.approx(34, abs=1)] * 4
    provider.replies(error(401, "No"))
    with pytest.raises(ProviderError):
        await evaluate(lambda: AgentConversation(AGENT), [Case("a", {"says": "done"})])


async def test_the_weather_app_sends_one_system_message(provider, pieces):
    provider.replies(calling(call("", name="update_username", arguments='{"username": "Ada"}')), DONE)
    await weather.conversation().send("I am Ada", pieces.on_text)
    [system] = [each["content"] for each in provider.seen[-1]["messages"] if each["role"] == "system"]
    assert "weather assistant" in system and '"Nice to meet you, Ada"' in system
    assert "system messages were joined" in xray(last=1).text


@pytest.mark.parametrize("refuses", [False, True])
async def test_the_ledger_works_where_only_words_bind_the_model(provider, pieces, refuses):
    def answer(body):
        if refuses and (named := body.keys() & {"response_format", "tool_choice"}):
            return error(400, f"This {named.pop()} type is unavailable now")
        system = body["messages"][0]["content"]
        if "fits this schema" in system:
            return {"content": '```json\n{"intent": "balance", "standalone": null}\n```'}
        if "must answer by calling" in system:
            return calling(call("", name=body["tools"][0]["function"]["name"], arguments="{}"))
        return {"content": "Let me think."}

    provider.answer, conversation = answer, ledger.conversation()
    for requests in (4, 6):
        turn = await conversation.send("What is my balance?", pieces.on_text)
        assert (turn.intent, len(turn.calls), turn.notes, len(provider.seen)) == ("balance", 1, (), requests)


async def test_a_model_that_nothing_binds_is_named_as_the_cause(provider, pieces):
    turn = await ledger.conversation().send("What is my balance?", pieces.on_text)
    assert turn.intent == "unclear" and "response_format" in turn.notes[0]
    agent = AGENT.clone(model_settings=ModelSettings(tool_choice="required"))
    turn = await AgentConversation(agent).send("Hi", pieces.on_text)
    assert turn.reply == "Fine." and "ignored tool_choice" in turn.notes[0]


async def test_no_arm_of_the_experiment_is_capped_on_another_model(provider):
    provider.answer = lambda body: DONE if "tools" in body else {"content": '{"intent": "balance", "standalone": null}'}
    for arm in ledger.ARMS.values():
        await arm().send("What is my balance?")
    assert not [name for body in provider.seen for name in body if "max" in name or name == "tool_mode"]


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        ({"content": "Once upon", "finish": "length"}, "length limit"),
        ({"content": "Once upon", "finish": "content_filter"}, "content filter"),
        ({"content": ""}, "empty reply"),
        ({"content": "<think>Hmm.</think>"}, "empty reply"),
    ],
)
async def test_a_reply_that_is_cut_or_empty_is_marked(provider, pieces, reply, note):
    provider.replies(reply, DONE)
    conversation = AgentConversation(AGENT)
    turn = await conversation.send("Hi", pieces.on_text)
    assert note in turn.to_json()["notes"][0] and note in (await conversation.state()).transcript[-1]["note"]
    assert (await conversation.send("More", pieces.on_text)).notes == ()
    assert all(message["content"] for message in provider.seen[-1]["messages"])


@pytest.mark.parametrize(
    ("reply", "kind", "says"),
    [
        ({"refusal": "I will not."}, ModelRefusalError, "refused: I will not."),
        ({"finish": "content_filter"}, ModelRefusalError, "content filter"),
        ({"finish": "content_filter: OTHER"}, ModelRefusalError, "content filter"),
        ({"content": "<think>Hm", "finish": "length"}, ModelBehaviorError, "length limit"),
    ],
)
async def test_no_reply_is_an_error_that_says_why(provider, pieces, reply, kind, says):
    provider.replies(reply)
    conversation = AgentConversation(AGENT)
    with pytest.raises(ConversationError, match=says) as caught:
        await conversation.send("Hi", pieces.on_text)
    assert isinstance(caught.value, kind) and (await conversation.state()).history == []


async def test_a_whole_reply_will_do_for_a_stream(provider):
    provider.replies({"choices": [{"message": {"content": "All at once."}}], "usage": {"prompt_tokens": None}})
    pieces = []
    assert (await AgentConversation(AGENT).send("Hi", pieces.append)).reply == "".join(pieces) == "All at once."
