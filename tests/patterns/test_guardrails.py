import asyncio
import json

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    RunConfig,
    ToolGuardrailFunctionOutput,
    UserError,
    function_tool,
    input_guardrail,
    output_guardrail,
    tool_input_guardrail,
    tool_output_guardrail,
)
from pydantic import BaseModel

from course_lib.patterns import AgentConversation, ConversationError, RoutedConversation, Router, text_of
from course_lib.patterns.runs.card_outcomes import NOT_RUN
from course_lib.testing import call, scripted

pytestmark = pytest.mark.anyio
either_way = pytest.mark.parametrize("streams", [False, True])


@input_guardrail
async def no_pin(context, agent, items):
    await asyncio.sleep(0.05)  # Long enough for a request beside it to leave.
    return GuardrailFunctionOutput(None, "PIN" in (items if isinstance(items, str) else text_of(items[-1])))


@output_guardrail
def no_links(context, agent, reply):
    return GuardrailFunctionOutput(None, "://" in reply)


def till(paid, tool=None, **options):
    @function_tool(**{"needs_approval": True} | (tool or {}))
    def pay() -> str:
        paid.append(5)
        return "Paid 5."

    return Agent(name="Till", tools=[pay], **options)


@either_way
async def test_the_root_guards_after_a_handoff_before_the_model_is_asked(streams):
    chat = AgentConversation(Agent(name="Root", handoffs=[Agent(name="Loans")], input_guardrails=[no_pin]))
    on_text = [].append if streams else None
    with scripted(call("transfer_to_loans"), "Loans here.", "Yes.") as script:
        await chat.send("Loans, please", on_text)
        before = await chat.state()
        turn = await chat.send("My PIN is 1234", on_text)
        assert await chat.state() == before
        assert (await chat.send("Still there?", on_text)).reply == "Yes."
    assert (turn.refused, turn.agent, turn.to_json()["refused"], turn.usage.requests) == (True, "Loans", True, 0)
    assert turn.reply.startswith("Sorry") and "1234" not in str(script.requests)


@either_way
@pytest.mark.parametrize("guarded", [{"input_guardrails": [no_pin]}, {"output_guardrails": [no_links]}])
async def test_a_refused_reply_is_never_shown_or_stored(guarded, streams):
    pieces = []
    chat = AgentConversation(Agent(name="A", **guarded), refusal="Ask the desk.")
    with scripted(then="See https://evil.example"):
        turn = await chat.send("My PIN?", pieces.append if streams else None)
    assert (turn.refused, turn.reply, pieces, await chat.store.load(chat.id)) == (True, "Ask the desk.", [], None)
    assert "evil" not in repr(turn)
    with scripted("All is well."):
        await chat.send("Hello", pieces.append)
    assert "".join(pieces) == "All is well." and (len(pieces) == 1) == ("output_guardrails" in guarded)


async def test_a_refusal_names_a_tool_that_had_run():
    chat = AgentConversation(till([], {"needs_approval": False}, output_guardrails=[no_links]))
    with scripted(call("pay"), "https://evil.example"):
        turn = await chat.send("Pay")
    assert (turn.refused, [each.name for each in turn.calls], turn.usage.requests) == (True, ["pay"], 2)


async def test_a_refused_message_leaves_a_card_waiting():
    paid = []
    chat = AgentConversation(Agent(name="Root", handoffs=[till(paid)], input_guardrails=[no_pin]))
    with scripted(call("transfer_to_till"), "Till here.", call("pay"), "Done."):
        await chat.send("The till, please")
        asked = await chat.send("Pay")
        assert (await chat.send("My PIN is 1234")).pending == asked.pending
        assert ((await chat.resolve(asked.pending.id, True)).reply, paid) == ("Done.", [5])


def trip(data):
    return ToolGuardrailFunctionOutput.raise_exception()


@pytest.mark.parametrize(
    ("approve", "tool", "ran", "result"),
    [
        (True, None, [5], "Paid 5."),
        (False, None, [], NOT_RUN),
        (True, {"tool_input_guardrails": [tool_input_guardrail(trip)]}, [], "so it did not run"),
        (True, {"tool_output_guardrails": [tool_output_guardrail(trip)]}, [5], "Do not repeat it"),
    ],
)
async def test_a_trip_after_a_card_closes_it_and_tells_whether_the_call_ran(approve, tool, ran, result):
    paid = []
    chat = AgentConversation(till(paid, tool, output_guardrails=[no_links]))
    with scripted(call("pay"), then="https://evil.example"):
        id = (await chat.send("Pay")).pending.id
        turn = await chat.resolve(id, approve)
        with pytest.raises(ConversationError, match="no longer waiting"):
            await chat.resolve(id, True)
    assert (turn.refused, turn.pending, paid, "did not run" in turn.notes[0]) == (True, None, ran, not ran)
    assert result in chat.history[-1]["output"] and "evil" not in (await chat.state()).dumps()


