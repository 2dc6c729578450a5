"""Conversations in SQLite or PostgreSQL. Any number of processes may share one database."""

import asyncio
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, IntegrityError, InvalidRequestError
from sqlalchemy.schema import CreateColumn, CreateTable

from ..protocol import ConversationBusy
from .state import BUSY, State, StoredRow, StoreError, owner_of

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncEngine

Result = TypeVar("Result")

SCHEMA = 2
_SET_UP_LOCK = 0x636F6E76  # Any number will do, as long as every worker uses the same one.

_tables = sql.MetaData()
_schema = sql.Table("conversations_schema", _tables, sql.Column("version", sql.Integer, nullable=False))
_rows = sql.Table(
    "conversations",
    _tables,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("revision", sql.Integer, nullable=False),
    sql.Column("state", sql.Text, nullable=False),
    sql.Column("owner", sql.Text, nullable=False, server_default=""),
    sql.Column("created", sql.BigInteger, nullable=False, server_default="0"),
)
_by_owner = sql.Index("conversations_by_owner", _rows.c.owner, _rows.c.created, _rows.c.id)


class SqlStore:
    """A store of conversations in SQLite or PostgreSQL. Its tables are made on first use.

    `url` is `sqlite+aiosqlite:///chats.db` or `postgresql+asyncpg://user@host/name`. PostgreSQL's connections are
    pooled, so keep to one event loop, and `await store.close()` at the end.
    """

    def __init__(self, url: str) -> None:
        self._engine = _engine(url)
        self._ready = False
        self._locks: dict[asyncio.AbstractEventLoop, asyncio.Lock] = {}

    async def prepare(self) -> None:
        """Make the tables, or bring them up to this version. A service calls this to fail at its start."""
        if not self._ready:
            await self._run(_make_tables)
            self._ready = True

    async def load(self, id: str) -> State | None:
        query = sql.select(_rows.c.state, _rows.c.created).where(_rows.c.id == id)
        row = await self._statement(lambda db: db.execute(query).first())
        return replace(State.loads(row.state), created=row.created) if row else None

    async def save(self, id: str, state: State) -> State:
        created = state.created if state.revision else time.time_ns() // 1000
        saved = replace(state, revision=state.revision + 1, created=created)
        values = {"id": id, "revision": saved.revision, "state": saved.dumps()}
        # One statement both compares and writes, so no other worker can come between the two.
        update = _rows.update().where(_rows.c.id == id, _rows.c.revision == state.revision)
        update = update if created is None else update.where(_rows.c.created == created)
        new = {"owner": owner_of(id), "created": created}
        write = update.values(values) if state.revision else _rows.insert().values(values | new)
        try:
            written = await self._statement(lambda db: db.execute(write).rowcount)
        except IntegrityError:
            raise ConversationBusy(BUSY) from None
        if state.revision and written != 1:
            raise ConversationBusy(BUSY)
        return saved

    async def delete(self, id: str) -> None:
        await self._statement(lambda db: db.execute(_rows.delete().where(_rows.c.id == id)).rowcount)

    async def newest(self, owner: str, count: int, before: tuple[int, str] | None = None) -> list[StoredRow]:
        """Up to `count` of the rows whose ids are `OWNER/...`, newest first, from below `(created, id)` if given."""
        query = sql.select(_rows.c.id, _rows.c.created, _rows.c.state).where(_rows.c.owner == owner)
        if before:
            query = query.where(sql.tuple_(_rows.c.created, _rows.c.id) < before)
        query = query.order_by(_rows.c.created.desc(), _rows.c.id.desc()).limit(count)
        return await self._statement(lambda db: [StoredRow(*row) for row in db.execute(query)])

    async def close(self) -> None:
        if not isinstance(self._engine, sql.Engine):
            await self._engine.dispose()

    async def _statement(self, work: Callable[[sql.Connection], Result]) -> Result:
        """Run one statement, which commits itself. SQLite's take turns here, since under load some would time out."""
        loop = asyncio.get_running_loop()
        lock = self._locks.get(loop) or asyncio.Lock()
        self._locks = {loop: lock}  # A lock belongs to one event loop.
        async with lock if self._engine.name == "sqlite" else nullcontext():
            await self.prepare()
            return await self._run(lambda db: work(db.execution_options(isolation_level="AUTOCOMMIT")))

    async def _run(self, work: Callable[[sql.Connection], Result]) -> Result:
        """Run `work` on a connection. SQLite is reached through Python's own driver, which a browser has too."""
        if not isinstance(engine := self._engine, sql.Engine):
            async with engine.connect() as db:
                return await db.run_sync(work)

        def connected() -> Result:
            with engine.connect() as db:
                return work(db)

        return await asyncio.to_thread(connected)


def _make_tables(db: sql.Connection) -> None:
    # Workers start together, so they take turns here.
    if db.dialect.name == "postgresql":
        db.execute(sql.select(sql.func.pg_advisory_xact_lock(_SET_UP_LOCK)))
    else:
        db.exec_driver_sql("BEGIN IMMEDIATE")
    db.execute(CreateTable(_schema, if_not_exists=True))
    found = db.scalar(sql.select(_schema.c.version))
    if found is None:
        if sql.inspect(db).has_table(_rows.name):
            raise StoreError("This database has a `conversations` table of another program's. Use a new one.")
        db.execute(CreateTable(_rows))
        _by_owner.create(db)
        db.execute(_schema.insert().values(version=SCHEMA))
    elif found == 1:
        _add_owners(db)
    elif found != SCHEMA:
        raise StoreError(
            f"This database has schema version {found}, and this code needs version {SCHEMA}. "
            "Use the version that made it, or a new database."
        )
    db.commit()


def _add_owners(db: sql.Connection) -> None:
    """From version 1 to 2. The old rows' dates are not known, so they are listed last."""
    for column in (_rows.c.owner, _rows.c.created):
        db.exec_driver_sql(f"ALTER TABLE {_rows.name} ADD COLUMN {CreateColumn(column).compile(db)}")
    for id in db.scalars(sql.select(_rows.c.id).where(_rows.c.id.contains("/"))).all():
        db.execute(_rows.update().where(_rows.c.id == id).values(owner=owner_of(id)))
    _by_owner.create(db)
    db.execute(_schema.update().values(version=2))


def _engine(url: str) -> "sql.Engine | AsyncEngine":
    advice = "Write sqlite+aiosqlite:///chats.db or postgresql+asyncpg://user@host/name."
    try:
        address = sql.make_url(url)
        if address.get_backend_name() == "postgresql":
            from sqlalchemy.ext.asyncio import create_async_engine

            driver = address.drivername if "+" in address.drivername else "postgresql+asyncpg"
            return create_async_engine(address.set(drivername=driver), pool_pre_ping=True, hide_parameters=True)
    except ImportError:
        raise StoreError("PostgreSQL's driver is not installed. For asyncpg: pip install asyncpg greenlet") from None
    except (ArgumentError, InvalidRequestError, ValueError):
        # Their text can quote the URL, and so a password.
        raise StoreError(f"That is not an async database URL. {advice}") from None
    if address.get_backend_name() != "sqlite":
        raise StoreError(f"SqlStore works with SQLite and PostgreSQL, not {address.get_backend_name()}. {advice}")
    if address.database in (None, "", ":memory:"):
        raise StoreError("An SQLite store needs a file, as in sqlite+aiosqlite:///chats.db. Or use MemoryStore().")
    # Without a pool no file stays open between turns, and any event loop will do.
    address = address.set(drivername="sqlite")
    return sql.create_engine(address, poolclass=sql.NullPool, connect_args={"timeout": 30}, hide_parameters=True)
