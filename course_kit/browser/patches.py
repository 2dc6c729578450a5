"""Changes to other libraries, which expect threads or differ under Pyodide. Our own code asks `PLATFORM` instead."""

import asyncio
import sys
from collections.abc import Callable
from typing import Any

import anyio.to_thread
from pyodide.ffi import jsnull
from pyodide_kernel.comm import Comm

from . import plain_regex


def apply() -> None:
    sys.modules["regex"] = plain_regex
    anyio.to_thread.run_sync = _run_without_a_thread  # type: ignore[assignment]
    asyncio.run = _refuse_a_second_loop  # type: ignore[assignment]
    _let_none_reach_widgets()


async def _run_without_a_thread(function: Callable[..., Any], *args: Any, **_: Any) -> Any:
    """FastAPI would run a plain `def` on a thread."""
    return function(*args)


def _refuse_a_second_loop(main: object, **_: object) -> None:
    """Pyodide lets `asyncio.run` work inside a running loop. Lesson 03 shows that a notebook does not."""
    raise RuntimeError("asyncio.run() cannot be called from a running event loop")


def _let_none_reach_widgets() -> None:
    """Pyodide passes None on as undefined, which JSON drops. A button that was hidden would never come back."""

    def with_nulls(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: with_nulls(each) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [*map(with_nulls, value)]
        return jsnull if value is None else value

    usual = Comm.publish_msg
    Comm.publish_msg = lambda comm, kind, data=None, **rest: usual(comm, kind, with_nulls(data or {}), **rest)
