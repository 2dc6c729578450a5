"""Conversations in a dictionary."""

import threading
from dataclasses import replace

from .state import BUSY, State
from .turns import ConversationBusy


class MemoryStore:
    """A store of conversations that lasts as long as the object. Like a database, it keeps and gives copies."""

    def __init__(self) -> None:
        self._rows: dict[str, tuple[int, str]] = {}
        self._lock = threading.Lock()

    async def load(self, id: str) -> State | None:
        return State.loads(row[1]) if (row := self._rows.get(id)) else None

    async def save(self, id: str, state: State) -> State:
        saved = replace(state, revision=state.revision + 1)
        with self._lock:
            if self._rows.get(id, (0, ""))[0] != state.revision:
                raise ConversationBusy(BUSY)
            self._rows[id] = (saved.revision, saved.dumps())
        return saved

    async def delete(self, id: str) -> None:
        with self._lock:
            self._rows.pop(id, None)
