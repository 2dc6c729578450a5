"""What is kept of a conversation, and what a store must do: hold it as one row, replaced whole or not at all."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from .turns import ConversationBusy, ConversationError, Pending

FORMAT = 1
BUSY = "Another message reached this conversation first, so this one was not kept. Send it again."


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
class State:
    """All that there is to know about a conversation. `revision` counts its saves.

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

    @property
    def pending(self) -> Pending | None:
        return self.paused.pending if self.paused else None

    def dumps(self) -> str:
        return json.dumps({"format": FORMAT, **vars(self)}, default=vars)

    @staticmethod
    def loads(text: str) -> "State":
        try:
            data = json.loads(text)
            if (found := data.pop("format")) != FORMAT:
                raise StoreError(
                    f"This conversation was saved in format {found}, and this code reads format {FORMAT}. "
                    "Use the version that saved it, or a conversation with another id."
                )
            if paused := data["paused"]:
                data["paused"] = Paused(**paused | {"pending": Pending(**paused["pending"])})
            return State(**data)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise StoreError("This conversation's row is damaged. Restore it, or use another id.") from error


class Store(Protocol):
    async def load(self, id: str) -> State | None:
        """A copy of the conversation, or None if it was never saved."""

    async def save(self, id: str, state: State) -> State:
        """Store `state`, and return it with its next revision.

        If the stored revision is no longer `state.revision`, someone else saved first: raise `ConversationBusy`.
        """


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
