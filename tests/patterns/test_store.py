import asyncio
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from course_lib.patterns.protocol import ConversationBusy
from course_lib.patterns.storage.memory_store import MemoryStore
from course_lib.patterns.storage.sql_store import SqlStore
from course_lib.patterns.storage.state import State, StoreError

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["memory", "sqlite", pytest.param("postgres", marks=pytest.mark.server)])
async def workers(request, tmp_path):
    """Four stores on one empty database."""
    if request.param == "memory":
        yield [MemoryStore()] * 4
        return
    sqlite = f"sqlite+aiosqlite:///{tmp_path / 'chats.db'}"
    url = sqlite if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    stores = [SqlStore(url) for _ in range(4)]
    yield stores
    for store in stores:
        await store.close()


async def test_what_one_worker_saves_another_loads(workers):
    state = State([{"role": "user", "content": "天気\0\ud800", "novel": [1]}], {"username": "Zoë"}, "Weather", True)
    await workers[0].save("a", state)
    assert await workers[1].load("a") == replace(state, revision=1)
    assert await workers[1].load("b") is None


async def test_of_workers_that_save_at_once_one_wins(workers):
    for revision in (0, 1):  # The first round also races to make the tables.
        saves = [store.save("a", State(active=str(n), revision=revision)) for n, store in enumerate(workers)]
        outcomes = await asyncio.gather(*saves, return_exceptions=True)
        assert [outcome for outcome in outcomes if not isinstance(outcome, ConversationBusy)] == [
            await workers[0].load("a")
        ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE conversations_schema SET version = 3", "schema version 3"),
        ("DROP TABLE conversations_schema", "another program"),
        ("""UPDATE conversations SET state = '{"format": 4}'""", "format 4"),
        ("UPDATE conversations SET state = '{'", "damaged"),
    ],
)
async def test_data_that_is_not_ours_to_read_is_refused(tmp_path, change, message):
    url = f"sqlite:///{tmp_path / 'chats.db'}"
    await SqlStore(url).save("a", State())
    with closing(sqlite3.connect(tmp_path / "chats.db")) as db, db:
        db.execute(change)
    with pytest.raises(StoreError, match=message):
        await SqlStore(url).load("a")


@pytest.mark.parametrize(
    "url", ["chats.db", "sqlite://", "mysql://me:secret@localhost/x", "postgresql+no://:secret@/x"]
)
def test_a_wrong_url_gets_an_example_and_is_not_quoted(url):
    with pytest.raises(StoreError, match="sqlite\\+aiosqlite:///chats.db") as caught:
        SqlStore(url)
    assert "secret" not in str(caught.value)


def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "asyncpg", None)  # As in the slim distribution.
    with pytest.raises(StoreError, match="pip install asyncpg"):
        SqlStore("postgresql+asyncpg://me@localhost/x")


async def test_a_crowd_waits_its_turn_for_sqlite(tmp_path, monkeypatch):
    connect = sqlite3.dbapi2.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *args, **options: connect(*args, **options | {"timeout": 0}))
    store = SqlStore(f"sqlite:///{tmp_path / 'chats.db'}")  # With no patience, any clash is "database is locked".
    await asyncio.gather(*(store.save(str(n), State(active=str(n))) for n in range(30)))
    assert [(await store.load(str(n))).active for n in range(30)] == [str(n) for n in range(30)]


async def test_a_deleted_row_is_gone_and_a_turn_under_way_cannot_bring_it_back(workers):
    loaded, other = await workers[0].save("a", State()), await workers[0].save("b", State())
    for _ in range(2):
        await workers[1].delete("a")
    with pytest.raises(ConversationBusy):
        await workers[0].save("a", loaded)
    assert (await workers[2].load("a"), await workers[2].load("b")) == (None, other)


async def test_a_turn_under_way_cannot_mistake_a_new_row_of_the_same_id_for_its_own(workers):
    await workers[0].save("a", State(active="old"))
    loaded = await workers[0].load("a")
    await workers[1].delete("a")
    await workers[1].save("a", State(active="new"))
    with pytest.raises(ConversationBusy):
        await workers[0].save("a", loaded)
    assert (await workers[2].load("a")).active == "new"
