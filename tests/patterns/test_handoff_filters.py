"""A handoff's filter holds for as long as the agent that it led to has the conversation. The replies are scripted."""

import pytest
from agents import Agent, RunConfig, function_tool, handoff
from agents.extensions.handoff_filters import remove_all_tools

from course_lib.patterns import AgentConversation, ConversationError, MemoryStore
from course_lib.testing import call, scripted

pytestmark = pytest.mark.anyio
TO_OUTSIDER = call("transfer_to_outsider")


@function_tool
def look_up() -> str:
    return "PRIVATE"


@function_tool(needs_approval=True)
def order(count: int) -> str:
    return f"Ordered {count}."


@pytest.fixture(params=["handoff", "run_config"])
def chat(request):
    """Opens the same conversation anew, as a service does for each message."""
    store = MemoryStore()

    def chat():
        root, is_own = Agent(name="Root", tools=[look_up]), request.param == "handoff"
        outsider = Agent(name="Outsider", tools=[order], handoffs=[root, Agent(name="Colleague")])
        root.handoffs = [handoff(outsider, input_filter=remove_all_tools if is_own else None)]
        config = None if is_own else RunConfig(handoff_input_filter=remove_all_tools)
        return AgentConversation(root, store=store, run_config=config)

    return chat


@pytest.mark.parametrize("on_text", [None, lambda piece: None])
@pytest.mark.parametrize("same_turn", [False, True])
async def test_what_was_filtered_out_is_never_sent_later(chat, same_turn, on_text):
    with scripted(call("look_up"), *([] if same_turn else ["Found."]), TO_OUTSIDER, "One.") as first:
        for text in ["Look"] if same_turn else ["Look", "Hand over"]:
            await chat().send(text, on_text)
    with scripted("Two.", call("transfer_to_colleague"), "Three.", "Four.") as later:
        for text in ("second", "third", "fourth"):
            await chat().send(text, on_text)
    assert "PRIVATE" not in str([first.requests[-1], later.requests]) and "PRIVATE" in str(
        (await chat().state()).history
    )
    said = [message["content"] for message in later.requests[-1]["messages"] if message["role"] != "tool"]
    assert said[0] == "Look" and [text for text in said if text][-6:] == [
        "One.",
        "second",
        "Two.",
        "third",
        "Three.",
        "fourth",
    ]


@pytest.mark.parametrize("chat", ["handoff"], indirect=True)
@pytest.mark.parametrize("at_once", [False, True])
async def test_the_root_gets_the_whole_history_back(chat, at_once):
    with scripted(
        call("look_up"), TO_OUTSIDER, *([] if at_once else ["One."]), call("transfer_to_root"), then="Hi."
    ) as script:
        for text in ("a", "b", "c"):
            await chat().send(text)
    assert "PRIVATE" in str(script.requests[-1])


@pytest.mark.parametrize("ending", ["a reply", "a failure", "a lapse"])
async def test_the_filter_holds_across_a_card(chat, ending):
    with scripted(call("look_up"), TO_OUTSIDER, call("order", count=1)):
        card = (await chat().send("Order")).pending
    with scripted(KeyError() if ending == "a failure" else "Done.", then="Fine.") as script:
        if ending != "a lapse":
            try:
                await chat().resolve(card.id, True, {"count": 2})
            except ConversationError:
                assert ending == "a failure"
        await chat().send("And?")
    results = [message["content"] for message in script.requests[-1]["messages"] if message["role"] == "tool"]
    assert "PRIVATE" not in str(script.requests) and len(results) == 1
    assert "did not run" in results[0] if ending == "a lapse" else results[0] == "Ordered 2."


async def test_a_card_can_be_confirmed_after_a_call_that_was_filtered_out_beside_its_handoff(chat):
    with scripted([call("look_up"), TO_OUTSIDER], call("order", count=1), "Done.") as script:
        turn = await chat().resolve((await chat().send("Order")).pending.id, True)
    assert (turn.reply, turn.steps[0].result) == ("Done.", "Ordered 1.") and "PRIVATE" not in str(script.requests)
