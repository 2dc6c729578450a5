"""Prompts that the model has read, kept on disk so that it need not read them again.

Reading is the slow part, and one turn of an agent goes through half a dozen prompts whose beginnings never change.
llama.cpp's memory of a prompt takes 0.2 MB a token: too much to keep them all in 3.5 GB, but quick to load from a file.
This is only bookkeeping. llama.cpp checks what it holds against each prompt, so a mistake here costs time and no more.
"""

import shutil
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from os.path import commonprefix
from pathlib import Path

CACHE_BYTES = 2_000_000_000
WORTH_SAVING = 160  # Characters, about a second of reading.
WORTH_LOADING = 16

Move = Callable[[str, str], Awaitable[bool]]  # Has llama.cpp "save" or "restore" a file, and says whether it did.


@dataclass
class PromptCache:
    folder: Path
    in_memory: str = ""
    _files: dict[str, str] = field(default_factory=dict)  # Each file's text, the least recently used first.

    async def prepare(self, prompt: str, move: Move) -> None:
        """Put away the text in memory if `prompt` would displace it, and fetch the one that begins most like it."""
        held, self.in_memory = self.in_memory, ""  # Unknown, should this be cancelled.
        lost = len(held) - max(_shared(held, text) for text in [prompt, *self._files.values()])
        if lost >= WORTH_SAVING:
            await self._save(held, move)
        best = max(self._files, key=lambda name: _shared(prompt, self._files[name]), default=None)
        if best and _shared(prompt, self._files[best]) >= _shared(prompt, held) + WORTH_LOADING:
            self._files[best] = self._files.pop(best)
            if not await move("restore", best):
                self._drop(best)

    async def _save(self, text: str, move: Move) -> None:
        with suppress(OSError):
            if shutil.disk_usage(self.folder).free < CACHE_BYTES:
                return
            name = uuid.uuid4().hex
            self._files[name] = text
            if not await move("save", name):
                return self._drop(name)
            for other, older in list(self._files.items())[:-1]:
                if len(older) - _shared(older, text) < WORTH_SAVING:
                    self._drop(other)
            while sum(file.stat().st_size for file in self.folder.iterdir()) > CACHE_BYTES and self._files:
                self._drop(next(iter(self._files)))

    def _drop(self, name: str) -> None:
        del self._files[name]
        with suppress(OSError):
            (self.folder / name).unlink()


def _shared(one: str, other: str) -> int:
    return len(commonprefix([one, other]))
