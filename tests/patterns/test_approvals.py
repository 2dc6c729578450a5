import asyncio

import pytest
from agents import Agent, function_tool

from course_lib.patterns.approvals import answers
from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.protocol import ConversationError
from course_lib.patterns.runs.card_outcomes import NOT_RUN
from course_lib.patterns.runs.options import Options
from course_lib.patterns.runs.turn import run_turn
from course_lib.patterns.storage.sql_store import SqlStore
from course_lib.patterns.storage.state import State
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call

pytestmark = pytest.mark.anyio
PAY = call("pay", amount=5)


@pytest.fixture
def paid():
    return []


@pytest.fixture
def worker(paid, tmp_path):
    """Each call gives new agents and a new connection to one database, as another process would have."""

    @function_tool(needs_approval=True)
    async def pay(amount: int) -> dict:
        paid.append(amount)
        return {"paid": amount}

    def worker():
        root = Agent(name="Root", handoffs=[Agent(name="Till", tools=[pay])], tools=[pay])
        return AgentConversation(root, store=SqlStore(f"sqlite+aiosqlite:///{tmp_path / 'chats.db'}"))

    return worker


def results(request):
    """The tool results of a request, having checked that each call has exactly one."""
    messages = request["messages"]
    ids = [made["id"] for message in messages for made in message.get("tool_calls") or []]
    assert sorted(ids) == sorted(message["tool_call_id"] for message in messages if message["role"] == "tool")
    return [message["content"] for message in messages if message["role"] == "tool"]


@pytest.mark.parametrize("on_text", [None, lambda piece: None])
@pytest.mark.parametrize(("edits", "amount"), [(None, 5), ({"amount": 7}, 7)])
async def test_only_a_yes_runs_the_tool(worker, paid, edits, amount, on_text):
    with scripted(call("transfer_to_till"), ["Shall I?", PAY], "Paid.", "Bye.") as script:
        asked = await worker().send("Pay", on_text)
        assert (asked.pending.arguments, asked.calls[-1].name, paid) == ({"amount": 5}, "pay", [])
        assert (await worker().state()).pending == asked.pending
        done = await worker().resolve(asked.pending.id, True, edits)
        await worker().send("Thanks")
    assert (paid, done.reply, done.agent, done.pending) == ([amount], "Paid.", "Till", None)
    assert (done.steps[0].arguments, done.steps[0].result) == ({"amount": amount}, {"paid": amount})
    for request in script.requests[2:]:
        assert results(request)[1:] == [str({"paid": amount})]
        assert request["messages"][3]["tool_calls"][0]["function"]["arguments"] == f'{{"amount": {amount}}}'


async def test_a_double_click_through_several_workers_pays_once(worker, paid):
    with scripted(PAY, then="Paid."):
        id = (await worker().send("Pay")).pending.id
        outcomes = await asyncio.gather(*(worker().resolve(id, True) for _ in range(4)), return_exceptions=True)
    assert paid == [5]
    assert sum(isinstance(outcome, ConversationError) for outcome in outcomes) == 3


@pytest.mark.parametrize("how", ["no", "new message"])
async def test_a_cancelled_call_never_runs_and_leaves_a_valid_history(worker, paid, how):
    with scripted(PAY, then="Fine.") as script:
        id = (await worker().send("Pay")).pending.id
        await (worker().resolve(id, False) if how == "no" else worker().send("Yes, I confirm"))
        with pytest.raises(ConversationError, match="no longer waiting"):
            await worker().resolve(id, True)
        await worker().send("And now?")
    assert (paid, results(script.requests[-1])) == ([], [NOT_RUN])


async def test_a_card_from_before_a_reset_is_stale(worker, paid):
    with scripted(PAY):
        old = (await worker().send("Pay")).pending
    await worker().reset()
    with scripted(PAY):
        await worker().send("Pay")
        with pytest.raises(ConversationError, match="no longer waiting"):
            await worker().resolve(old.id, True)
    assert paid == []


@pytest.mark.parametrize(("approve", "edits"), [(True, {"amount": "lots"}), (True, {"sum": 1}), ("no", None)])
async def test_a_wrong_answer_leaves_the_request_waiting(worker, paid, approve, edits):
    with scripted(PAY):
        pending = (await worker().send("Pay")).pending
        with pytest.raises(ConversationError, match="amount|True or False"):
            await worker().resolve(pending.id, approve, edits)
    assert (paid, (await worker().state()).pending) == ([], pending)


async def test_two_calls_are_asked_about_in_turn(worker, paid):
    with scripted([PAY, call("pay", amount=6), call("pay", amount=8)], then="Done.") as script:
        first = await worker().send("Pay all")
        second = await worker().resolve(first.pending.id, True)
        third = await worker().resolve(second.pending.id, False)
        last = await worker().resolve(third.pending.id, True, {"amount": 9})
        await worker().send("Thanks")
    assert (paid, last.reply, [step.result for step in second.steps]) == ([5, 9], "Done.", [{"paid": 5}])
    assert sorted(results(script.requests[-1])) == [NOT_RUN, "{'paid': 5}", "{'paid': 9}"]


async def test_a_model_that_fails_after_the_tool_does_not_make_it_run_again(worker, paid):
    with scripted(PAY, KeyError("down"), "Yes.") as script:
        id = (await worker().send("Pay")).pending.id
        with pytest.raises(ConversationError, match="pay was carried out"):
            await worker().resolve(id, True)
        with pytest.raises(ConversationError, match="no longer waiting"):
            await worker().resolve(id, True)
        await worker().send("Did it work?")
    assert (paid, results(script.requests[-1])) == ([5], ["{'paid': 5}"])


async def test_a_fresh_worker_with_no_history_can_be_resumed(worker, paid):
    store, till = worker().store, worker().agent.handoffs[0]
    earlier = State(history=[{"role": "user", "content": "Hello"}])
    with scripted(PAY, "Paid.") as script:
        state, turn = await run_turn(earlier, till, "The same again", Options(), standalone="Pay 5")
        await store.save("x", state)
        state, turn = await answers.resolve(store, "x", [till], Options(), turn.pending.id, True)
    assert [[m["content"] for m in r["messages"] if m["role"] == "user"] for r in script.requests] == [["Pay 5"]] * 2
    assert (paid, len(state.history), state.history[1]["content"]) == ([5], 5, "The same again")


async def test_a_card_with_an_argument_that_the_tool_would_drop_can_only_be_cancelled(worker, paid):
    with scripted(call("pay", amount=5, currency="USD"), "Not paid."):
        turn = await worker().send("Pay 5 dollars")
        assert turn.notes == ("The model gave an argument that is not used: pay has no 'currency'.",)
        with pytest.raises(ConversationError, match="pay has no 'currency'"):
            await worker().resolve(turn.pending.id, True)
        assert (await worker().resolve(turn.pending.id, False)).reply == "Not paid."
    assert paid == []
