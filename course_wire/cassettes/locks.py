"""Locks that processes share while they record on one cassette. Their files are kept out of the user's project."""

import asyncio
import hashlib
import os
import tempfile
import time
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ..errors import CourseError

LONGEST_WAIT = 600  # Seconds.


def lock_for(cassette: Path, request_key: str = "") -> BaseFileLock:
    """The lock on the file, or on one request in it. Whoever holds it may take it again, from any thread."""
    name = hashlib.sha256(os.fsencode(f"{os.path.expanduser('~')} {cassette.resolve()} {request_key}")).hexdigest()[:24]
    return FileLock(Path(tempfile.gettempdir(), f"course-cassette-{name}.lock"), thread_local=False)


async def acquire(lock: BaseFileLock, cassette: Path) -> None:
    """Wait for the lock, and let other tasks run meanwhile. Raises CourseError."""
    deadline = time.monotonic() + LONGEST_WAIT
    while time.monotonic() < deadline:
        try:
            lock.acquire(blocking=False)
            return
        except Timeout:
            await asyncio.sleep(0.05)
    raise CourseError(
        f"Another test or task has been recording this very request on {cassette} for {LONGEST_WAIT // 60} minutes, "
        "and both must get the same reply. Record them one at a time, or give each a cassette of its own."
    )
