"""A card is the call that runs, and the row always says what became of it. The replies are scripted."""

import asyncio
from dataclasses import dataclass
from itertools import product

import httpx2
import openai
import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    RunConfig,
    RunContextWrapper,
    ShellTool,
    ToolGuardrailFunctionOutput,
    custom_span,
    function_tool,
    get_current_span,
    output_guardrail,
    tool_input_guardrail,
    tool_output_guardrail,
)
from agents.testing import ScriptedModel, assistant_message
from openai.types.responses import ResponseFunctionShellToolCall

from course_lib.patterns import AgentConversation, ConversationError, RoutedConversation, Router, attach, background
from course_lib.patterns.approvals import answers
from course_lib.patterns.protocol import ReplyLost
from course_lib.patterns.runs.card_outcomes import NOT_RUN
from course_lib.testing import call, scripted
from course_wire.scripted_replies import Script

pytestmark = pytest.mark.anyio
PAY, ASK_TILL = call("pay", amount=30), call("till", input="look at order 8")
DOWN = openai.APIConnectionError(request=httpx2.Request("POST", "http://localhost/"))


@dataclass
class Account:
    balance: int = 100
    name: str = ""


class Shop:
    """A tool that pays. It can be made to wait for `gate`, or to raise `fault` after it has paid."""

    def __init__(self, **options):
        self.paid, self.fault, self.reached, self.gate = [], None, asyncio.Event(), asyncio.Event()
        self.gate.set()

        @function_tool(needs_approval=True, **options)
        async def pay(wrapper: RunContextWrapper[Account], amount: int) -> str:
            self.reached.set()
            await self.gate.wait()
            self.paid.append(amount)
            wrapper.context.balance -= amount
            if self.fault:
                raise self.fault
            return f"Receipt {len(self.paid)}."

        self.till = Agent(name="Till", tools=[pay])

    def chat(self, nested=False, config=None, **options):
        front = Agent(name="Front", tools=[self.till.as_tool("till", "Ask the till.", run_config=config)])
        return AgentConversation(front if nested else self.till, Account, **options)


async def card_of(chat):
    with scripted(*([ASK_TILL, PAY] if chat.agent.name == "Front" else [PAY])):
        return (await chat.send("Pay")).pending


async def stored(chat):
    """The balance, each card's outcome, and the last result that the model will be sent."""
    state = await chat.state()
    results = [item["output"] for item in state.history if item.get("type") == "function_call_output"]
    return state.variables["balance"], [line["outcome"] for line in state.transcript if "card" in line], results[-1]


anywhere = pytest.mark.parametrize("nested", [False, True], ids=["direct", "inside a tool"])


