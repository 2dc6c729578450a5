"""Conversations in SQLite or PostgreSQL. Any number of processes may share one database."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, IntegrityError, InvalidRequestError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine
from sqlalchemy.schema import CreateTable

from .state import BUSY, State, StoreError
from .turns import ConversationBusy

SCHEMA = 1
_SET_UP_LOCK = 0x636F6E76  # Any number will do, as long as every worker uses the same one.

_tables = sql.MetaData()
_schema = sql.Table("conversations_schema", _tables, sql.Column("version", sql.Integer, nullable=False))
_rows = sql.Table(
    "conversations",
    _tables,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("revision", sql.Integer, nullable=False),
    sql.Column("state", sql.Text, nullable=False),
)


class SqlStore:
    """A store of conversations in SQLite or PostgreSQL. Its tables are made on first use.

    `url` is `sqlite+aiosqlite:///chats.db` or `postgresql+asyncpg://user@host/name`. PostgreSQL's connections are
    pooled, so keep to one event loop, and `await store.close()` at the end.
    """

    def __init__(self, url: str) -> None:
        self._engine = _engine(url)
        self._ready = False
        self._queues: dict[asyncio.AbstractEventLoop, asyncio.Lock] = {}

    async def prepare(self) -> None:
        """Make the tables if they are missing, and check their version. A service calls this to fail at its start."""
        if self._ready:
            return
        async with self._engine.begin() as db:
            # Workers start together, so they take turns here.
            if db.dialect.name == "postgresql":
                await db.execute(sql.select(sql.func.pg_advisory_xact_lock(_SET_UP_LOCK)))
            else:
                await db.exec_driver_sql("BEGIN IMMEDIATE")
            await db.execute(CreateTable(_schema, if_not_exists=True))
            found = await db.scalar(sql.select(_schema.c.version))
            if found is None:
                if await db.run_sync(lambda plain: sql.inspect(plain).has_table(_rows.name)):
                    raise StoreError("This database has a `conversations` table of another program's. Use a new one.")
                await db.execute(CreateTable(_rows))
                await db.execute(_schema.insert().values(version=SCHEMA))
            elif found != SCHEMA:
                raise StoreError(
                    f"This database has schema version {found}, and this code needs version {SCHEMA}. "
                    "Use the version that made it, or a new database."
                )
        self._ready = True

    async def load(self, id: str) -> State | None:
        async with self._connect() as db:
            text = await db.scalar(sql.select(_rows.c.state).where(_rows.c.id == id))
        return None if text is None else State.loads(text)

    async def save(self, id: str, state: State) -> State:
        saved = replace(state, revision=state.revision + 1)
        values = {"id": id, "revision": saved.revision, "state": saved.dumps()}
        # One statement both compares and writes, so no other worker can come between the two.
        update = _rows.update().where(_rows.c.id == id, _rows.c.revision == state.revision)
        try:
            async with self._connect() as db:
                result = await db.execute(update.values(values) if state.revision else _rows.insert().values(values))
                if state.revision and result.rowcount != 1:
                    raise ConversationBusy(BUSY)
        except IntegrityError:
            raise ConversationBusy(BUSY) from None
        return saved

    async def delete(self, id: str) -> None:
        async with self._connect() as db:
            await db.execute(_rows.delete().where(_rows.c.id == id))

    async def close(self) -> None:
        await self._engine.dispose()

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[AsyncConnection]:
        """For one statement, which commits itself. SQLite has no queue: in a crowd, the unlucky would time out."""
        loop = asyncio.get_running_loop()
        queue = self._queues.get(loop) or asyncio.Lock()
        self._queues = {loop: queue}  # A lock belongs to one event loop.
        async with queue if self._engine.name == "sqlite" else nullcontext():
            await self.prepare()
            async with self._engine.connect() as db:
                yield await db.execution_options(isolation_level="AUTOCOMMIT")


def _engine(url: str) -> AsyncEngine:
    advice = "Write sqlite+aiosqlite:///chats.db or postgresql+asyncpg://user@host/name."
    try:
        address = sql.make_url(url)
        if address.get_backend_name() == "postgresql":
            driver = address.drivername if "+" in address.drivername else "postgresql+asyncpg"
            return create_async_engine(address.set(drivername=driver), pool_pre_ping=True, hide_parameters=True)
    except (ArgumentError, InvalidRequestError, ImportError, ValueError):
        # Their text can quote the URL, and so a password.
        raise StoreError(f"That is not an async database URL. {advice}") from None
    if address.get_backend_name() != "sqlite":
        raise StoreError(f"SqlStore works with SQLite and PostgreSQL, not {address.get_backend_name()}. {advice}")
    if address.database in (None, "", ":memory:"):
        raise StoreError("An SQLite store needs a file, as in sqlite+aiosqlite:///chats.db. Or use MemoryStore().")
    # Without a pool no file stays open between turns, and any event loop will do.
    address = address.set(drivername="sqlite+aiosqlite")
    return create_async_engine(address, poolclass=sql.NullPool, connect_args={"timeout": 30}, hide_parameters=True)
