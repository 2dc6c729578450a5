"""`course chat` and `course serve` with MODULE:NAME, the served ledger, and --xray. Replies are scripted."""

import json
import os
import sys
from pathlib import Path

import httpx2
import pytest
from typer.testing import CliRunner

from course_kit.cli import app
from course_kit.project.service import app as asgi
from course_kit.project.service import serve
from course_kit.project.service.served_ledger import LedgerConversation
from course_lib.apps import ledger
from course_lib.patterns import MemoryStore
from course_lib.testing import call, scripted
from course_wire.errors import CourseError

DESK = """
from dataclasses import dataclass
from agents import Agent, RunContextWrapper, function_tool
from fastapi import Header
from course_lib.patterns import AgentConversation

@dataclass
class Notes:
    topic: str = ""

@function_tool
def note(wrapper: RunContextWrapper[Notes], topic: str) -> str:
    wrapper.context.topic = topic
    return "Noted."

clerk = Agent(name="Clerk", instructions="Keep <b>notes</b>.", tools=[note])
ready, number = AgentConversation(clerk, Notes), 3

def build(): return clerk
def opens(store, id): return AgentConversation(clerk, Notes, store, id)
def for_user(store, id, user): return AgentConversation(Agent(name=user), store=store, id=id)
def forgetful(store, id): return AgentConversation(clerk)
def needy(database): ...
def empty(): ...
def broken(): return 1 / 0
async def slow(store, id): ...
def who(x_user: str = Header()): return x_user
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if "COURSE_SERVICE" not in k})
    monkeypatch.setattr(serve.uvicorn, "run", lambda *_, **__: None)
    files = {".env": "", "desk.py": DESK, "agents.py": "", "bad.py": "x = 1\nx.nothing", "typo.py": "def (:"}
    for name, text in (files | {"lacks.py": "import no_such_package", "quits.py": "raise SystemExit(2)"}).items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    yield tmp_path
    sys.modules.pop("desk", None)


def course(*arguments, typed=""):
    return CliRunner().invoke(app, arguments, input=typed, catch_exceptions=False)


def client_of(*service, **options):
    transport = httpx2.ASGITransport(asgi.build(asgi.Service(*service, **options)))
    return httpx2.AsyncClient(transport=transport, base_url="http://localhost", headers={"X-User": "ada"})


async def start(web):
    return f"/conversations/{(await web.post('/conversations')).json()['id']}"


@pytest.mark.parametrize("target", ["desk:clerk", "desk.py:build", "./desk.py:opens", "desk:ready"])
def test_chat_takes_an_agent_a_function_or_a_conversation(target):
    with scripted(call("note", topic="rain"), "Done."):
        said = course("chat", target, "--json", "--xray", typed="Note rain\n")
    assert json.loads(said.stdout)["variables"] == {"topic": "rain"}
    assert "Request 2 of 2" in said.stderr and "Keep <b>notes</b>." in said.stderr


@pytest.mark.parametrize("command", [["chat"], ["serve", "--port=0"]])
@pytest.mark.parametrize(
    ("target", "told"),
    [
        ("wether", "not one of assistant, weather, ledger"),
        ("desk.py", "desk:NAME"),
        ("dsk:clerk", "no dsk.py in .* desk.py"),
        ("desk:clerc", "Did you mean clerk"),
        ("desk:zzz", "are: clerk, build"),
        ("../desk.py:clerk", "from the current folder"),
        ("agents:clerk", "Rename yours"),
        ("bad:x", r'(?s)^Importing bad failed:\n  File "[^"]*bad.py", line 2.*AttributeError'),
        ("typo:x", "(?s)typo.py.*SyntaxError"),
        ("lacks:x", "(?s)no_such_package.*install it"),
        ("quits:x", "__main__"),
        ("desk:number", "of type int"),
        ("desk:needy", "needs an argument database"),
        ("desk:for_user", "needs an argument user"),
        ("desk:empty", "returned NoneType"),
        ("desk:broken", "(?s)in broken.*ZeroDivisionError"),
        ("desk:slow", "async"),
    ],
)
def test_a_mistake_is_explained_before_anything_starts(folder, command, target, told):
    with pytest.raises(CourseError, match=told):
        course(*command, target)
    assert not (folder / "conversations.db").exists()


@pytest.mark.parametrize(
    ("options", "told"),
    [
        (["desk:ready"], "function that opens"),
        (["desk:forgetful"], "store=store, id=id"),
        (["desk:clerk", "--user=ada"], "--user takes MODULE:NAME"),
        (["desk:clerk", "--user=desk:number"], "dependency"),
        (["desk:clerk", "--xray", "--workers=2"], "--workers 1"),
        (["desk:clerk", "--xray", "--user=desk:who", "--host=0.0.0.0"], "Leave out --xray"),
    ],
)
def test_serve_refuses_what_would_mix_visitors_up_or_show_too_much(options, told):
    with pytest.raises(CourseError, match=told):
        course("serve", "--port=0", *options)


def test_a_worker_builds_the_service_that_was_asked_for():
    course("serve", "desk:clerk", "--port=0", "--workers=2")
    assert asgi.worker_app().title == "Clerk"


@pytest.mark.anyio
async def test_the_xray_is_off_unless_asked_for_and_then_is_only_for_its_own_user_on_this_computer():
    plain, web = client_of("desk:for_user", "desk:who"), client_of("desk:for_user", "desk:who", xray=True)
    chat, other = await start(web), await start(web)
    with scripted("Hello.", RuntimeError("It broke.")):
        assert (await web.post(f"{chat}/messages", json={"text": "<img src=x>"})).json()["agent"] == "ada"
        await web.post(f"{chat}/messages/stream", json={"text": "Again"})
    first, failed = (await web.get(f"{chat}/xray")).json()
    assert "&lt;img" in first["html"] and "<img" not in first["html"] and "It broke." in failed["html"]
    assert (await web.get(f"{other}/xray")).json() == []
    assert (await web.get(f"{chat}/xray", headers={"X-User": "ben"})).status_code == 404
    assert (await web.get(f"http://desk.example{chat}/xray")).status_code == 403
    assert (await plain.get(f"{chat}/xray")).status_code == 404
    assert "xray.js" in (await web.get("/")).text and "xray.js" not in (await plain.get("/")).text


@pytest.mark.anyio
async def test_each_conversation_has_its_own_ledger_which_outlasts_a_worker_and_is_deleted_with_it():
    def entries(book):
        return book.expenses(), book.income(), book.budgets(), book.shops(), book.subscriptions()

    def book_of(chat):
        return ledger.Ledger(LedgerConversation(MemoryStore(), chat.rpartition("/")[2]).path)

    web = client_of("ledger")
    mine, other = await start(web), await start(web)
    for chat in (other, mine):
        for text in asgi.LEDGER_SUGGESTIONS:  # They are recorded.
            card = (await web.post(f"{chat}/messages", json={"text": text})).json()["pending"]
    answer = {"pending_id": card["id"], "approve": True, "edits": {"amount": "1,234"}}
    assert "¥1,234" in (await client_of("ledger").post(f"{mine}/decisions", json=answer)).json()["reply"]
    sample = ledger.sample_ledger()
    assert entries(book_of(other)) == entries(sample)
    assert [row["amount"] for row in book_of(mine).expenses() if row not in sample.expenses()] == [1234]
    await web.delete(mine)
    assert len(list(Path("ledgers").glob("*.db"))) == 1


@pytest.mark.anyio
async def test_another_worker_shows_the_ledgers_chart_and_undoes_its_last_entry():
    web, other = client_of("ledger"), client_of("ledger")
    chat = await start(web)
    lunch = call("add_expense", item="Lunch", amount="800 yen", category="food")
    with scripted('{"intent": "balance"}', call("get_balance"), '{"intent": "add_expense"}', lunch):
        await web.post(f"{chat}/messages", json={"text": "What is my balance?"})
        card = (await web.post(f"{chat}/messages", json={"text": "Lunch, 800 yen"})).json()["pending"]
        await web.post(f"{chat}/decisions", json={"pending_id": card["id"], "approve": True})
    read = (await other.get(chat)).json()
    assert [(chart["line"], chart["text"].splitlines()[0]) for chart in read["charts"]] == [(1, "All time")]
    undone = (await other.post(f"{chat}/undo", json={"undo_id": read["undo"]["id"]})).json()["reply"]
    assert "Lunch, food, ¥800" in undone and (await web.get(chat)).json()["transcript"][-1]["text"] == undone
    book = ledger.Ledger(LedgerConversation(MemoryStore(), chat.rpartition("/")[2]).path)
    assert book.expenses() == ledger.sample_ledger().expenses()
