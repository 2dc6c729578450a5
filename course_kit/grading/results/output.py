"""The output folder. A file that somebody has changed since grading wrote it is moved aside, never replaced."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from course_lib.paths import next_free
from course_wire.files import write_atomically

MANIFEST = ".course-grading.json"  # {"version": 1, "files": {"grades.csv": SHA-256, ...}}
VERSION = 1


class Output:
    """Writes files, named relative to `folder` with "/" between the parts. Those in `kept` were moved to `edited`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kept: list[str] = []
        self._digests: dict[str, str] = {}
        self._written: set[str] = set()
        self.edited = next_free(folder / "edited")
        with suppress(OSError, ValueError, LookupError, TypeError):  # Without it, every file counts as changed.
            manifest = json.loads((folder / MANIFEST).read_bytes())
            self._digests = dict(manifest["files"]) if manifest["version"] == VERSION else {}

    def path(self, name: str) -> Path:
        return self.folder / os.fsdecode(name.encode())  # The locale may be ASCII.

    def write(self, name: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        self._keep_if_changed(name, replacement=data)
        write_atomically(self.path(name), data)
        self._digests[name] = _digest(data)
        self._written.add(name)

    def accept(self, name: str) -> None:
        """Take the file as it stands for our own, since all that was typed in it is about to be written again."""
        if self.path(name).exists():
            self._digests[name] = _digest(self.path(name).read_bytes())

    def remove(self, name: str) -> None:
        self._keep_if_changed(name)
        self.path(name).unlink(missing_ok=True)
        self._digests.pop(name, None)

    def remove_earlier(self, prefix: str) -> None:
        """Remove what an earlier grading wrote under this prefix, and this one has not."""
        for name in self._digests.keys() - self._written:
            if name.startswith(prefix) and ".." not in name:
                self.remove(name)

    def save_manifest(self) -> None:
        write_atomically(self.folder / MANIFEST, json.dumps({"version": VERSION, "files": self._digests}))

    def _keep_if_changed(self, name: str, replacement: bytes | None = None) -> None:
        path = self.path(name)
        if path.exists() and (data := path.read_bytes()) != replacement and _digest(data) != self._digests.get(name):
            target = self.edited / path.relative_to(self.folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
            self.kept.append(name)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
