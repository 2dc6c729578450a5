import asyncio
from dataclasses import dataclass, field

import pytest
from agents import Agent, RunContextWrapper, Runner, function_tool

from course_lib.patterns.callbacks.chain import attach
from course_lib.patterns.conversation import AgentConversation
from course_lib.patterns.ending import end_session, stop_when_ended
from course_lib.patterns.protocol import ConversationBusy, ConversationEnded, ConversationError
from course_lib.patterns.storage.memory_store import MemoryStore
from course_lib.patterns.storage.state import StoreError
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import Script, call
from course_wire.window import RESERVE, WINDOW, estimate_tokens

pytestmark = pytest.mark.anyio
either_way = pytest.mark.parametrize("on_text", [None, lambda piece: None], ids=["whole", "streamed"])


@dataclass
class Variables:
    notes: list[str] = field(default_factory=list)


@function_tool
def note(context: RunContextWrapper[Variables], text: str) -> dict:
    context.context.notes.append(text)
    return {"count": len(context.context.notes)}


def team():
    clerk = Agent(name="Clerk", tools=[note, end_session], tool_use_behavior=stop_when_ended)
    return Agent(name="Root", tools=[note], handoffs=[clerk])


def gated():
    """An agent that waits, before each request, until its gate is opened."""
    arrived, gate = asyncio.Event(), asyncio.Event()

    async def instructions(context, agent):
        arrived.set()
        await gate.wait()
        return "Be brief."

    return Agent(name="Root", instructions=instructions), arrived, gate


@either_way
async def test_a_plain_agent_sends_what_the_runner_would(on_text):
    agent = Agent(name="A", instructions="Be brief.")
    conversation = AgentConversation(agent)
    with scripted(then="Hi there") as script:
        first = await Runner.run(agent, "one")
        await Runner.run(agent, [*first.to_input_list(), {"role": "user", "content": "two"}])
        await conversation.send("one", on_text)
        await conversation.send("two", on_text)
    assert bool(script.requests[3].pop("stream", None)) == bool(on_text)
    script.requests[3].pop("stream_options", None)
    assert script.requests[3] == {key: value for key, value in script.requests[1].items() if key != "stream"}


async def test_a_turn_tells_all_that_happened_and_another_object_carries_on():
    store, pieces = MemoryStore(), []
    with scripted(call("transfer_to_clerk"), ["One moment.", call("note", text="a")], "Noted.", "Yes.") as script:
        turn = await AgentConversation(team(), Variables, store).send("Note a", pieces.append)
        later = await AgentConversation(team(), Variables, store).send("Done?")
    assert turn.reply == "".join(pieces) == "One moment.\n\nNoted."
    assert [(c.name, c.arguments) for c in turn.calls] == [("transfer_to_clerk", {}), ("note", {"text": "a"})]
    assert [(s.kind, s.agent, s.name, s.result) for s in turn.steps] == [
        ("handoff", "Root", "Clerk", None),
        ("message", "Clerk", "", "One moment."),
        ("tool", "Clerk", "note", {"count": 1}),
        ("message", "Clerk", "", "Noted."),
    ]
    assert (later.agent, later.variables, later.calls) == ("Clerk", {"notes": ["a"]}, ())
    assert script.requests[-1]["messages"][0]["content"] == "Note a"
    assert [line["text"] for line in (await store.load("default")).transcript] == [
        "Note a",
        turn.reply,
        "Done?",
        "Yes.",
    ]


@either_way
async def test_callback_steps_come_in_their_places(on_text):
    agent = attach(
        team(),
        after_tool=lambda context, call, result: "hidden",
        after_agent=lambda context, answer: "Changed.",
    )
    with scripted(["Wait.", call("note", text="a")], "Noted."):
        turn = await AgentConversation(agent, Variables).send("Note a", on_text)
    assert [step.kind for step in turn.steps] == ["message", "callback", "tool", "callback", "message"]


@either_way
async def test_a_failed_turn_changes_nothing(on_text):
    conversation = AgentConversation(team(), Variables)
    with scripted(call("note", text="a"), "Ok", call("transfer_to_clerk"), call("note", text="b"), KeyError("down")):
        await conversation.send("one")
        before = await conversation.state()
        with pytest.raises(KeyError):
            await conversation.send("two", on_text)
    assert await conversation.state() == before