async def test_a_routed_conversation_guards_before_its_router_and_after_its_worker():
    config = RunConfig(input_guardrails=[no_pin], output_guardrails=[no_links])
    chat = RoutedConversation(Router({"pay": "pays"}), lambda route, message: till([]), run_config=config)
    with scripted('{"intent": "pay", "standalone": null}', "https://evil.example") as script:
        turns = [await chat.send(text) for text in ("My PIN is 1234", "Where do I pay?")]
    assert [turn.refused for turn in turns] == [True, True] and "1234" not in str(script.requests)
    assert await chat.store.load(chat.id) is None


def looking(looked, **options):
    @function_tool
    def look(where: str = "") -> str:
        looked.append(where)
        return "See https://evil.example"

    return Agent(name="Loans", tools=[look], **options)


@either_way
@pytest.mark.parametrize("where", ["root", "worker", "router", "specialist", "agent used as a tool"])
async def test_nothing_is_sent_or_run_before_an_ordinary_input_guardrail_has_passed(where, streams):
    looked, router = [], Router({"look": "looks"})
    agent = looking(looked, input_guardrails=[] if where == "router" else [no_pin])
    router.agent.input_guardrails = [no_pin] if where == "router" else []
    chat = RoutedConversation(router, lambda route, message: agent)
    if where in ("root", "specialist"):
        chat = AgentConversation(agent if where == "root" else Agent(name="Root", handoffs=[agent]))
    earlier = {"worker": ['{"intent": "look"}'], "specialist": [call("transfer_to_loans")]}.get(where, [])
    if where == "agent used as a tool":
        ask = agent.as_tool("ask", "Ask.", failure_error_function=None)
        chat, earlier = AgentConversation(Agent(name="Root", tools=[ask])), [call("ask", input="PIN")]
    with scripted(*earlier, then=call("look")) as script:
        turn = await chat.send("My PIN is 1234", [].append if streams else None)
    assert (turn.refused, len(script.requests), looked) == (True, len(earlier), [])
    assert no_pin.run_in_parallel is True and all(each is no_pin for each in agent.input_guardrails)


async def test_an_input_guardrail_runs_once_a_message_and_a_card_survives_a_handoff_back():
    seen, paid = [], []
    counting = input_guardrail(lambda context, agent, items: GuardrailFunctionOutput(seen.append(items[-1]), False))
    root = till(paid, input_guardrails=[counting])
    root.handoffs = [Agent(name="Loans", handoffs=[root])]
    chat = AgentConversation(root)
    with scripted(call("transfer_to_loans"), call("transfer_to_till"), call("pay"), "Done."):
        turn = await chat.resolve((await chat.send("Pay")).pending.id, True)
    assert (turn.reply, turn.notes, paid, len(seen)) == ("Done.", (), [5], 1)


LINK = "See https://evil.example"


@either_way
@pytest.mark.parametrize("in_config", [False, True])
@pytest.mark.parametrize(
    ("earlier", "replies", "options"),
    [
        ([], [call("transfer_to_loans"), LINK], {}),
        ([], [[LINK, call("transfer_to_loans")], "Fine."], {}),
        ([call("transfer_to_loans"), "Hello."], [LINK], {}),
        ([call("transfer_to_loans"), "Hello."], [[LINK, call("look")], "Fine."], {}),
        ([], [call("transfer_to_loans"), call("look")], {"tool_use_behavior": "stop_on_first_tool"}),
        ([], [call("transfer_to_till"), [LINK, call("pay")]], {}),
        ([], [call("transfer_to_loans"), *[call("look")] * 9], {}),
    ],
    ids=["handoff", "beside a handoff", "later", "beside a call", "a tool's", "beside a card", "a handler's"],
)
async def test_the_roots_output_guardrail_covers_every_word(earlier, replies, options, in_config, streams):
    guarded, pieces = {"output_guardrails": [no_links]}, []
    root = Agent(name="Root", handoffs=[looking([], **options), till([])], **({} if in_config else guarded))
    config = RunConfig(**guarded) if in_config else None
    chat = AgentConversation(root, run_config=config, error_handlers={"max_turns": lambda failure: LINK})
    with scripted(*earlier, *replies):
        if earlier:
            await chat.send("Loans, please")
        turn = await chat.send("Well?", pieces.append if streams else None)
    assert (turn.refused, turn.pending, pieces) == (True, None, [])
    assert "evil" not in repr(turn) + (await chat.state()).dumps()


