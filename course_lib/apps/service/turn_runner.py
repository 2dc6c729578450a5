"""One worker's part: it opens conversations and runs their turns. All that must last is in the store."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol

from ...patterns.state import State, Store
from ...patterns.turns import Conversation, Turn
from .failures import Explain, Refusal, refusal_for

TURN_SECONDS = 600.0  # A model that hangs must not keep a conversation busy for ever.

_ID = re.compile(r"[0-9a-f]{32}")


class StoredConversation(Conversation, Protocol):
    async def state(self) -> State: ...


Factory = Callable[[Store, str], StoredConversation]
Action = Callable[[StoredConversation], Awaitable[Turn]]


@dataclass(frozen=True)
class TurnRunner:
    """Runs one turn at a time for each conversation. Whatever goes wrong is raised as a `Refusal`."""

    factory: Factory
    store: Store
    explain: Explain | None = None
    running: dict[str, asyncio.Task[Turn]] = field(default_factory=dict)

    async def create(self) -> str:
        id = secrets.token_hex(16)
        try:
            await self.store.save(id, State())
        except Exception as error:
            raise refusal_for(error, self.explain) from None
        return id

    async def read(self, id: str) -> State:
        try:
            return await (await self._open(id)).state()
        except Exception as error:
            raise refusal_for(error, self.explain) from None

    def start(self, id: str, action: Action) -> asyncio.Task[Turn]:
        """Begin a turn, which runs to its end even if the caller hangs up.

        The test for a busy conversation only saves a wasted request to the model. It cannot see other workers: what
        keeps turns apart is the store, which refuses the later of two saves.
        """
        if id in self.running:
            raise Refusal(409, "This conversation is busy with another message. Wait for that reply, then send again.")
        task = self.running[id] = asyncio.create_task(self._run(id, action))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # There may be nobody left to tell.
        return task

    async def _run(self, id: str, action: Action) -> Turn:
        try:
            async with asyncio.timeout(TURN_SECONDS):
                return await action(await self._open(id))
        except Exception as error:
            raise refusal_for(error, self.explain) from None
        finally:
            del self.running[id]

    async def _open(self, id: str) -> StoredConversation:
        # Rows that were made some other way may have ids that can be guessed, so those are not served.
        if not _ID.fullmatch(id) or await self.store.load(id) is None:
            raise Refusal(404, "There is no conversation with this id. Start one with POST /conversations.")
        return self.factory(self.store, id)
