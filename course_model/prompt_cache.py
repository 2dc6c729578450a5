"""Prompts that the model has read, kept on disk so that it need not read them again.

Reading is the slow part, and one turn of an agent goes through half a dozen prompts whose beginnings never change.
llama.cpp's memory of a prompt takes 0.2 MB a token: too much to keep them all in memory, but quick to load from a file.
This is only bookkeeping. llama.cpp checks what it holds against each prompt, so a mistake here costs time and no more.

A file whose name begins with `PERSISTENT` holds a `Prefix` and nothing else, and outlives the server. The others hold
what users wrote, and are deleted when it stops.
"""

import hashlib
import shutil
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from os.path import commonprefix
from pathlib import Path

PERSISTENT = "opening-"
CACHE_BYTES = 2_000_000_000
MIN_CHARS_TO_SAVE = 160  # A second or two of reading.
MIN_CHARS_TO_LOAD = 16

SlotAction = Callable[[str, str], Awaitable[bool]]  # Has llama.cpp "save" or "restore" a file, and says whether it did.


@dataclass(frozen=True)
class Prefix:
    """The text with which every prompt of one kind begins. It holds nothing that a user wrote."""

    kind: str
    text: str


@dataclass
class PromptCache:
    """Decides when llama.cpp saves its one slot to a file, and which file it restores."""

    folder: Path
    model_id: str = ""  # The model and the engine. What one has read is of no use to another.
    in_memory: str = ""
    is_one_off: bool = False  # Whether that text is a question that will not be asked again.
    _files: dict[str, str] = field(default_factory=dict)  # Each file's text.
    _prompts: int = 0  # How many have been read.
    _last_used: dict[str, int] = field(default_factory=dict)  # For each file, that count at the time.

    async def prepare(self, prompt: str, slot_action: SlotAction) -> None:
        """Save the text in memory if `prompt` would displace it, and restore the one that begins most like it."""
        self._prompts += 1
        held, self.in_memory = self.in_memory, ""  # Unknown, should this be cancelled.
        lost = len(held) - max(_common_length(held, text) for text in [prompt, *self._files.values()])
        if lost >= MIN_CHARS_TO_SAVE and not self.is_one_off:
            await self._save(uuid.uuid4().hex, held, slot_action)
        best = max(self._files, key=lambda name: _common_length(prompt, self._files[name]), default=None)
        if best and _common_length(prompt, self._files[best]) >= _common_length(prompt, held) + MIN_CHARS_TO_LOAD:
            self._last_used[best] = self._prompts
            if not await slot_action("restore", best):
                self._drop(best)

    def needs(self, prefix: Prefix) -> bool:
        """Whether it has yet to be read, by this server or an earlier one, and there is room to keep it."""
        name = self._name(prefix)
        if name not in self._files and (self.folder / name).is_file():
            self._files[name] = prefix.text
        return name not in self._files and self._has_room()

    async def save_prefix(self, prefix: Prefix, slot_action: SlotAction) -> None:
        """Save the text in memory for good, in place of any older one of its kind. It must be just this prefix."""
        if self.in_memory == prefix.text:
            for older in self.folder.glob(f"{PERSISTENT}{prefix.kind}-*"):
                self._drop(older.name)
            await self._save(self._name(prefix), prefix.text, slot_action)

    def _name(self, prefix: Prefix) -> str:
        return f"{PERSISTENT}{prefix.kind}-{hashlib.sha256((self.model_id + prefix.text).encode()).hexdigest()[:16]}"

    async def _save(self, name: str, text: str, slot_action: SlotAction) -> None:
        if not self._has_room():
            return
        self._files[name], self._last_used[name] = text, self._prompts - 1
        if not await slot_action("save", name):
            return self._drop(name)
        others = [other for other in self._files if not other.startswith(PERSISTENT)]
        for other in others:
            if other != name and len(self._files[other]) - _common_length(self._files[other], text) < MIN_CHARS_TO_SAVE:
                self._drop(other)
        with suppress(OSError):
            while sum(file.stat().st_size for file in self.folder.iterdir()) > CACHE_BYTES:
                if not (kept := [other for other in self._files if other in others]):
                    break
                self._drop(min(kept, key=self._worth))

    def _worth(self, name: str) -> float:
        """The characters that only this file saves reading, divided by how long it has been unused."""
        text, age = self._files[name], self._prompts - self._last_used[name] + 1
        elsewhere = max((_common_length(text, self._files[other]) for other in self._files if other != name), default=0)
        return (len(text) - elsewhere) / age

    def _has_room(self) -> bool:
        with suppress(OSError):
            return shutil.disk_usage(self.folder).free >= CACHE_BYTES
        return False

    def _drop(self, name: str) -> None:
        self._files.pop(name, None)
        self._last_used.pop(name, None)
        with suppress(OSError):
            (self.folder / name).unlink()


def _common_length(one: str, other: str) -> int:
    return len(commonprefix([one, other]))
