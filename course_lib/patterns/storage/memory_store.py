"""Conversations in a dictionary."""

import threading
import time
from dataclasses import replace

from ..turns import ConversationBusy
from .state import BUSY, State, StoredRow, owner_of


class MemoryStore:
    """A store of conversations that lasts as long as the object. Like a database, it keeps and gives copies."""

    def __init__(self) -> None:
        self._rows: dict[str, tuple[int, str]] = {}
        self._created: dict[str, int] = {}
        self._lock = threading.Lock()

    async def load(self, id: str) -> State | None:
        with self._lock:
            row, created = self._rows.get(id), self._created.get(id)
        return replace(State.loads(row[1]), created=created) if row else None

    async def save(self, id: str, state: State) -> State:
        saved = replace(state, revision=state.revision + 1)
        with self._lock:
            is_same_row = not state.revision or state.created in (None, self._created.get(id))
            if self._rows.get(id, (0, ""))[0] != state.revision or not is_same_row:
                raise ConversationBusy(BUSY)
            self._rows[id] = (saved.revision, saved.dumps())
            return replace(saved, created=self._created.setdefault(id, time.time_ns() // 1000))

    async def delete(self, id: str) -> None:
        with self._lock:
            self._rows.pop(id, None)
            self._created.pop(id, None)

    async def newest(self, owner: str, count: int, before: tuple[int, str] | None = None) -> list[StoredRow]:
        """Up to `count` of the rows whose ids are `OWNER/...`, newest first, from below `(created, id)` if given."""
        with self._lock:
            owned = [(created, id) for id, created in self._created.items() if owner_of(id) == owner]
            page = sorted((each for each in owned if before is None or each < before), reverse=True)[:count]
            return [StoredRow(id, created, self._rows[id][1]) for created, id in page]
