"""The log of this process's requests and replies, which X-ray and `capture` read."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from .exchanges.exchange import Exchange
from .hooks import set_context_var
from .secrets.documents import hide_in_exchanges
from .secrets.sources import known_secrets


@dataclass
class Log:
    """Recent exchanges in bursts. A burst is what one cell, or one chat message, sent."""

    exchanges: deque[Exchange] = field(default_factory=lambda: deque(maxlen=2000))
    is_in_notebook: bool = False
    _burst: int = 0
    _closed: bool = False

    def is_on(self) -> bool:
        """A web service's requests are its users' own, so they are kept only in a notebook, where X-ray can be seen."""
        return self.is_in_notebook or not is_serving.get()

    def add(self, exchange: Exchange) -> None:
        self._burst = 1 if self._closed else self._burst + 1
        self._closed = False
        self.exchanges.append(exchange)

    def mark(self) -> None:
        """Let the next exchange start a new burst."""
        self._closed = True

    def latest(self, last: int | None = None) -> list[Exchange]:
        """The latest burst, or the `last` so many exchanges."""
        count = self._burst if last is None else last
        return list(self.exchanges)[-count:] if count > 0 else []


LOG = Log()
_listeners: ContextVar[tuple[list[Exchange], ...]] = ContextVar("listeners", default=())
_hidden: ContextVar[bool] = ContextVar("hidden", default=False)
is_serving: ContextVar[bool] = ContextVar("is_serving", default=False)  # True while the web service answers.


def observe(exchange: Exchange, keys: Iterable[str | None] = ()) -> None:
    """Pass a finished exchange to X-ray and to every open `capture`, without any secret or the client's `keys`."""
    listeners = [each.append for each in _listeners.get()]
    if LOG.is_on() and not _hidden.get():
        listeners.append(LOG.add)
    if listeners:
        (shown,) = hide_in_exchanges([exchange], known_secrets(keys))
        for listener in listeners:
            listener(shown)


def exchanges(last: int | None = None) -> list[Exchange]:
    """The requests that `xray(last)` shows, as a list of `Exchange`."""
    return LOG.latest(last)


@contextmanager
def capture(*, hide: bool = False) -> Iterator[list[Exchange]]:
    """Collect an `Exchange` for each request made inside the block. With `hide`, X-ray does not see them. For example:

    with capture() as sent:
        await Runner.run(agent, "Hello")
    assert sent[0].request["messages"][-1]["content"] == "Hello"
    """
    seen: list[Exchange] = []
    with set_context_var(_listeners, (*_listeners.get(), seen)), set_context_var(_hidden, hide or _hidden.get()):
        yield seen
