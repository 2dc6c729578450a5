"""Atomic writes, for recordings and every other file that the course saves."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: str | bytes, like: Path | None = None) -> None:
    """Write bytes, or text as UTF-8. A reader, or a crash, sees the old file or the new one, never a part.

    The file gets the permissions of the one that it replaces, or those of `like` if that is given.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            with suppress(OSError):  # There is no such file yet, or this disk has no permissions.
                shutil.copymode(like or path, draft)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
