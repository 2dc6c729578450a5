"""The turn runner of one worker process. All that must outlast the process is in the store."""

import asyncio
import inspect
import secrets
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from ...patterns import background
from ...patterns.protocol import Conversation, ConversationBusy, OnText
from ...patterns.runs.mcp_servers import kept_open, servers_of
from ...patterns.runs.options import Options
from ...patterns.storage.leases import Lease, leased
from ...patterns.storage.state import State, Store, delete_row, update_row
from .errors import MESSAGES, Explain, OutageAwareStore, Refusal, refusal_for
from .quotas import Quotas
from .refs import ISSUED_ID, ConversationRef
from .schemas import Decision, Message, TurnRequest, Undo
from .turn_store import TurnStore, digest
from .turn_task import POLL_SECONDS, Json, TurnTask


class StoredConversation(Conversation, Protocol):
    async def state(self) -> State: ...


Factory = Callable[..., StoredConversation]  # Of a store, an id and, if it has such a parameter, the `user`.


@dataclass(frozen=True)
class TurnRunner:
    """Runs one turn at a time for each conversation, among all workers. What goes wrong is raised as a `Refusal`."""

    factory: Factory
    store: OutageAwareStore
    quotas: Quotas
    explain: Explain | None = None
    running: dict[str, TurnTask] = field(default_factory=dict)  # By the token of each turn's lease.
    _servers: AsyncExitStack = field(default_factory=AsyncExitStack)
    _server_ids: set[int] = field(default_factory=set)  # The id() of each MCP server in `_servers`.

    async def create(self, user: object, address: str) -> str:
        ref = ConversationRef(secrets.token_hex(16), user, address)
        with self.as_refusals():
            await self.quotas.count_new_conversation(ref)
            await self.store.save(ref.row, State())
        return ref.id

    async def read(self, ref: ConversationRef) -> State:
        """The conversation, with only the variables that a user may see, and only a write that it can undo."""
        with self.as_refusals():
            await self._load(ref)
            conversation = self._open(ref, self.store)
            state, options = await conversation.state(), getattr(conversation, "options", None)
            state = state if hasattr(conversation, "undo") else replace(state, undoable=None)
            return replace(state, variables=options.shown(state.variables)) if isinstance(options, Options) else state

    async def send(self, ref: ConversationRef, message: Message, on_text: OnText | None = None) -> Json:
        """Answer a message. One whose id is known runs nothing: it gets the turn of that id, waiting if need be."""
        with self.as_refusals():
            state = await self._load(ref)
            if message.message_id not in state.receipts:
                await self.quotas.count_message(ref)
            while message.message_id not in state.receipts:
                if (lease := live_lease(state)) and message.message_id and lease.message_id == message.message_id:
                    return await self._join(ref, lease, message, on_text)
                self.quotas.check_length(state)
                with suppress(ConversationBusy):  # Someone took the lease first, perhaps for this very message.
                    return await self._begin(ref, state, message, on_text)
                state = await self._load(ref)
            return _saved_turn(message, state, on_text)

    async def decide(self, ref: ConversationRef, decision: Decision) -> Json:
        with self.as_refusals():
            while True:
                with suppress(ConversationBusy):
                    return await self._begin(ref, await self._load(ref), decision)

    async def undo(self, ref: ConversationRef, undo: Undo) -> Json:
        """Take back the last write. It counts as a message for the rate, but a full conversation may still do it."""
        with self.as_refusals():
            state = await self._load(ref)
            await self.quotas.count_message(ref)
            while True:
                with suppress(ConversationBusy):
                    return await self._begin(ref, state, undo)
                state = await self._load(ref)

    async def stop(self, ref: ConversationRef) -> None:
        """Take the lease away. The turn that held it, on whichever worker, cannot be saved after that."""
        with self.as_refusals():
            if not (lease := (await self._load(ref)).turn_lease):
                return
            await update_row(
                self.store, ref.row, lambda row: replace(row, turn_lease=None) if row.turn_lease == lease else None
            )
        if turn := self.running.get(lease.token):
            turn.stop()

    async def delete(self, ref: ConversationRef) -> None:
        with self.as_refusals():
            await self._load(ref)
            if delete := getattr(self._open(ref, self.store), "delete", None):  # It may keep more than its row.
                await delete()
            await delete_row(self.store, ref.row)
        for turn in self.running.values():
            if turn.row == ref.row:
                turn.stop()

    async def close(self) -> None:
        """Stop this worker's turns, let confirmed calls finish, and close its MCP servers."""
        while turns := list(self.running.values()):
            for turn in turns:
                turn.stop()
            await asyncio.wait([turn.task for turn in turns], timeout=POLL_SECONDS)
        await background.finish()
        await self._servers.aclose()
        self._server_ids.clear()

    @contextmanager
    def as_refusals(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise refusal_for(error, self.explain) from None

    async def _begin(
        self, ref: ConversationRef, state: State, request: TurnRequest, on_text: OnText | None = None
    ) -> Json:
        """Run a turn. If someone has saved since `state` was read, nothing runs, and `ConversationBusy` is raised."""
        if live_lease(state):
            raise Refusal(409, MESSAGES["busy_undo" if isinstance(request, Undo) else "busy"])
        turn, is_message = TurnTask(ref.row, request, [on_text] if on_text else []), isinstance(request, Message)
        if isinstance(request, Undo):  # The save that takes the lease also uses the offer up, so it runs at most once.
            turn.ticket, state = _ticket_for(request, state), replace(state, undoable=None)

        async def run() -> Json:
            with leased(getattr(request, "message_id", None)) as lease:
                store = TurnStore(self.store, ref.row, lease, may_defer=is_message)
                self.running[lease.token] = turn
                try:
                    await store.begin(state)
                    with self.as_refusals():
                        return await turn.run(store, lambda: self._open_with_servers(ref, store))
                finally:
                    del self.running[lease.token]

        turn.task = asyncio.create_task(run())
        turn.task.add_done_callback(lambda done: done.cancelled() or done.exception())  # Nobody may be left to tell.
        return await asyncio.shield(turn.task)

    async def _join(self, ref: ConversationRef, lease: Lease, message: Message, on_text: OnText | None) -> Json:
        """Wait for the turn that is answering this message already, here or on another worker."""
        if turn := self.running.get(lease.token):
            if turn.request != message:
                raise Refusal(409, MESSAGES["id_in_use"])
            if on_text:
                turn.listen(on_text)
            return await asyncio.shield(turn.task)
        while lease.is_live and (await self._load(ref)).turn_lease == lease:
            await asyncio.sleep(POLL_SECONDS)
        return _saved_turn(message, await self._load(ref), on_text)

    async def _open_with_servers(self, ref: ConversationRef, store: Store) -> StoredConversation:
        """Open a conversation. MCP servers that all share stay connected; one of its own closes with its turn."""
        conversation = self._open(ref, store)
        servers = servers_of(getattr(conversation, "agent", None))
        if new := [server for server in servers if id(server) not in self._server_ids]:
            again = servers_of(getattr(self._open(ref, store), "agent", None))
            if shared := [server for server in new if any(server is other for other in again)]:
                self._server_ids.update(map(id, shared))
                await self._servers.enter_async_context(kept_open(shared))
        return conversation

    def _open(self, ref: ConversationRef, store: Store) -> StoredConversation:
        wants_user = ref.user is not None and "user" in inspect.signature(self.factory).parameters
        return self.factory(store, ref.row, **({"user": ref.user} if wants_user else {}))

    async def _load(self, ref: ConversationRef) -> State:
        if not ISSUED_ID.fullmatch(ref.id) or (state := await self.store.load(ref.row)) is None:
            raise Refusal(404, MESSAGES["unknown"])
        return state


def live_lease(state: State) -> Lease | None:
    """The lease of the turn that is under way, on any worker."""
    return state.turn_lease if state.turn_lease and state.turn_lease.is_live else None


def _ticket_for(undo: Undo, state: State) -> object:
    if state.is_call_running:  # A confirmed call outlasts a Stop, and may be about to write.
        raise Refusal(409, MESSAGES["busy_undo"])
    if not state.undoable or state.undoable.id != undo.undo_id:
        raise Refusal(422, MESSAGES["stale_undo"])
    return state.undoable.ticket


def _saved_turn(message: Message, state: State, on_text: OnText | None) -> Json:
    """The turn that has been saved for this message's id."""
    if not (receipt := state.receipts.get(message.message_id or "")):
        raise Refusal(409, MESSAGES["not_kept"])
    if receipt["digest"] not in (None, digest(message.text)):
        raise Refusal(409, MESSAGES["id_in_use"])
    turn: Json = receipt["turn"]
    if on_text and turn["reply"] and not turn.get("refused"):
        on_text(turn["reply"])
    return turn
