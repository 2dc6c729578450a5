"""Work that must outlast whoever began it: a confirmed call, or a save that the database could not take yet."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from .protocol import ConversationError
from .storage.leases import LEASE_SECONDS

Result = TypeVar("Result")

_tasks: set[asyncio.Task[Any]] = set()  # An event loop does not keep its tasks alive.


def start(work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
    task = asyncio.create_task(work)
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())  # There may be nobody left to tell.
    return task


async def keep_trying(save: Callable[[], Awaitable[None]]) -> None:
    """Try a save again and again, until it works or the lease that it would end has run out anyway."""
    pause, deadline = 0.1, time.monotonic() + LEASE_SECONDS
    while time.monotonic() < deadline:
        await asyncio.sleep(pause)
        try:
            return await save()
        except ConversationError:
            raise
        except Exception:  # Each driver has exceptions of its own.
            pause = min(2 * pause, 2.0)


async def finish(seconds: float = 30) -> None:
    """Before a program ends, give this event loop's work so long to finish."""
    if mine := [task for task in _tasks if task.get_loop() is asyncio.get_running_loop()]:
        await asyncio.wait(mine, timeout=seconds)
