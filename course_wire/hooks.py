"""Context variables through which the code around a request steers the transport, or hears from it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Value = TypeVar("Value")

wants_recordings: ContextVar[bool] = ContextVar("wants_recordings", default=False)
# The transport calls the first of these for every request, and the second for one that is about to reach a model.
before_request: ContextVar[Callable[[], None]] = ContextVar("before_request", default=lambda: None)
before_live_request: ContextVar[Callable[[], None]] = ContextVar("before_live_request", default=lambda: None)
# Hears what a live model is doing, in words for whoever is waiting.
on_step: ContextVar[Callable[[str], None]] = ContextVar("on_step", default=lambda words: None)


@contextmanager
def set_context_var(variable: ContextVar[Any], value: Value) -> Iterator[Value]:
    """Give a context variable this value, for the length of the block."""
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


@contextmanager
def recorded() -> Iterator[None]:
    """Inside the block the built-in model and its recordings answer, whichever provider is set up."""
    with set_context_var(wants_recordings, True):
        yield
