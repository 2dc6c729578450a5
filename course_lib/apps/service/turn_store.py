"""The store wrapper for one turn, which takes a lease on its row and gives that up in its last save."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...patterns import background
from ...patterns.protocol import Turn
from ...patterns.storage.leases import Lease
from ...patterns.storage.state import State, Store, delete_row, update_row
from .attachments import with_attachments
from .schemas import Message, TurnRequest


def _with_receipt(state: State, request: TurnRequest, turn: Turn) -> State:
    """Keep a turn under its message's id. A refused message leaves not even a digest, since that could be guessed."""
    if not isinstance(request, Message) or request.message_id is None:
        return state
    receipt = {"turn": turn.to_json(), "digest": None if turn.refused else digest(request.text)}
    return replace(state, receipts=state.receipts | {request.message_id: receipt})


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass
class TurnStore:
    """A store that stands between a conversation and the real one, for one turn in the row `id`.

    With `may_defer`, the conversation's first save is put off until the turn has returned. The turn and its receipt
    are then saved together, so no crash can leave a message that has been answered under an id that is not known.
    """

    store: Store
    id: str
    lease: Lease
    may_defer: bool
    row: State | None = None  # The row, for as long as it is known without asking the store.
    deferred: State | None = None

    async def begin(self, state: State) -> None:
        """Take the lease. If anyone has saved since `state` was read, this raises `ConversationBusy`."""
        self.row = await self.store.save(self.id, replace(state, turn_lease=self.lease))

    async def load(self, id: str) -> State | None:
        known = (self.deferred or self.row) if id == self.id else None
        return known or await self.store.load(id)

    async def save(self, id: str, state: State) -> State:
        if id != self.id:
            return await self.store.save(id, state)
        if self.may_defer:
            self.may_defer, self.deferred = False, state
            return state
        self.row = self.deferred = None
        return await self.store.save(id, state)

    async def delete(self, id: str) -> None:
        if id == self.id:
            self.row = self.deferred = None
        await delete_row(self.store, id)

    async def finish(self, request: TurnRequest, turn: Turn) -> None:
        """Save the turn with its receipt and attachments. If the turn was stopped, raise `ConversationBusy`."""
        await self._release(lambda row: with_attachments(_with_receipt(row, request, turn), turn))

    async def abandon(self) -> None:
        """Give up the lease, and drop a save that was put off."""
        self.deferred = None
        try:
            await self._release()
        except Exception:  # The database is away. Until the lease has gone, other workers would say busy.
            background.start(background.keep_trying(self._release))

    async def _release(self, change: Callable[[State], State] = lambda row: row) -> None:
        """Give up the lease, in one save with `change` and with any save that was put off."""
        deferred, self.deferred, self.row, self.may_defer = self.deferred, None, None, False
        if deferred:
            await self.store.save(self.id, change(replace(deferred, turn_lease=None)))
            return

        def released(row: State) -> State | None:
            after = change(replace(row, turn_lease=None) if row.turn_lease == self.lease else row)
            return None if after == row else after

        await update_row(self.store, self.id, released)
