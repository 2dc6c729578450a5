"""The active cassette: the one whose `with` block the code is in."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .cassette import Cassette

_open: list[Cassette] = []
_entered: ContextVar[Cassette | None] = ContextVar("cassette", default=None)


def active_cassette() -> Cassette | None:
    """This task's cassette, or else the latest: a thread or a test runner's task does not inherit the context."""
    return _entered.get() if _entered.get() in _open else next(reversed(_open), None)


@contextmanager
def activate(cassette: Cassette) -> Iterator[None]:
    outer = _entered.get()
    _open.append(cassette)
    _entered.set(cassette)
    try:
        yield
    finally:
        _open.remove(cassette)
        cassette.close()
        _entered.set(outer)  # A token could not be used here: a fixture may end the block in another context.
