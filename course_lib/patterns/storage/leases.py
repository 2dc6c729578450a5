"""A lease: a note in a conversation's row that some process is at work on it, for the other processes to see."""

import os
import platform
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

LEASE_SECONDS = 630.0  # A little longer than the service allows a turn.

_held: set[str] = set()  # The tokens of this process's own leases.


@dataclass(frozen=True)
class Lease:
    """Which process took the lease, and when. `message_id` is that of the message it is answering, if it has one."""

    token: str
    host: str
    pid: int
    began: float
    message_id: str | None = None

    @property
    def is_live(self) -> bool:
        """Whether its holder may still be at work. Of a process on another computer, only time can tell."""
        if time.time() - self.began > LEASE_SECONDS:
            return False
        if self.host != platform.node():
            return True
        return self.token in _held if self.pid == os.getpid() else _was_running(self.pid, self.began)


@contextmanager
def leased(message_id: str | None = None) -> Iterator[Lease]:
    """A new lease, which this process holds until the block ends."""
    lease = Lease(secrets.token_hex(8), platform.node(), os.getpid(), time.time(), message_id)
    _held.add(lease.token)
    try:
        yield lease
    finally:
        _held.discard(lease.token)


def _was_running(pid: int, since: float) -> bool:
    """Whether this process has been running since then. One that started later has only been given the same number."""
    import psutil  # A browser has neither this nor other processes.

    try:
        process = psutil.Process(pid)
        return bool(process.status() != psutil.STATUS_ZOMBIE and process.create_time() < since + 1)
    except psutil.Error:
        return False
