"""A database in schema 1, with rows in format 1, as the release before schema 2 wrote it. The replies are scripted."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import asyncpg
import httpx2
import pytest
from agents import Agent, GuardrailFunctionOutput, function_tool, input_guardrail

from course_lib.apps.service import create_app
from course_lib.patterns import AgentConversation, ConversationError, SqlStore
from course_lib.testing import scripted

pytestmark = pytest.mark.anyio
STORED = Path(__file__).parent / "schema-1" / "conversations.db"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.server)])
async def store(request, tmp_path):
    url = f"sqlite:///{shutil.copy(STORED, tmp_path)}"
    if request.param == "postgres":
        with closing(sqlite3.connect(tmp_path / STORED.name)) as old:
            url = request.getfixturevalue("postgres_url")
            db = await asyncpg.connect(url.replace("+asyncpg", ""))
            await db.execute("\n".join(line for line in old.iterdump()))
            await db.close()
    store = SqlStore(url)
    yield store
    await store.close()


@pytest.fixture
def refunded():
    return []


@pytest.fixture
def refund(refunded):
    @function_tool(needs_approval=True)
    def refund(order: int) -> str:
        refunded.append(order)
        return "Refunded."

    return refund


async def test_a_users_conversations_are_listed_after_the_new_ones_and_show_only_declared_variables(store):
    @dataclass
    class Desk:
        topic: str = ""

    app = create_app(
        lambda store, id: AgentConversation(Agent(name="Shop"), Desk, store, id), store, user=lambda: "ada"
    )
    web = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost")
    new = (await web.post("/conversations")).json()["id"]
    first = (await web.get("/conversations?limit=2")).json()
    rest = (await web.get("/conversations", params={"cursor": first["next"]})).json()
    listed = [(each["id"], each["title"]) for each in first["conversations"] + rest["conversations"]]
    assert listed == [(new, ""), ("b" * 32, "Ada's second"), ("a" * 32, "Ada's first")]
    with scripted("Again."):
        await web.post(f"/conversations/{'a' * 32}/messages", json={"text": "More"})
    read = (await web.get(f"/conversations/{'a' * 32}")).json()
    assert [line["text"] for line in read["transcript"]] == ["Ada's first", "Hello.", "More", "Again."]
    assert read["variables"] == {"topic": "rain"}


async def test_the_card_of_an_agent_with_an_input_guardrail_can_be_confirmed(store, refund, refunded):
    anything = input_guardrail(lambda context, agent, items: GuardrailFunctionOutput(None, False))
    root = Agent(name="Shop", tools=[refund], input_guardrails=[anything])
    root.handoffs = [Agent(name="Loans", handoffs=[root])]
    conversation = AgentConversation(root, store=store, id="guarded")
    with scripted("Done."):
        turn = await conversation.resolve((await conversation.state()).pending.id, True)
    assert (turn.reply, turn.notes, refunded) == ("Done.", (), [7])


async def test_a_card_that_shows_another_call_than_the_one_that_waits_can_only_be_cancelled(store, refund, refunded):
    front = Agent(name="Front", tools=[Agent(name="Till", tools=[refund]).as_tool("till", "Ask the till.")])
    conversation = AgentConversation(front, store=store, id="nested")
    card = (await conversation.state()).pending
    with scripted(then="Fine."):
        with pytest.raises(ConversationError, match="does not show the call"):
            await conversation.resolve(card.id, True)
        await conversation.resolve(card.id, False)
    assert (card.name, refunded, (await conversation.state()).pending) == ("till", [], None)
