"""One worker's part: it opens conversations and runs their turns. All that must last is in the store."""

import asyncio
import inspect
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol
from urllib.parse import quote
from uuid import UUID

from ...patterns.state import State, Store, delete_row
from ...patterns.turns import Conversation, ConversationBusy, Turn
from .failures import Explain, Refusal, refusal_for

TURN_SECONDS = 600.0  # A model that hangs must not keep a conversation busy for ever.

_ID = re.compile(r"[0-9a-f]{32}")


class StoredConversation(Conversation, Protocol):
    async def state(self) -> State: ...


Factory = Callable[..., StoredConversation]  # Of a store, an id and, if it has such a parameter, the `user`.
Action = Callable[[StoredConversation], Awaitable[Turn]]


@dataclass(frozen=True)
class Place:
    """Where a request leads: the conversation's `id`, and the `user` who asks, if the service has users."""

    id: str
    user: Any = None

    @property
    def row(self) -> str:
        """The conversation's id in the store. It holds its user's name, so for anyone else there is no such row."""
        if self.user is None:
            return self.id
        name = self.user.get("id") if isinstance(self.user, Mapping) else getattr(self.user, "id", self.user)
        if isinstance(name, bool) or not isinstance(name, str | int | UUID) or name == "":
            raise TypeError(f"A user must be a name or a number, or have one as `id`. This is {type(self.user)}.")
        return f"{quote(str(name), safe='')}/{self.id}"


@dataclass
class Running:
    """A turn under way in the conversation at `place`. A decision has no `text`."""

    place: Place
    text: str | None = None
    approves: bool = False
    words: str = ""
    revision: int = 0  # Once the row is past this, the turn has been saved or never can be.
    began: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class TurnRunner:
    """Runs one turn at a time for each conversation. Whatever goes wrong is raised as a `Refusal`."""

    factory: Factory
    store: Store
    explain: Explain | None = None
    running: dict[asyncio.Task[Turn], Running] = field(default_factory=dict)

    async def create(self, user: object = None) -> str:
        place = Place(secrets.token_hex(16), user)
        with self._refusing():
            await self.store.save(place.row, State())
        return place.id

    async def read(self, place: Place) -> State:
        with self._refusing():
            await self._load(place)
            return await self._open(place).state()

    def under_way(self, place: Place, state: State) -> Running | None:
        here = (turn for turn in self.running.values() if turn.place.id == place.id)
        return next((turn for turn in here if turn.revision >= state.revision), None)

    async def start(self, turn: Running, action: Action) -> asyncio.Task[Turn]:
        """Begin a turn, which runs to its end even if the caller hangs up.

        The test for a busy conversation only saves a wasted request to the model. It cannot see other workers: what
        keeps turns apart is the store, which refuses the later of two saves.
        """
        with self._refusing():
            state = await self._load(turn.place)
        if self.under_way(turn.place, state):
            raise Refusal(409, "This conversation is busy with another message. Wait for that reply, then send again.")
        turn.revision = state.revision + (1 if turn.approves else 0)  # An approval saves once before its call runs.
        task = asyncio.create_task(self._run(turn.place, action))
        self.running[task] = turn
        task.add_done_callback(self.running.pop)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # There may be nobody left to tell.
        return task

    async def stop(self, place: Place) -> None:
        """Save the row as it is, so that no turn that is under way, on any worker, can be saved after it."""
        with self._refusing(), suppress(ConversationBusy):  # The turn finished first.
            await self.store.save(place.row, await self._load(place))
            for task, turn in self.running.items():
                if turn.place.id == place.id and not turn.approves:  # An approved call must not be cut in half.
                    task.cancel()

    async def delete(self, place: Place) -> None:
        await self.stop(place)
        with self._refusing():
            if delete := getattr(self._open(place), "delete", None):  # It may keep more than its row.
                await delete()
            await delete_row(self.store, place.row)

    async def _run(self, place: Place, action: Action) -> Turn:
        with self._refusing():
            try:
                async with asyncio.timeout(TURN_SECONDS):
                    return await action(self._open(place))
            except asyncio.CancelledError:
                raise Refusal(409, "This turn was stopped, and was not kept.") from None

    def _open(self, place: Place) -> StoredConversation:
        wants_user = place.user is not None and "user" in inspect.signature(self.factory).parameters
        return self.factory(self.store, place.row, **({"user": place.user} if wants_user else {}))

    async def _load(self, place: Place) -> State:
        # Rows that were made some other way may have ids that can be guessed, so those are not served.
        if not _ID.fullmatch(place.id) or (state := await self.store.load(place.row)) is None:
            raise Refusal(404, "There is no conversation with this id. Start one with POST /conversations.")
        return state

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise refusal_for(error, self.explain) from None
