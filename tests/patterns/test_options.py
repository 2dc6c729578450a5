"""A conversation's unstored context, its deletion, and what it passes to and from the SDK."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from agents import Agent, MaxTurnsExceeded, RunConfig, RunContextWrapper, RunErrorHandlerResult, Usage, function_tool
from agents.run_config import ModelInputData
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from pydantic import BaseModel, ConfigDict

from course_lib.patterns import AgentConversation, MemoryStore, RoutedConversation, Router, TeamError, Template
from course_lib.patterns.storage.state import State
from course_lib.testing import call, scripted

pytestmark = pytest.mark.anyio
either_way = pytest.mark.parametrize("on_text", [None, lambda piece: None], ids=["whole", "streamed"])


@dataclass
class Desk:
    member: str
    db: sqlite3.Connection
    loans: list[str] = field(default_factory=list)
    book: str | None = None


class DeskModel(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    member: str
    db: sqlite3.Connection
    loans: list[str] = []
    book: str | None = None


@function_tool(needs_approval=True)
def borrow(wrapper: RunContextWrapper, book: str) -> str:
    wrapper.context.book = book
    wrapper.context.loans.append(wrapper.context.member)
    return str(wrapper.context.db.execute("SELECT 7").fetchone()[0])


@function_tool
def look() -> str:
    return "Nothing."


@pytest.mark.parametrize("variables", [Desk, DeskModel])
async def test_supplied_fields_reach_tools_across_a_pause_and_are_never_stored(variables):
    store, loans = MemoryStore(), []

    def opened(db):
        agent = Agent(name="Desk", instructions=Template("The book is {book}."), tools=[borrow])
        return AgentConversation(agent, variables, store, context={"member": "M-4711", "db": db, "loans": loans})

    with scripted(call("borrow", book="Emma"), "Done.") as script:
        with closing(sqlite3.connect(":memory:")) as db:
            asked = await opened(db).send("Lend me Emma")
        paused = (await store.load("default")).dumps()
        with closing(sqlite3.connect(":memory:", check_same_thread=False)) as db:
            done = await opened(db).resolve(asked.pending.id, True)
    assert (loans, done.steps[0].result, done.variables) == (["M-4711"], "7", {"book": "Emma"})
    assert "M-4711" not in str([paused, await store.load("default"), asked, done, script.requests])


@pytest.mark.parametrize("kind", [dict, SimpleNamespace])
async def test_a_context_alone_is_the_run_context_and_is_not_in_a_paused_run(kind):
    context, seen = kind(token="T-4711", name="Ada", db=object()), []

    @function_tool(needs_approval=True)
    def pay(wrapper: RunContextWrapper) -> str:
        seen.append(wrapper.context)
        return "Paid."

    chat = AgentConversation(Agent(name="Till", instructions=Template("Serve {name}."), tools=[pay]), context=context)
    with scripted(call("pay"), "Done.") as script:
        asked = await chat.send("Pay")
        assert "T-4711" not in (await chat.state()).dumps()
        done = await chat.resolve(asked.pending.id, True)
    assert seen[0] is context and done.variables == {}
    assert script.requests[0]["messages"][0]["content"] == "Serve Ada."


async def test_a_supplied_value_beats_and_removes_one_that_was_stored():
    store = MemoryStore()
    await store.save("default", State(variables={"member": "Eve", "book": "Emma"}))
    agent = Agent(name="Desk", instructions=Template("{member}, {book}"))
    chat = AgentConversation(agent, Desk, store, context={"member": "Ada", "db": None})
    assert "member" not in (await chat.state()).variables
    with scripted("Hello.") as script:
        await chat.send("Hi")
    assert script.requests[0]["messages"][0]["content"] == "Ada, Emma"
    assert (await store.load("default")).variables == {"loans": [], "book": "Emma"}


def test_a_context_that_does_not_fit_is_explained():
    for context in ({"membr": "Ada"}, Desk("Ada", None)):
        with pytest.raises(TypeError, match="fills some of their fields: member, db"):
            AgentConversation(Agent(name="Desk"), Desk, context=context)
    with pytest.raises(TypeError, match="Supply that field"):
        AgentConversation(Agent(name="Desk"), Desk)
    with pytest.raises(TeamError, match="Did you mean name"):
        AgentConversation(Agent(name="Desk", instructions=Template("{nam}")), context={"name": "Ada"})


@pytest.mark.parametrize("can_delete", [True, False])
async def test_deleting_leaves_nothing_of_one_conversation(can_delete):
    rows = MemoryStore()
    store = rows if can_delete else SimpleNamespace(load=rows.load, save=rows.save)
    ada, bob, nobody = (AgentConversation(Agent(name="A"), store=store, id=id) for id in ("ada", "bob", "nobody"))
    with scripted(then="Hello."):
        await ada.send("A secret")
        await bob.send("Hi")
    await ada.delete()
    await nobody.delete()
    assert await rows.load("ada") == (None if can_delete else State(revision=2))
    assert (ada.history, await rows.load("nobody"), len((await bob.state()).history)) == ([], None, 2)


@either_way
async def test_a_scripted_model_and_a_filter_pass_through_and_each_turn_counts_its_own_usage(on_text):
    @function_tool(needs_approval=True)
    def pay() -> str:
        return "Paid."

    async def firmly(data):
        return ModelInputData(data.model_data.input, "Be firm.")

    replies = {10: function_call("pay", {}, call_id="1"), 20: assistant_message("Done.")}
    model = ScriptedModel([ModelStep([item], usage=Usage(1, total_tokens=n)) for n, item in replies.items()])
    config = RunConfig(model=model, call_model_input_filter=firmly)
    chat = AgentConversation(Agent(name="Till", tools=[pay]), run_config=config)
    asked = await chat.send("Pay", on_text)
    done = await chat.resolve(asked.pending.id, True)
    assert [(turn.usage.requests, turn.usage.total_tokens) for turn in (asked, done)] == [(1, 10), (1, 20)]
    assert (done.output, model.last_call.system_instructions) == ("Done.", "Be firm.")
    assert config.call_model_input_filter is firmly


@either_way
@pytest.mark.parametrize("is_kept", [True, False])
async def test_max_turns_raises_or_its_handler_gives_the_reply(is_kept, on_text):
    agent = Agent(name="A", tools=[look])
    handlers = {"max_turns": lambda failure: RunErrorHandlerResult("I give up.", include_in_history=is_kept)}
    chat = AgentConversation(agent, max_turns=2, error_handlers=handlers)
    with scripted(*[call("look")] * 4):
        with pytest.raises(MaxTurnsExceeded):
            await AgentConversation(agent, max_turns=2).send("Look", on_text)
        turn = await chat.send("Look", on_text)
    assert (turn.reply, len(turn.calls), "I give up." in str(chat.history)) == ("I give up.", 2, is_kept)


@either_way
async def test_a_typed_output_stays_typed_even_from_an_error_handler(on_text):
    class Loan(BaseModel):
        days: int

    handlers = {"invalid_final_output": lambda failure: Loan(days=0)}
    chat = AgentConversation(Agent(name="A", output_type=Loan), error_handlers=handlers)
    with scripted('{"days": 14}', "Broken"):
        turns = [await chat.send("How long?", on_text) for _ in range(2)]
    assert [turn.output for turn in turns] == [Loan(days=14), Loan(days=0)]
    assert [Loan.model_validate_json(turn.reply) for turn in turns] == [Loan(days=14), Loan(days=0)]


async def test_a_routed_conversation_takes_a_context_and_a_scripted_model_and_can_be_deleted():
    model = ScriptedModel([[assistant_message('{"intent": "loans", "standalone": null}')], [assistant_message("Hi.")]])
    worker = Agent(name="Loans", instructions=Template("Serve {name}."))
    options = {"context": {"name": "Ada"}, "run_config": RunConfig(model=model)}
    chat = RoutedConversation(Router({"loans": "loans"}), lambda route, message: worker, **options)
    assert ((await chat.send("Hello")).reply, model.last_call.system_instructions) == ("Hi.", "Serve Ada.")
    await chat.delete()
    assert await chat.store.load(chat.id) is None
