"""The task that runs one turn, under a lease on its row. It outlasts the request that began it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ...patterns import background
from ...patterns.protocol import Conversation, ConversationBusy, OnText, Turn
from ...patterns.runs import card_outcomes
from ...patterns.storage.state import State
from .errors import MESSAGES, Refusal
from .schemas import Decision, TurnRequest, Undo
from .turn_store import TurnStore

TURN_SECONDS = 600.0  # A model that hangs must not keep a conversation busy for ever.
POLL_SECONDS = 0.5  # How often a row is read, to learn what another worker has done.

Json = dict[str, Any]


@dataclass
class TurnTask:
    """A turn in progress, for a message, a decision or an undo. Its `task` returns the turn as JSON."""

    row: str
    request: TurnRequest
    listeners: list[OnText] = field(default_factory=list)
    ticket: Any = None  # For an undo, what the conversation knows the write by.
    pieces: list[str] = field(default_factory=list)  # The reply so far.
    task: asyncio.Task[Json] = field(init=False)
    _action: asyncio.Task[Turn] | None = None  # The conversation's own part. Stop cuts nothing else short.

    def listen(self, on_text: OnText) -> None:
        for piece in self.pieces:
            on_text(piece)
        self.listeners.append(on_text)

    def stop(self) -> None:
        if self._action:
            self._action.cancel()

    async def run(self, store: TurnStore, open_conversation: Callable[[], Awaitable[Conversation]]) -> Json:
        """Run the turn, once `store` holds the lease. If another worker takes that away, the turn is stopped."""
        self._action = action = asyncio.create_task(self._act(open_conversation))
        try:
            while not action.done():
                await asyncio.wait([action], timeout=POLL_SECONDS)
                if not (action.done() or action.cancelling()) and await _has_lost_lease(store):
                    action.cancel()
            turn = action.result()
            await store.finish(self.request, turn)
            return turn.to_json()
        except BaseException as error:
            action.cancel()
            had_conflict = any(isinstance(each, ConversationBusy) for each in (error, error.__cause__))
            was_stopped = isinstance(error, asyncio.CancelledError) or (had_conflict and await _has_lost_lease(store))
            await store.abandon()
            if was_stopped:
                raise self._stopped(await store.load(self.row)) from None
            raise

    async def _act(self, open_conversation: Callable[[], Awaitable[Conversation]]) -> Turn:
        async with asyncio.timeout(TURN_SECONDS):
            conversation, request = await open_conversation(), self.request
            if isinstance(request, Decision):
                return await conversation.resolve(request.pending_id, request.approve, request.edits)
            if isinstance(request, Undo):
                if not (undo := getattr(conversation, "undo", None)):
                    raise Refusal(422, MESSAGES["cannot_undo"])
                undoing: asyncio.Task[Turn] = background.start(undo(self.ticket))
                return await asyncio.shield(undoing)  # A Stop must not leave it half done.
            return await conversation.send(request.text, self._on_text if self.listeners else None)

    def _on_text(self, piece: str) -> None:
        self.pieces.append(piece)
        for listener in self.listeners:
            listener(piece)

    def _stopped(self, row: State | None) -> Refusal:
        if row is None:
            return Refusal(409, MESSAGES["deleted"])
        if isinstance(self.request, Undo):
            return Refusal(409, MESSAGES["undo_stopped"])
        line = (
            card_outcomes.transcript_line(row, self.request.pending_id) if isinstance(self.request, Decision) else None
        )
        return Refusal(409, f"{MESSAGES['reply_stopped']} {line['note']}" if line else MESSAGES["stopped"])


async def _has_lost_lease(store: TurnStore) -> bool:
    """Whether the turn has been stopped, or its conversation deleted. While the database is away, it carries on."""
    with suppress(Exception):
        row = await store.store.load(store.id)
        return row is None or row.turn_lease != store.lease
    return False