@pytest.mark.parametrize("one_id", [False, True])
@pytest.mark.parametrize(("edits", "amount"), [(None, 30), ({"amount": 7}, 7)])
async def test_the_card_shows_the_call_inside_an_agent_used_as_a_tool(monkeypatch, one_id, edits, amount):
    if one_id:
        plain = Script._tool_call
        monkeypatch.setattr(Script, "_tool_call", lambda self, part: plain(self, part) | {"id": "same"})
    shop = Shop()
    chat = shop.chat(nested=True)
    card = await card_of(chat)
    assert (card.name, card.arguments, list(card.schema["properties"])) == ("pay", {"amount": 30}, ["amount"])
    with scripted("The till has paid.", "Paid.") as script:
        turn = await shop.chat(nested=True, store=chat.store).resolve(card.id, True, edits)
    assert (shop.paid, turn.reply) == ([amount], "Paid.")
    assert await stored(chat) == (100 - amount, ["done"], "The till has paid.")
    assert script.requests[-1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == ASK_TILL.arguments


@pytest.mark.parametrize("answers", list(product([True, False], repeat=3)))
@pytest.mark.parametrize("shape", ["one agent", "one agent, two deep", "three agents", "an agent and the root"])
async def test_each_of_several_inner_calls_runs_at_its_own_yes(shape, answers):
    shop, pays = Shop(), [call("pay", amount=amount) for amount in (1, 2, 4)]
    root = shop.chat(nested=True).agent
    root.tools.append(shop.till.tools[0])
    if "deep" in shape:
        root = Agent(name="Top", tools=[root.as_tool("till", "Ask.")])
    asked = {
        "one agent": [ASK_TILL, pays],
        "one agent, two deep": [ASK_TILL, ASK_TILL, pays],
        "three agents": [[ASK_TILL] * 3, *pays],
        "an agent and the root": [[ASK_TILL, pays[0]], pays[1:]],
    }
    chat, confirmed = AgentConversation(root, Account), []
    with scripted(*asked[shape], then="Done."):
        turn = await chat.send("Pay all")
        for answer in answers:
            confirmed += [turn.pending.arguments["amount"]] * answer
            turn = await chat.resolve(turn.pending.id, answer)
            assert (shop.paid, turn.notes) == (confirmed, ())
    assert (turn.pending, turn.reply, len(set(confirmed))) == (None, "Done.", sum(answers))
    assert (await stored(chat))[:2] == (100 - sum(confirmed), ["done" if each else "cancelled" for each in answers])


async def test_a_call_with_no_id_gets_no_card_and_never_runs(monkeypatch):
    plain = Script._tool_call
    monkeypatch.setattr(Script, "_tool_call", lambda self, part: plain(self, part) | {"id": ""})
    shop = Shop()
    with pytest.raises(Exception, match="call ID"):
        await card_of(shop.chat(nested=True))
    assert shop.paid == []


async def test_a_supplied_context_is_not_stored_with_an_inner_run():
    shop = Shop()
    chat = AgentConversation(shop.chat(nested=True).agent, context={"key": "not-for-the-row"})
    await card_of(chat)
    assert "not-for-the-row" not in (await chat.state()).dumps()


async def test_the_history_keeps_what_an_inner_agent_did_when_its_next_card_lapses():
    shop = Shop()
    chat = shop.chat(nested=True)
    card = await card_of(chat)
    with scripted(call("pay", amount=5), "Fine."):
        assert (await chat.resolve(card.id, True)).pending.arguments == {"amount": 5}
        await chat.send("Never mind")
    balance, outcomes, result = await stored(chat)
    assert (shop.paid, balance, outcomes) == ([30], 70, ["done", "lapsed"]) and "Receipt 1." in result


@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize("fails", ["the tool", "the model"])
async def test_an_inner_agent_that_fails_brings_no_second_card_for_the_same_call(depth, fails, caplog):
    shop = Shop(failure_error_function=None)
    shop.fault, root = OSError() if fails == "the tool" else None, shop.till
    for level in range(depth):
        root = Agent(name=f"Front {level}", tools=[root.as_tool("till", "Ask the till.")])
    chat = AgentConversation(root, Account)
    with scripted(*[ASK_TILL] * depth, PAY, DOWN, then=DOWN if depth > 1 else "Paid."):
        card = (await chat.send("Pay")).pending
        with pytest.raises(ReplyLost):
            await chat.resolve(card.id, True)
    assert (await stored(chat))[:2] == (70, ["failed" if shop.fault else "done"])
    assert (await chat.state()).pending is None and "RunState" not in caplog.text


@pytest.mark.parametrize(("nested", "config"), [(False, None), (True, None), (True, RunConfig(tracing_disabled=True))])
async def test_a_model_that_fails_afterwards_loses_neither_the_result_nor_the_variables(nested, config):
    chat = Shop().chat(nested, config)
    card = await card_of(chat)
    with scripted(then=DOWN), pytest.raises(ReplyLost, match="pay was carried out .amount: 30.") as lost:
        await chat.resolve(card.id, True)
    balance, outcomes, result = await stored(chat)
    assert (balance, outcomes, lost.value.__cause__) == (70, ["done"], DOWN) and "Receipt 1." in result


@anywhere
async def test_stop_while_the_model_is_writing_keeps_the_variables(nested):
    shop, asked = Shop(), asyncio.Event()
    chat = shop.chat(nested)
    card = await card_of(chat)

    async def hang(context, agent):
        asked.set()
        await asyncio.Event().wait()

    chat.agent.instructions = lambda context, agent: hang(context, agent) if shop.paid else ""
    with scripted("The till has paid."):
        task = asyncio.create_task(chat.resolve(card.id, True))
        await asked.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    assert (await stored(chat))[:2] == (70, ["done"])


@anywhere
async def test_stop_lets_a_slow_call_finish_and_lays_its_changes_over_later_turns(nested, monkeypatch):
    monkeypatch.setattr(answers, "STOPPING_SECONDS", 0)
    shop = Shop()
    chat, tip = shop.chat(nested), function_tool(lambda: shop.paid.append(1), name_override="tip")
    chat.agent.tools += [tip, shop.till.tools[0]] if nested else [tip]
    card = await card_of(chat)
    shop.gate.clear()
    with scripted() as script:
        task = asyncio.create_task(chat.resolve(card.id, True))
        await shop.reached.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (await stored(chat))[:2] == (100, ["started"])
        with scripted(call("tip")), pytest.raises(ConversationError, match="still running"):
            await chat.send("Tip")
        with scripted(PAY):
            second = (await chat.send("Pay")).pending
        with pytest.raises(ConversationError, match="still running"):
            await chat.resolve(second.id, True)
        shop.gate.set()
        await background.finish()
    assert script.requests == [] and (await stored(chat))[:2] == (70, ["done"]) and "Receipt 1." in str(chat.history)
    with scripted(then="Paid."):
        await chat.resolve(second.id, True)
    assert (shop.paid, (await stored(chat))[:2]) == ([30, 30], (40, ["done", "done"]))
    assert "get_all_tools" not in vars(shop.till)


async def test_a_call_that_ends_after_a_reset_leaves_the_new_conversation_alone():
    shop = Shop()
    chat = shop.chat()
    card = await card_of(chat)
    shop.gate.clear()
    with scripted(then="Paid."):
        task = asyncio.create_task(chat.resolve(card.id, True))
        await shop.reached.wait()
        await chat.reset()
        shop.gate.set()
        with pytest.raises(ReplyLost, match="was carried out"):
            await task
    assert ((await chat.state()).variables["balance"], chat.history) == (100, [])


@anywhere
@pytest.mark.parametrize("has_callbacks", [False, True])
@pytest.mark.parametrize("tracing_disabled", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"failure_error_function": None}, {"failure_error_function": lambda context, error: "No funds."}]
)
async def test_a_call_that_raises_is_stored_and_logged_as_failed(
    nested, has_callbacks, tracing_disabled, options, caplog
):
    shop = Shop(**options)
    shop.fault = OSError("The bank is shut.")
    if has_callbacks:
        attach(shop.till, after_tool=lambda context, call, result: None)
    chat = shop.chat(nested, run_config=RunConfig(tracing_disabled=tracing_disabled))
    card = await card_of(chat)
    with scripted(then=DOWN), pytest.raises(ReplyLost, match="it failed") as lost:
        await chat.resolve(card.id, True)
    assert "carried out" not in str(lost.value) and "no need" not in str(lost.value)
    assert (await stored(chat))[:2] == (70, ["failed"]) and "The bank is shut." in caplog.text


