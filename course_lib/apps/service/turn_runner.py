"""One worker's part: it opens conversations and runs their turns. All that must last is in the store."""

import asyncio
import inspect
import secrets
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from ...patterns.runs.mcp_servers import kept_open, servers_of
from ...patterns.runs.options import Options
from ...patterns.storage import background
from ...patterns.storage.leases import Lease, leased
from ...patterns.storage.state import State, Store, delete_row, update_row
from ...patterns.turns import Conversation, ConversationBusy, OnText
from .failures import WORDING, Explain, Refusal, refusal_for
from .places import ISSUED_ID, Place
from .quotas import Quotas
from .running_turn import POLL_SECONDS, Json, RunningTurn
from .shapes import Decision, Message
from .turn_store import TurnStore, digest


class StoredConversation(Conversation, Protocol):
    async def state(self) -> State: ...


Factory = Callable[..., StoredConversation]  # Of a store, an id and, if it has such a parameter, the `user`.


@dataclass(frozen=True)
class TurnRunner:
    """Runs one turn at a time for each conversation, among all workers. What goes wrong is raised as a `Refusal`."""

    factory: Factory
    store: Store
    quotas: Quotas
    explain: Explain | None = None
    running: dict[str, RunningTurn] = field(default_factory=dict)  # By the token of each turn's lease.
    _servers: AsyncExitStack = field(default_factory=AsyncExitStack)
    _kept: set[int] = field(default_factory=set)  # The identities of the MCP servers in `_servers`.

    async def create(self, user: object, address: str) -> str:
        place = Place(secrets.token_hex(16), user, address)
        with self.refusing():
            await self.quotas.count_new_conversation(place)
            await self.store.save(place.row, State())
        return place.id

    async def read(self, place: Place) -> State:
        """The conversation, with only the variables that a user may see."""
        with self.refusing():
            await self._load(place)
            conversation = self._open(place, self.store)
            state, options = await conversation.state(), getattr(conversation, "options", None)
            return replace(state, variables=options.shown(state.variables)) if isinstance(options, Options) else state

    async def send(self, place: Place, message: Message, on_text: OnText | None = None) -> Json:
        """Answer a message. One whose id is known runs nothing: it gets the turn of that id, waiting if need be."""
        with self.refusing():
            state = await self._load(place)
            if message.message_id not in state.receipts:
                await self.quotas.count_message(place)
            while message.message_id not in state.receipts:
                if (lease := live_lease(state)) and message.message_id and lease.message_id == message.message_id:
                    return await self._join(place, lease, message, on_text)
                self.quotas.check_length(state)
                with suppress(ConversationBusy):  # Someone took the lease first, perhaps for this very message.
                    return await self._begin(place, state, message, on_text)
                state = await self._load(place)
            return _turn_of(message, state, on_text)

    async def decide(self, place: Place, decision: Decision) -> Json:
        with self.refusing():
            while True:
                with suppress(ConversationBusy):
                    return await self._begin(place, await self._load(place), decision)

    async def stop(self, place: Place) -> None:
        """Take the lease away. The turn that held it, on whichever worker, cannot be saved after that."""
        with self.refusing():
            if not (lease := (await self._load(place)).turn_lease):
                return
            await update_row(
                self.store, place.row, lambda row: replace(row, turn_lease=None) if row.turn_lease == lease else None
            )
        if turn := self.running.get(lease.token):
            turn.stop()

    async def delete(self, place: Place) -> None:
        with self.refusing():
            await self._load(place)
            if delete := getattr(self._open(place, self.store), "delete", None):  # It may keep more than its row.
                await delete()
            await delete_row(self.store, place.row)
        for turn in self.running.values():
            if turn.row == place.row:
                turn.stop()

    async def close(self) -> None:
        """Stop this worker's turns, let confirmed calls finish, and close its MCP servers."""
        while turns := list(self.running.values()):
            for turn in turns:
                turn.stop()
            await asyncio.wait([turn.task for turn in turns], timeout=POLL_SECONDS)
        await background.finish()
        await self._servers.aclose()
        self._kept.clear()

    @contextmanager
    def refusing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise refusal_for(error, self.explain) from None

    async def _begin(
        self, place: Place, state: State, request: Message | Decision, on_text: OnText | None = None
    ) -> Json:
        """Run a turn. If someone has saved since `state` was read, nothing runs, and `ConversationBusy` is raised."""
        if live_lease(state):
            raise Refusal(409, WORDING["busy"])
        turn, is_message = RunningTurn(place.row, request, [on_text] if on_text else []), isinstance(request, Message)

        async def run() -> Json:
            with leased(getattr(request, "message_id", None)) as lease:
                store = TurnStore(self.store, place.row, lease, may_defer=is_message)
                self.running[lease.token] = turn
                try:
                    await store.begin(state)
                    with self.refusing():
                        return await turn.run(store, lambda: self._open_with_servers(place, store))
                finally:
                    del self.running[lease.token]

        turn.task = asyncio.create_task(run())
        turn.task.add_done_callback(lambda done: done.cancelled() or done.exception())  # Nobody may be left to tell.
        return await asyncio.shield(turn.task)

    async def _join(self, place: Place, lease: Lease, message: Message, on_text: OnText | None) -> Json:
        """Wait for the turn that is answering this message already, here or on another worker."""
        if turn := self.running.get(lease.token):
            if turn.request != message:
                raise Refusal(409, WORDING["id_in_use"])
            if on_text:
                turn.listen(on_text)
            return await asyncio.shield(turn.task)
        while lease.is_live and (await self._load(place)).turn_lease == lease:
            await asyncio.sleep(POLL_SECONDS)
        return _turn_of(message, await self._load(place), on_text)

    async def _open_with_servers(self, place: Place, store: Store) -> StoredConversation:
        """An MCP server that all conversations share stays connected. One made for each closes with its turn."""
        conversation = self._open(place, store)
        if new := [each for each in servers_of(getattr(conversation, "agent", None)) if id(each) not in self._kept]:
            again = servers_of(getattr(self._open(place, store), "agent", None))
            shared = [server for server in new if any(server is other for other in again)]
            if shared:
                self._kept.update(map(id, shared))
                await self._servers.enter_async_context(kept_open(shared))
        return conversation

    def _open(self, place: Place, store: Store) -> StoredConversation:
        wants_user = place.user is not None and "user" in inspect.signature(self.factory).parameters
        return self.factory(store, place.row, **({"user": place.user} if wants_user else {}))

    async def _load(self, place: Place) -> State:
        if not ISSUED_ID.fullmatch(place.id) or (state := await self.store.load(place.row)) is None:
            raise Refusal(404, WORDING["unknown"])
        return state


def live_lease(state: State) -> Lease | None:
    """The lease of the turn that is under way, on any worker."""
    return state.turn_lease if state.turn_lease and state.turn_lease.is_live else None


def _turn_of(message: Message, state: State, on_text: OnText | None) -> Json:
    """The turn that has been saved for this message's id."""
    if not (receipt := state.receipts.get(message.message_id or "")):
        raise Refusal(409, WORDING["not_kept"])
    if receipt["digest"] not in (None, digest(message.text)):
        raise Refusal(409, WORDING["id_in_use"])
    turn: Json = receipt["turn"]
    if on_text and turn["reply"] and not turn.get("refused"):
        on_text(turn["reply"])
    return turn