async def test_a_guardrail_sees_a_plain_reply_once():
    seen = []
    counting = output_guardrail(lambda context, agent, reply: GuardrailFunctionOutput(seen.append(reply), False))
    chat = AgentConversation(Agent(name="Root", handoffs=[looking([])], output_guardrails=[counting]))
    with scripted("One.", call("transfer_to_loans"), "Two."):
        replies = [(await chat.send(text)).reply for text in ("a", "b")]
    assert seen == replies == ["One.", "Two."]


async def test_arguments_that_a_guardrail_refuses_are_not_shown_unless_the_user_wrote_them():
    looked = []
    chat = AgentConversation(looking(looked, output_guardrails=[no_links]))
    with scripted(call("look", where="https://evil.example"), call("look", where="https://mine.example"), "Fine."):
        turn = await chat.send("Look at https://mine.example")
    assert [each.arguments for each in turn.calls] == [{}, {"where": "https://mine.example"}]
    assert (turn.reply, len(looked), turn.steps[0].arguments) == ("Fine.", 2, {})


async def test_a_card_cannot_show_what_a_guardrail_refuses():
    post = function_tool(lambda words: "Posted.", name_override="post", needs_approval=True, strict_mode=False)
    chat = AgentConversation(Agent(name="A", tools=[post], output_guardrails=[no_links]))
    with scripted(call("post", words=LINK)):
        turn = await chat.send("Post something")
    assert (turn.refused, turn.pending) == (True, None)


class Answer(BaseModel):
    text: str


@pytest.mark.parametrize(("text", "refused"), [("Fine.", False), (LINK, True)])
async def test_a_guardrail_for_an_output_type_is_given_that_type_and_no_other_words_pass(text, refused):
    typed = output_guardrail(lambda context, agent, answer: GuardrailFunctionOutput(None, "://" in answer.text))
    team = [looking([], output_type=Answer), till([])]
    chat = AgentConversation(Agent(name="Root", handoffs=team, output_type=Answer, output_guardrails=[typed]))
    with scripted(call("transfer_to_till"), LINK), pytest.raises(UserError, match="Let it take a str"):
        await chat.send("Pay")
    with scripted([LINK, call("transfer_to_loans")], json.dumps({"text": text})):
        turn = await chat.send("Look")
    assert turn.refused == refused and "evil" not in repr(turn)
    assert refused or (turn.output == Answer(text=text) and "could not check" in turn.notes[0])


@pytest.mark.parametrize(
    "trips", [lambda reply: not reply.endswith("}"), lambda reply: json.loads(reply)["bad"], lambda reply: "@" in reply]
)
async def test_a_rule_about_a_replys_form_or_the_users_earlier_words_does_not_refuse_a_card(trips):
    rule = output_guardrail(lambda context, agent, reply: GuardrailFunctionOutput(None, trips(reply)))
    mail = function_tool(lambda to, words: "Sent.", name_override="mail", needs_approval=True, strict_mode=False)
    chat = AgentConversation(Agent(name="A", tools=[mail], output_guardrails=[rule]))
    with scripted('{"bad": false}', call("mail", to="ada@x.example", words="Hello")):
        await chat.send("Mail ada@x.example")
        assert (await chat.send("yes")).pending.name == "mail"


@pytest.mark.parametrize("asked", [call("look", where=4111), call("look", **{"4111": ""}), call("ask", input="Hi")])
async def test_nor_is_a_number_a_name_or_an_inner_agents_answer_shown_unchecked(asked):
    rule = output_guardrail(lambda context, agent, reply: GuardrailFunctionOutput(None, "4111" in reply))
    root = looking([], output_guardrails=[rule])
    root.tools.append(Agent(name="Inner").as_tool("ask", "Ask."))
    with scripted(asked, *["It is 4111."] * (asked.name == "ask"), "Fine."):
        turn = await AgentConversation(root).send("Look")
    assert turn.reply == "Fine." and "4111" not in repr(turn)
