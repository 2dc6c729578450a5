"""A trace processor that keeps the spans of a run in a list, on this computer."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import count
from threading import Lock
from typing import Any

import agents
from agents.tracing import TracingProcessor

from course_wire.hooks import set_context_var

_KINDS = {"generation": "model", "response": "model", "function": "tool", "mcp_tools": "mcp"}
_WRAPPERS = ("task", "turn")  # One of these is around every run and every request, and tells a reader nothing.


@dataclass(frozen=True)
class Span:
    """One step of a run: an "agent", a "model" request, a "tool", a "handoff", a "guardrail", "mcp" or "custom".

    `opened` and `closed` are places in the order of events, so they are the same on every run. `began` and `seconds`
    are measured. `data` is what the SDK recorded, such as a tool's `input` and `output`. An open span has no `closed`.
    """

    kind: str
    name: str
    depth: int
    opened: int
    began: float
    data: dict[str, Any]
    closed: int | None = None
    seconds: float = 0
    error: str | None = None


_listening: ContextVar[tuple[TracingProcessor, ...]] = ContextVar("listening", default=())


@contextmanager
def traced() -> Iterator[list[Span]]:
    """Collect the spans of the runs inside the block, in the order in which they began, even if a run fails.

    Other processors carry on. That includes the SDK's upload to OpenAI, until `set_trace_processors([])` removes it.
    For example:

        with traced() as spans:
            await Runner.run(agent, "Hello")
        timeline(spans)
    """
    recorder = _Recorder()
    agents.add_trace_processor(recorder)
    try:
        with set_context_var(_listening, (*_listening.get(), recorder)):
            yield recorder.spans
    finally:
        agents.remove_trace_processor(recorder)


class _Recorder(TracingProcessor):
    def __init__(self) -> None:
        self.spans: list[Span] = []
        self._places: dict[str, int] = {}
        self._depth_inside: dict[str | None, int] = {}
        self._events = count()
        self._zero = time.perf_counter()
        self._lock = Lock()  # Plain tools run on threads, and may open spans of their own.

    def on_span_start(self, span: agents.Span[Any]) -> None:
        if self not in _listening.get():  # Processors are global, and this is somebody else's run.
            return
        with self._lock:
            depth, kind = self._depth_inside.get(span.parent_id, 0), span.span_data.type
            self._depth_inside[span.span_id] = depth if kind in _WRAPPERS else depth + 1
            if kind not in _WRAPPERS:
                self._places[span.span_id] = len(self.spans)
                data, began = span.span_data.export(), time.perf_counter() - self._zero
                self.spans.append(Span(_KINDS.get(kind, kind), _name(data), depth, next(self._events), began, data))

    def on_span_end(self, span: agents.Span[Any]) -> None:
        with self._lock:
            if (place := self._places.pop(span.span_id, None)) is None:
                return
            begun, data = self.spans[place], span.span_data.export()
            seconds = time.perf_counter() - self._zero - begun.began
            self.spans[place] = replace(
                begun, name=_name(data), data=data, closed=next(self._events), seconds=seconds, error=_error(span)
            )

    def on_trace_start(self, trace: agents.Trace) -> None:
        """Only spans are kept."""

    def on_trace_end(self, trace: agents.Trace) -> None:
        """Only spans are kept."""

    def force_flush(self) -> None:
        """Nothing is waiting to be sent."""

    def shutdown(self) -> None:
        """Nothing is open."""


def _name(data: dict[str, Any]) -> str:
    if data.get("type") == "handoff":
        return f"{data['from_agent']} → {data['to_agent'] or '?'}"
    return str(data.get("name") or data.get("server") or "")


def _error(span: agents.Span[Any]) -> str | None:
    if not span.error:
        return None
    detail = (span.error.get("data") or {}).get("error")
    return f"{span.error['message']}: {detail}" if detail else span.error["message"]
