import asyncio

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    RunConfig,
    ToolGuardrailFunctionOutput,
    function_tool,
    input_guardrail,
    output_guardrail,
    tool_input_guardrail,
    tool_output_guardrail,
)

from course_lib.patterns import AgentConversation, ConversationError, RoutedConversation, Router, text_of
from course_lib.patterns.cards import NOT_RUN
from course_lib.testing import call, scripted

pytestmark = pytest.mark.anyio
either_way = pytest.mark.parametrize("streams", [False, True])


@input_guardrail
async def no_pin(context, agent, items):
    await asyncio.sleep(0.05)  # Long enough for a request beside it to leave.
    return GuardrailFunctionOutput(None, "PIN" in text_of(items[-1]))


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
