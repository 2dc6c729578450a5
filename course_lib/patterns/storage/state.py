"""What is kept of a conversation, and what a store must do: hold it as one row, replaced whole or not at all."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..protocol import ConversationBusy, ConversationError, Pending
from .leases import Lease

FORMAT = 3
BUSY = "This conversation changed while your message was being answered, so it was not kept. Send it again."


class StoreError(ConversationError):
    """What is stored cannot be used. It has been left untouched."""


@dataclass(frozen=True)
class Paused:
    """A run that stopped to wait for the user's yes, with all that it takes to carry on."""

    pending: Pending
    call_id: str
    starter: str  # The agent that the run began with.
    start: int  # Where the run's items begin in the history.
    reported: int  # How many of those the user has been told about.
    run_state: dict[str, Any]  # The SDK's RunState, as JSON.


@dataclass(frozen=True)
class FilteredHistory:
    """What a handoff's filter left of the history: these `items` are sent in place of its first `covers` items.

    The agents in `exempt` are sent the whole history: the root, and the agent that handed over.
    """

    items: list[Any]
    covers: int
    exempt: list[str]


@dataclass(frozen=True)
class Undoable:
    """The last write, which a service offers to take back."""

    id: str  # What the service's caller knows it by. Unlike a ticket, it is never used again.
    line: int  # The index of its line in the transcript.
    ticket: Any  # The turn's `undo_id`, as JSON.


@dataclass(frozen=True)
class State:
    """All that is stored of a conversation: the row that a `Store` loads and saves. `revision` counts its saves.

    `history` is for the model, and is valid at all times: a call that waits for approval has a result saying that it
    did not run. `transcript` is what the user saw: `role` and `text`, and for a reply its `agent` and any `note`.
    """

    history: list[Any] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)
    active: str | None = None
    ended: bool = False
    paused: Paused | None = None
    transcript: list[dict[str, str]] = field(default_factory=list)
    revision: int = 0
    filtered: FilteredHistory | None = None
    withheld: list[str] = field(default_factory=list)  # The ids of calls whose arguments a guardrail keeps from view.
    call_lease: Lease | None = None  # Held while a confirmed call runs.
    turn_lease: Lease | None = None  # Held while a service runs a turn.
    receipts: dict[str, Any] = field(default_factory=dict)  # What a service answered, by the id of each message.
    charts: list[dict[str, Any]] = field(default_factory=list)  # Each `chart` that a service shows, and its `line`.
    undoable: Undoable | None = None
    # When the store made the row. It tells this row from a later one that has the same id and revision.
    created: int | None = field(default=None, compare=False)

    @property
    def pending(self) -> Pending | None:
        return self.paused.pending if self.paused else None

    @property
    def is_call_running(self) -> bool:
        return bool(self.call_lease and self.call_lease.is_live)

    def dumps(self) -> str:
        """The state as JSON text, for a store to keep."""
        fields = {name: value for name, value in vars(self).items() if name != "created"}
        return json.dumps({"format": FORMAT, **fields}, default=vars)

    @staticmethod
    def loads(text: str) -> "State":
        """The `State` that `dumps` wrote, in this release or an earlier one. Other text raises `ConversationError`."""
        try:  # A row in an older format lacks the later fields, and gets their defaults.
            data = json.loads(text)
            if (found := data.pop("format")) not in range(1, FORMAT + 1):
                raise StoreError(
                    f"This conversation was saved in format {found}, and this code reads formats up to {FORMAT}. "
                    "Use the version that saved it, or a conversation with another id."
                )
            if paused := data["paused"]:
                data["paused"] = Paused(**paused | {"pending": Pending(**paused["pending"])})
            parts = {"filtered": FilteredHistory, "call_lease": Lease, "turn_lease": Lease, "undoable": Undoable}
            return State(**data | {name: kind(**data[name]) for name, kind in parts.items() if data.get(name)})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise StoreError("This conversation's row is damaged. Restore it, or use another id.") from error


@dataclass(frozen=True)
class StoredRow:
    """One row of a store's `newest`: its id, when it was made in microseconds since 1970, and its state as JSON."""

    id: str
    created: int
    text: str


class Store(Protocol):
    """What holds conversations, one `State` for each id: anything with these two methods.

    Keep `state.dumps()`, and read it with `State.loads`. Add `delete(id)`, or deleting a conversation only empties its
    row. To list a user's conversations, add `newest(owner, count, before)`, as in `MemoryStore`.
    """

    async def load(self, id: str) -> State | None:
        """A copy of the conversation, or None if it was never saved."""

    async def save(self, id: str, state: State) -> State:
        """Store `state`, and return it with its next revision.

        If the stored revision is no longer `state.revision`, someone else saved first: raise `ConversationBusy`.
        """


def owner_of(id: str) -> str:
    """A row whose id is `OWNER/NAME` belongs to that owner. Any other belongs to nobody."""
    return id.rpartition("/")[0]


async def update_row(store: Store, id: str, change: Callable[[State], State | None]) -> State | None:
    """Save `change(row)`, reading the row again if someone else saves first. None from `change` saves nothing."""
    while (state := await store.load(id)) and (changed := change(state)):
        with suppress(ConversationBusy):
            return await store.save(id, changed)
    return None


async def empty_row(store: Store, id: str) -> State:
    """Empty the row, or make it. The revision still rises, so a turn that is under way cannot bring it back."""
    while True:
        with suppress(ConversationBusy):
            return await store.save(id, State(revision=(await store.load(id) or State()).revision))


async def delete_row(store: Store, id: str) -> None:
    """Remove the row, if there is one. A store need not have `delete(id)`: without it, the row is emptied."""
    if delete := getattr(store, "delete", None):
        await delete(id)
    elif await store.load(id):
        await empty_row(store, id)
