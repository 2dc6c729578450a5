"""The ledger behind the web service. Each conversation has a book of its own, in a file that goes when it goes."""

import hashlib
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock

from course_lib.apps import ledger
from course_lib.apps.ledger.sample import add_sample_data
from course_lib.patterns import Turn
from course_lib.patterns.protocol import OnText
from course_lib.patterns.storage.state import State, Store, delete_row
from course_wire.files import write_atomically

from .settings import LEDGERS


@dataclass(frozen=True)
class LedgerConversation:
    """`ledger.conversation` on a file, since any worker may get the next message. It begins with the sample data."""

    store: Store
    id: str

    @property
    def path(self) -> Path:
        return Path(LEDGERS, f"{hashlib.sha256(self.id.encode()).hexdigest()[:32]}.db")  # The id itself is a secret.

    async def state(self) -> State:
        return await self.store.load(self.id) or State()

    async def send(self, text: str, on_text: OnText | None = None) -> Turn:
        with self._open_book() as book:
            return await ledger.conversation(book, self.store, self.id).send(text, on_text)

    async def resolve(self, pending_id: str, approve: bool, edits: Mapping[str, Any] | None = None) -> Turn:
        with self._open_book() as book:
            return await ledger.conversation(book, self.store, self.id).resolve(pending_id, approve, edits)

    async def undo(self, undo_id: int | None = None) -> Turn:
        with self._open_book() as book:
            return await ledger.conversation(book, self.store, self.id).undo(undo_id)

    async def delete(self) -> None:
        self.path.unlink(missing_ok=True)
        await delete_row(self.store, self.id)

    def _open_book(self) -> closing[ledger.Ledger]:
        if not self.path.exists():
            self.path.parent.mkdir(exist_ok=True)
            with FileLock(self.path.with_name(".lock")):
                if not self.path.exists():
                    write_atomically(self.path, _sample_file())
        return closing(ledger.Ledger(self.path))


def _sample_file() -> bytes:
    """The content of a ledger's file that holds the sample data."""
    with TemporaryDirectory() as scratch, closing(ledger.Ledger(path := Path(scratch, "sample.db"))) as book:
        add_sample_data(book)
        return path.read_bytes()
