"""Connections to a team's MCP servers, which last for as long as they are needed."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from agents import Agent, AgentsException

from ..team import reachable_agents

if TYPE_CHECKING:
    from agents.mcp import MCPServer

PING_SECONDS = 5.0


class McpUnavailable(AgentsException):
    """An MCP server could not be started or reached."""


def servers_of(agent: object) -> list["MCPServer"]:
    """The MCP servers of an agent, and of all that it can reach. Anything that is no agent has none."""
    agents: list[Agent[Any]] = reachable_agents(agent) if isinstance(agent, Agent) else []
    return list({id(server): server for each in agents for server in each.mcp_servers}.values())


@asynccontextmanager
async def connected(servers: Iterable["MCPServer"]) -> AsyncIterator[None]:
    """Have the servers connected inside the block. Blocks share a connection, and one of your own is left alone."""
    async with kept_open(servers) as connections:
        for connection in connections:
            await connection.open()
        yield


@asynccontextmanager
async def kept_open(servers: Iterable["MCPServer"]) -> AsyncIterator[list["_Connection"]]:
    """Once a turn has connected one of these servers, keep it connected until the block ends."""
    async with AsyncExitStack() as stack:
        connections = []
        for server in servers:
            if id(server) in _connections or not await _is_connected(server):
                connection = _connections.setdefault(id(server), _Connection(server))
                connection.users += 1
                stack.push_async_callback(connection.release)
                connections.append(connection)
        yield connections


@dataclass
class _Connection:
    """One server's connection. A task of its own holds it, since the task that connects must be the one to close."""

    server: "MCPServer"
    users: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    task: asyncio.Task[None] | None = None
    closing: asyncio.Event = field(default_factory=asyncio.Event)
    ready: asyncio.Future[Exception | None] | None = None

    async def open(self) -> None:
        async with self.lock:
            if self.ready and self.ready.done() and not await self._is_alive():
                await self._close()
            if self.ready is None:
                self.ready, self.closing = asyncio.get_running_loop().create_future(), asyncio.Event()
                self.task = asyncio.create_task(self._hold(self.ready, self.closing))
            if error := await asyncio.shield(self.ready):
                raise McpUnavailable(f"The MCP server {self.server.name} could not be reached: {error}") from error

    async def release(self) -> None:
        self.users -= 1
        if not self.users:
            await asyncio.shield(self._close_if_unused())

    async def _close_if_unused(self) -> None:
        async with self.lock:
            if not self.users:
                await self._close()
            if not self.users:
                _connections.pop(id(self.server), None)

    async def _hold(self, ready: asyncio.Future[Exception | None], closing: asyncio.Event) -> None:
        try:
            await self.server.connect()  # type: ignore[no-untyped-call]
            ready.set_result(None)
            await closing.wait()
        except Exception as error:
            ready.set_result(error)
        finally:
            if not ready.done():
                ready.set_result(ConnectionError("the connection was broken off"))
            with suppress(Exception):
                await self.server.cleanup()  # type: ignore[no-untyped-call]

    async def _close(self) -> None:
        self.closing.set()
        if self.task:
            await asyncio.wait([self.task])
        self.task = self.ready = None

    async def _is_alive(self) -> bool:
        """Whether the connection is still good. A server that refuses a ping, or is slow to answer it, is there."""
        if self.task is None or self.task.done():
            return False
        if session := getattr(self.server, "session", None):
            try:
                await asyncio.wait_for(session.send_ping(), PING_SECONDS)
            except Exception as error:
                from mcp.types import CONNECTION_CLOSED

                return isinstance(error, TimeoutError) or getattr(error, "code", CONNECTION_CLOSED) != CONNECTION_CLOSED
        return True


_connections: dict[int, _Connection] = {}


async def _is_connected(server: "MCPServer") -> bool:
    """Whether it is connected. The SDK's servers then have a session, and one of another class has to be tried."""
    if hasattr(server, "session"):
        return server.session is not None
    try:
        await server.list_tools()
    except Exception:
        return False
    return True
