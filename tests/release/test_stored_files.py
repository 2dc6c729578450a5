"""What users stored with the first release opens whole. The replies here are scripted."""

import json
from datetime import date
from pathlib import Path

import httpx2
import pytest
from agents import Agent, function_tool

from course_kit import asgi
from course_kit.learning import workspace
from course_lib.apps import ledger
from course_lib.courses.current import standard_course
from course_lib.evals import evaluate, load_cases
from course_lib.exercises import progress_file
from course_lib.patterns import SqlStore
from course_lib.patterns.conversation import AgentConversation
from course_wire.connection.script_block import scripted

pytestmark = pytest.mark.anyio


@pytest.fixture
def book(first_release):
    book = ledger.Ledger(first_release / "ledger.db", date(2026, 3, 18))
    yield book
    book.close()


@pytest.fixture
def url(first_release):
    return f"sqlite:///{first_release / 'conversations.db'}"


def test_the_ledger(book):
    assert book.expenses() == [
        {"date": "2026-03-17", "item": "ラーメン", "category": "food", "amount": 950},
        {"date": "2026-03-01", "item": "Rent", "category": "home", "amount": 78000},
    ]
    assert book.income() == [{"date": "2026-03-01", "source": "Salary", "amount": 250000}]
    assert (book.budgets(), book.shops()) == ({"food": 40000}, {"Pan Pan": "food"})
    assert book.subscriptions() == {"Film club": 1490}


@pytest.mark.parametrize(("edits", "amount"), [(None, 480), ({"amount": 520}, 520)])
async def test_the_ledgers_card_can_still_be_confirmed(book, url, edits, amount):
    conversation = ledger.conversation(book, SqlStore(url), "ledger")
    pending = (await conversation.state()).pending
    with scripted():
        await conversation.resolve(pending.id, True, edits)
    assert book.expenses()[0] == {"date": "2026-03-17", "item": "Coffee", "category": "food", "amount": amount}


@pytest.mark.parametrize("approve", [True, False])
async def test_an_agents_card_can_still_be_answered(url, approve):
    refunded = []

    @function_tool(needs_approval=True)
    def refund(order: int) -> str:
        refunded.append(order)
        return "Refunded."

    conversation = AgentConversation(Agent(name="Shop", tools=[refund]), store=SqlStore(url), id="shop")
    with scripted("Done.") as script:
        turn = await conversation.resolve((await conversation.state()).pending.id, approve)
    assert (turn.reply, refunded) == ("Done.", [7] if approve else [])
    assert [each.get("content") for each in script.requests[0]["messages"][:3]] == [
        "Hello",
        "Hello, Zoë.",
        "Refund order 7",
    ]


async def test_the_service_carries_on_a_stored_conversation(first_release, monkeypatch):
    monkeypatch.chdir(first_release)
    web = httpx2.AsyncClient(transport=httpx2.ASGITransport(asgi.weather()), base_url="http://localhost")
    path = f"/conversations/{'0123456789abcdef' * 2}"
    stored = (await web.get(path)).json()
    assert (stored["variables"], len(stored["transcript"])) == ({"username": "Frank"}, 4)
    with scripted("You are Frank.") as script:
        turn = (await web.post(f"{path}/messages", json={"text": "Who am I?"})).json()
    assert turn["reply"] == "You are Frank." and stored["transcript"][0]["text"] in str(script.requests[0]["messages"])


async def test_a_file_of_cases():
    path = Path(__file__).with_name("cases-1") / "cases.json"
    cases, stored = load_cases(path), json.loads(path.read_bytes())["cases"]
    assert [(case.text, case.expect, [*case.before], [*case.tags]) for case in cases] == [
        (row["text"], row["expect"], row.get("before", []), row["tags"]) for row in stored
    ]
    with scripted(then="Good morning."):
        outcomes = await evaluate(lambda: AgentConversation(Agent(name="Root")), cases)
    assert [each.marks.keys() for each in outcomes] == [row["expect"].keys() for row in stored]
    assert outcomes[0].right and not outcomes[1].right


def test_the_progress_file(first_release, monkeypatch):
    monkeypatch.delenv("COURSE_PROGRESS")
    folder = first_release / "my-course"
    stored = json.loads((folder / ".course-progress.json").read_bytes())["exercises"]
    assert set(stored.values()) == {"passed", "tried"}
    assert progress_file.load(folder) == progress_file.Progress(stored)


def test_the_learners_folder_is_recognised_and_left_as_it_is(first_release, monkeypatch):
    folder = first_release / "my-course"
    before = {path: path.read_bytes() for path in folder.glob("*.ipynb")}
    monkeypatch.chdir(folder)
    assert workspace.default_folder() == folder.resolve()
    assert len(workspace.copy_lessons(standard_course(), workspace.default_folder()).kept) == 16
    assert {path: path.read_bytes() for path in before} == before
    assert not list(folder.glob("*.damaged"))
