"""What has crossed the wire in this process: the log that X-ray reads."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from course_model import responses

Json = dict[str, Any]
Value = TypeVar("Value")
Source = Literal["recorded", "live", "scripted", "unseen"]
PATHS = ("/chat/completions", "/responses")


@dataclass(frozen=True)
class Exchange:
    """One request, on either API, and its response or the reason why there was none.

    `request` is what was sent: `left_out` counts the turns that it went without, and `changes` are its other
    differences from what was written. `response` is what the SDK got: where it needed `repairs`, `arrived` holds the
    reply or the chunks that really came.
    """

    request: Json
    response: Json | None
    source: Source
    model: str
    window: int | None = None  # Tokens that the model can hold, where that is known.
    seconds: float = 0.0  # For a recording, the time that it took when it was recorded.
    error: str | None = None
    left_out: int = 0
    changes: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()
    arrived: tuple[Json, ...] = field(default=(), repr=False)
    thinking: str = ""  # What a repair took out of the reply's text.
    warning: str = ""

    @property
    def messages(self) -> list[Json]:
        """The request's messages. The Responses API's instructions and items are given in the same form."""
        return list(self.request["messages"]) if "messages" in self.request else responses.messages_of(self.request)

    @property
    def completion(self) -> Json:
        """The response as a chat completion, whichever API it came on. It is empty if there was none."""
        reply = self.response or {}
        return reply if not reply or "choices" in reply else responses.as_completion(reply)

    @property
    def message(self) -> Json | None:
        """The assistant's message."""
        return self.completion["choices"][0]["message"] if self.response else None

    @property
    def prompt_tokens(self) -> int | None:
        return (self.completion.get("usage") or {}).get("prompt_tokens")

    @property
    def completion_tokens(self) -> int | None:
        return (self.completion.get("usage") or {}).get("completion_tokens")

    @property
    def prompts(self) -> list[Json]:
        """The exact texts that the built-in model read and wrote: `step`, `prompt`, `output` and `tokens` of each."""
        return list((self.response or {}).get("prompts", []))


@dataclass
class Log:
    """Recent exchanges in bursts. A burst is what one cell, or one chat message, sent."""

    exchanges: deque[Exchange] = field(default_factory=lambda: deque(maxlen=2000))
    _burst: int = 0
    _closed: bool = False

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
wants_recordings: ContextVar[bool] = ContextVar("wants_recordings", default=False)
# The tap calls the first of these for every request, and the second for one that is about to reach a model.
before_request: ContextVar[Callable[[], None]] = ContextVar("before_request", default=lambda: None)
before_live_request: ContextVar[Callable[[], None]] = ContextVar("before_live_request", default=lambda: None)
# Hears what a live model is doing, in words for whoever is waiting.
on_step: ContextVar[Callable[[str], None]] = ContextVar("on_step", default=lambda words: None)


@contextmanager
def holding(variable: ContextVar[Any], value: Value) -> Iterator[Value]:
    """Give a context variable this value, for the length of the block."""
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def observe(exchange: Exchange) -> None:
    """Pass a finished exchange to X-ray and to every open `capture`."""
    for listener in _listeners.get():
        listener.append(exchange)
    if not _hidden.get():
        LOG.add(exchange)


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
    with holding(_listeners, (*_listeners.get(), seen)), holding(_hidden, hide or _hidden.get()):
        yield seen


@contextmanager
def recorded() -> Iterator[None]:
    """Inside the block the built-in model and its recordings answer, whichever provider is set up."""
    with holding(wants_recordings, True):
        yield
