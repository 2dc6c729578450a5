"""Run a check with no thread, and still stop an answer that never ends. It stands in for exercises/worker.py.

The check is a task on the kernel's one event loop. Nothing can interrupt that from outside, so Python is asked to
report each jump and call in the learner's own code, and once time is up, the report raises.
"""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from contextvars import Context, ContextVar
from pathlib import Path
from types import CodeType
from typing import Any

from pyodide.ffi import run_sync

from course_lib.exercises.worker import Stop

SLOWER = 2  # A check's time limit was set for native Python.

_monitoring: Any = vars(sys)["monitoring"]
_TOOL = 4  # One of the numbers that Python has not given to debuggers and profilers.
_EVENTS = (_monitoring.events.JUMP, _monitoring.events.PY_START)
_LIBRARIES = (str(Path(__file__).parents[4]), "<frozen ")
_owner: ContextVar["Worker | None"] = ContextVar("check", default=None)


class Worker:
    """One run of an async function, which sees none of the caller's context variables."""

    def __init__(self) -> None:
        self.error: BaseException | None = None
        self._over = self._late = False
        self._seconds, self._deadline, self._modules = 0.0, 0.0, 0

    def start(self, function: Callable[[], Awaitable[None]]) -> None:
        context = Context()
        context.run(_owner.set, self)
        self._task = asyncio.get_event_loop().create_task(self._run(function), context=context)

    def wait(self, seconds: float) -> bool:
        """Whether the run ended in time."""
        self._seconds = seconds * SLOWER
        _monitoring.use_tool_id(_TOOL, "check")
        for event in _EVENTS:
            _monitoring.register_callback(_TOOL, event, self._watch)
        _monitoring.set_events(_TOOL, sum(_EVENTS))
        while not (self._over or self._is_late()):
            run_sync(asyncio.wait([self._task], timeout=0.05))
        return not self._late

    def end(self, error: BaseException | None) -> None:
        """Record how the run ended. Only the first call counts."""
        if not self._over:
            self.error, self._over = error, True

    def park(self, error: BaseException) -> None:
        """End the run from inside. A retry loop may catch this, and is then stopped as it goes round."""
        self.end(error)
        raise Stop

    def stop(self) -> None:
        """End every task of the run."""
        self.end(Stop())
        try:
            loop_tasks: set[Any] = asyncio.all_tasks()
            if tasks := [task for task in loop_tasks if task.get_context().get(_owner) is self and task.cancel()]:
                run_sync(asyncio.wait(tasks, timeout=1))
        finally:
            _monitoring.free_tool_id(_TOOL)

    async def _run(self, function: Callable[[], Awaitable[None]]) -> None:
        try:
            await function()
            self.end(None)
        except BaseException as error:
            if not self._late:
                self.end(error)

    def _is_late(self) -> bool:
        if self._modules != len(sys.modules):  # An import takes seconds here, and is no fault of the answer's.
            self._modules, self._deadline = len(sys.modules), time.monotonic() + self._seconds
        self._late |= not self._over and time.monotonic() > self._deadline
        return self._late

    def _watch(self, code: CodeType, *_: int) -> object:
        if code.co_filename.startswith(_LIBRARIES):
            return _monitoring.DISABLE
        if _owner.get() is self and (self._over or self._is_late()):
            raise Stop
        return None
