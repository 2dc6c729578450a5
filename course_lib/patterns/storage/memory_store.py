"""Conversations in a dictionary."""

import threading
import time
from dataclasses import replace

from ..protocol import ConversationBusy
from .state import BUSY, State, StoredRow, owner_of


class MemoryStore:
    """A store of conversations that lasts as long as the object. Like a database, it keeps and gives copies."""

    def __init__(self) -> None:
        self._rows: dict[str, tuple[int, StoredRow]] = {}  # Each with its revision.
        self._lock = threading.Lock()

    async def load(self, id: str) -> State | None:
        _, row = self._rows.get(id, (0, None))
        return replace(State.loads(row.text), created=row.created) if row else None

    async def save(self, id: str, state: State) -> State:
        with self._lock:
            revision, row = self._rows.get(id, (0, None))
            if revision != state.revision or (row and state.created not in (None, row.created)):
                raise ConversationBusy(BUSY)
            created = row.created if row else time.time_ns() // 1000
            saved = replace(state, revision=revision + 1, created=created)
            self._rows[id] = (saved.revision, StoredRow(id, created, saved.dumps()))
        return saved

    async def delete(self, id: str) -> None:
        with self._lock:
            self._rows.pop(id, None)

    async def newest(self, owner: str, count: int, before: tuple[int, str] | None = None) -> list[StoredRow]:
        """Up to `count` of the rows whose ids are `OWNER/...`, newest first, from below `(created, id)` if given."""
        with self._lock:
            owned = {(row.created, id): row for id, (_, row) in self._rows.items() if owner_of(id) == owner}
        return [owned[key] for key in sorted(owned, reverse=True) if before is None or key < before][:count]