@either_way
async def test_a_cancelled_turn_changes_nothing(on_text):
    agent, arrived, _ = gated()
    conversation = AgentConversation(agent)
    with scripted():
        task = asyncio.create_task(conversation.send("one", on_text))
        await arrived.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    assert await conversation.store.load("default") is None


@pytest.mark.parametrize("reset", [False, True])
async def test_a_turn_that_was_overtaken_is_not_kept(reset):
    agent, arrived, gate = gated()
    slow = AgentConversation(agent)
    quick = AgentConversation(Agent(name="Root"), store=slow.store)
    with scripted(then="Hi"):
        task = asyncio.create_task(slow.send("slow"))
        await arrived.wait()
        await (quick.reset() if reset else quick.send("quick"))
        gate.set()
        with pytest.raises(ConversationBusy):
            await task
    assert [line["text"] for line in (await slow.state()).transcript] == ([] if reset else ["quick", "Hi"])


async def test_an_ended_conversation_refuses_until_it_is_reset():
    conversation = AgentConversation(team(), Variables)
    with scripted(call("transfer_to_clerk"), ["Bye.", call("end_session")], "Hello."):
        turn = await conversation.send("Bye")
        assert (turn.ended, turn.reply) == (True, "Bye.")
        with pytest.raises(ConversationEnded):
            await conversation.send("Wait")
        await conversation.reset()
        assert (await conversation.send("Hi")).agent == "Root"


async def test_a_refused_end_session_does_not_end():
    agent = Agent(name="A", tools=[end_session], tool_use_behavior=stop_when_ended)
    attach(agent, before_tool=lambda context, call: "Ask first.")
    with scripted(call("end_session"), "Anything else?"):
        turn = await AgentConversation(agent).send("Bye")
    assert (turn.ended, turn.reply) == (False, "Anything else?")


async def test_a_run_that_stops_at_a_tool_replies_with_its_words():
    tool = function_tool(lambda: "It is noon.", name_override="clock")
    with scripted(call("clock")):
        turn = await AgentConversation(Agent(name="A", tools=[tool], tool_use_behavior="stop_on_first_tool")).send("?")
    assert turn.reply == "It is noon."


@pytest.mark.parametrize("words", ["some plain words ", "今月いくら使った"])
async def test_a_long_conversation_is_trimmed_when_sent_and_kept_whole(words):
    conversation = AgentConversation(team(), Variables)
    with scripted(*[call("note", text="a"), "Noted."] * 12) as script:
        for number in range(12):
            await conversation.send(f"{number} {words * (500 // estimate_tokens(words))}")
    for request in script.requests:
        assert request["messages"][0]["role"] == "user"
        assert sum(estimate_tokens(message["content"] or "") for message in request["messages"]) < WINDOW - RESERVE
    asked = [m["content"].split()[0] for m in script.requests[-1]["messages"] if m["role"] == "user"]
    assert asked[-3:] == ["9", "10", "11"]
    assert len((await conversation.state()).history) == 12 * 4


@either_way
async def test_a_providers_own_fields_on_a_call_are_sent_back(on_text, monkeypatch):
    extra = {"extra_content": {"google": {"thought_signature": "abc"}}}
    plain = Script._tool_call
    monkeypatch.setattr(Script, "_tool_call", lambda self, part: plain(self, part) | extra)
    conversation = AgentConversation(Agent(name="A", tools=[note], model="gemini-x"), Variables)
    with scripted(call("note", text="a"), then="Ok") as script:
        await conversation.send("one", on_text)
        await conversation.send("two", on_text)
    assert script.requests[-1]["messages"][1]["tool_calls"][0]["extra_content"] == extra["extra_content"]


async def test_bad_input_is_refused_and_spoils_nothing():
    @function_tool
    def spoil(context: RunContextWrapper[Variables]) -> str:
        context.context.notes = 3
        return "Done"

    conversation = AgentConversation(Agent(name="A", tools=[spoil]), Variables)
    with scripted(call("spoil"), then="Ok"):
        with pytest.raises(ConversationError, match="no text"):
            await conversation.send("  ")
        with pytest.raises(StoreError, match="declared type: notes"):
            await conversation.send("one")
        assert (await conversation.send("two")).variables == {"notes": []}
    with pytest.raises(TypeError, match="variables=Variables"):
        AgentConversation(team(), Variables())