async def test_a_failure_is_noted_even_if_the_model_says_that_all_is_well():
    shop = Shop()
    shop.fault, chat = OSError(), shop.chat()
    card = await card_of(chat)
    with scripted("Paid!"):
        turn = await chat.resolve(card.id, True)
    assert "it failed" in turn.notes[0] and (await stored(chat))[1] == ["failed"]


async def test_a_call_that_times_out_may_have_run():
    shop = Shop(timeout=0.01)
    shop.gate.clear()
    card = await card_of(chat := shop.chat())
    with scripted("Hm."):
        assert "may have run" in (await chat.resolve(card.id, True)).notes[0]


def refuse(data):
    return ToolGuardrailFunctionOutput.reject_content("Not allowed.")


def triple(context, call):
    call.arguments["amount"] *= 3


@pytest.mark.parametrize("reply", ["Paid!", DOWN])
@pytest.mark.parametrize("how", ["a guardrail", "a callback", "a callback that edits"])
async def test_a_call_that_is_refused_after_the_yes_is_not_said_to_have_run(how, reply):
    shop = Shop(tool_input_guardrails=[tool_input_guardrail(refuse)] if how == "a guardrail" else [])
    attach(shop.till, before_tool=triple if "edits" in how else lambda context, call: "Not allowed.")
    card = await card_of(chat := shop.chat())
    with scripted(reply):
        (ending,) = await asyncio.gather(chat.resolve(card.id, True), return_exceptions=True)
    assert (shop.paid, (await stored(chat))[:2]) == ([], (100, ["blocked"])) and "did not run" in str(ending)


async def test_a_result_that_a_guardrail_replaced_is_not_stored():
    chat = Shop(tool_output_guardrails=[tool_output_guardrail(refuse)]).chat()
    card = await card_of(chat)
    with scripted(DOWN), pytest.raises(ReplyLost):
        await chat.resolve(card.id, True)
    assert await stored(chat) == (70, ["done"], "Not allowed.")


async def test_a_refused_reply_keeps_the_variables():
    shop = Shop()
    shop.till.output_guardrails = [output_guardrail(lambda context, agent, reply: GuardrailFunctionOutput(None, True))]
    card = await card_of(chat := shop.chat())
    with scripted("Paid."):
        turn = await chat.resolve(card.id, True)
    assert (turn.refused, turn.variables["balance"], await stored(chat)) == (True, 70, (70, ["done"], "Receipt 1."))


