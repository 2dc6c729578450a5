"""A worker for code that may never end. It has a thread and an event loop of its own, and can be stopped."""

import asyncio
import ctypes
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from typing import Any


class Stop(BaseException):
    """Raised inside a thread to end it."""


class _BlockForever(BaseException):
    """An exception for code that swallows even Stop. The thread must build it to catch it, and blocks there."""

    def __init__(self) -> None:
        threading.Event().wait()


class _DaemonExecutor(ThreadPoolExecutor):
    """The loop's executor, on which the SDK runs plain tools. Its threads can be stopped, and never delay an exit."""

    def __init__(self) -> None:
        super().__init__()
        self.started: list[threading.Thread] = []

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()

        def work() -> None:
            try:
                future.set_result(function(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        thread = threading.Thread(target=work, name="check", daemon=True)
        self.started.append(thread)
        thread.start()
        return future


class Worker:
    """One run of an async function, which sees none of the caller's context variables."""

    def __init__(self) -> None:
        self.error: BaseException | None = None
        self._ended = threading.Event()
        self._threads = _DaemonExecutor()
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(self._threads)
        self._loop.set_exception_handler(lambda loop, context: None)

    def start(self, function: Callable[[], Awaitable[None]]) -> None:
        self._threads.submit(Context().run, self._run, function)

    def wait(self, seconds: float) -> bool:
        """Whether the run ended in time. The limit is processor time, so that a busy computer fails nobody."""
        busy_until, waiting_until = time.process_time() + seconds, time.monotonic() + 3 * seconds
        while not self._ended.wait(0.02):
            if time.process_time() > busy_until or time.monotonic() > waiting_until:
                return False
        return True

    def end(self, error: BaseException | None) -> None:
        """Record how the run ended. Only the first call counts."""
        if not self._ended.is_set():
            self.error = error
            self._ended.set()

    def park(self, error: BaseException) -> None:
        """End the run from inside, with no exception for a retry loop to catch. The caller stays here until `stop`."""
        self.end(error)
        while True:
            time.sleep(0.01)

    def stop(self) -> None:
        """End every thread of the run. One that is blocked in a system call ends when that returns."""
        self.end(Stop())
        with suppress(RuntimeError):  # The loop has closed already.
            self._loop.call_soon_threadsafe(self._cancel)
        for error in (Stop, Stop, _BlockForever):
            for thread in list(self._threads.started):
                thread.join(0.2)
                if thread.is_alive() and thread.ident:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), ctypes.py_object(error))

    def _run(self, function: Callable[[], Awaitable[None]]) -> None:
        try:
            self._loop.run_until_complete(function())
            self.end(None)
        except BaseException as error:
            self.end(error)
        try:
            if left := self._cancel():
                self._loop.run_until_complete(asyncio.wait(left))
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        finally:
            self._loop.close()

    def _cancel(self) -> set[asyncio.Task[Any]]:
        tasks = asyncio.all_tasks(self._loop)
        for task in tasks:
            task.cancel()
        return tasks