@anywhere
async def test_cancel_works_while_the_model_is_down(nested):
    shop = Shop()
    card = await card_of(chat := shop.chat(nested))
    with scripted(then=DOWN):
        turn = await chat.resolve(card.id, False)
        with pytest.raises(ConversationError, match="no longer waiting. pay was cancelled"):
            await chat.resolve(card.id, True)
    assert (turn.pending, shop.paid, await stored(chat)) == (None, [], (100, ["cancelled"], NOT_RUN))
    assert turn.notes[0] == "pay was cancelled (amount: 30), so it did not run."


async def test_a_card_whose_agent_has_left_can_be_cancelled():
    card = await card_of(chat := Shop().chat())
    changed = AgentConversation(Agent(name="Other"), Account, chat.store)
    with pytest.raises(ConversationError, match="no longer in the team"):
        await changed.resolve(card.id, True)
    await changed.resolve(card.id, False)
    assert (await stored(chat))[1] == ["cancelled"]


@pytest.mark.parametrize("intent", [None, "pay", "unclear"])
async def test_a_new_message_leaves_a_line_that_the_call_was_not_carried_out(intent):
    shop = Shop()
    chat = RoutedConversation(Router({"pay": "pays"}), lambda *_: shop.till) if intent else shop.chat()
    routes = [[f'{{"intent": "{name}"}}'] if intent else [] for name in ("pay", intent)]
    with scripted(*routes[0], PAY, *routes[1], "Paid!"):
        await chat.send("Pay")
        turn = await chat.send("yes")
    line, message, _ = (await chat.state()).transcript[1:]
    assert turn.notes == (line["note"],) and line["note"].startswith("pay was not carried out (amount: 30)")
    assert (message["text"], message.get("intent"), shop.paid) == ("yes", intent, [])


async def test_a_shell_calls_card_shows_its_commands():
    ran = []
    shell = ShellTool(executor=lambda request: ran.append(request.data.action.commands) or "Done.", needs_approval=True)
    asked = ResponseFunctionShellToolCall(
        id="1", call_id="1", type="shell_call", status="completed", action={"commands": ["date"]}
    )
    chat = AgentConversation(
        Agent(name="A", tools=[shell], model=ScriptedModel([[asked], [assistant_message("Ran.")]]))
    )
    with scripted():
        card = (await chat.send("What day is it?")).pending
        with pytest.raises(ConversationError, match="cannot be edited"):
            await chat.resolve(card.id, True, {"commands": ["uptime"]})
        turn = await chat.resolve(card.id, True)
    assert (card.arguments["commands"], ran, turn.notes) == (["date"], [["date"]], ())


async def test_an_agent_that_needs_a_yes_and_then_asks_for_another_is_not_said_to_have_finished():
    shop = Shop()
    chat = AgentConversation(
        Agent(name="Front", tools=[shop.till.as_tool("till", "Ask.", needs_approval=True)]), Account
    )
    with scripted(ASK_TILL, PAY, then="Paid."):
        turn = await chat.resolve((await chat.send("Pay")).pending.id, True)
        assert (turn.pending.name, (await stored(chat))[:2]) == ("pay", (100, ["paused"]))
        await chat.resolve(turn.pending.id, True)
    assert await stored(chat) == (70, ["paused", "done"], "Paid.")


async def test_a_routed_workers_colleague_can_have_its_card_confirmed():
    shop = Shop()
    worker = Agent(name="Worker", handoffs=[shop.till])
    chat = RoutedConversation(Router({"pay": "pays"}), lambda *_: worker, context=Account())
    with scripted('{"intent": "pay"}', call("transfer_to_till"), PAY, "Paid."):
        await chat.resolve((await chat.send("Pay")).pending.id, True)
    assert shop.paid == [30]


async def test_one_variable_of_the_wrong_type_does_not_cost_the_others_and_a_tool_can_open_a_span():
    @function_tool(needs_approval=True)
    def pay(wrapper: RunContextWrapper[Account], amount: int) -> str:
        with custom_span("bank", parent=get_current_span()):
            wrapper.context.balance, wrapper.context.name = 70, 5
        return "Receipt."

    card = await card_of(chat := AgentConversation(Agent(name="Till", tools=[pay]), Account))
    with scripted("Paid."), pytest.raises(ReplyLost, match="was carried out"):
        await chat.resolve(card.id, True)
    assert await stored(chat) == (70, ["done"], "Receipt.")
