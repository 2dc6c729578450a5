"""The state of one request as it passes through the transport."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any

from course_model.api.completions import Json

from ..cassettes.cassette import CassetteLookup
from ..errors import CourseError
from ..exchanges.exchange import Exchange
from ..history import split_turns
from ..hooks import wants_recordings
from ..providers.known_models import ModelMemory
from ..settings import Settings
from ..window import TrimReport, newest_turns, room_in, size_of

log = logging.getLogger(__name__)


@dataclass
class RequestContext:
    """One request's state. `body` is as the SDK wrote it, and `exchange` is what X-ray will be told."""

    body: Json
    configured: Settings | None
    memory: ModelMemory
    exchange: Exchange
    report: TrimReport = field(default_factory=lambda: TrimReport(may_trim=False))
    is_in_conversation: bool = False
    lookup: CassetteLookup | None = None  # Its place in the active cassette.

    @property
    def settings(self) -> Settings:
        if self.configured is None:
            raise CourseError("No model is set up yet. Run setup() first.")
        return self.configured

    @property
    def is_for_builtin(self) -> bool:
        """Whether it is for the model that the recordings were made with."""
        return wants_recordings.get() or (self.settings.provider == "builtin" and not self.settings.gguf)

    @property
    def on_our_server(self) -> bool:
        return self.is_for_builtin or self.settings.provider == "builtin"

    def note(self, **facts: Any) -> None:
        self.exchange = replace(self.exchange, **facts)

    def note_change(self, *changes: str) -> None:
        """Tell X-ray how the request that is sent differs from the one that was written."""
        self.note(changes=(*self.exchange.changes, *changes))

    def warn(self, *notes: str) -> None:
        """Tell the user what is wrong with the reply: in the turn's notes, or with no conversation, in the log."""
        self.report.notes += notes
        reply = self.exchange.message or {}
        is_empty = not (reply.get("content") or reply.get("tool_calls"))  # Then the SDK raises an error of its own.
        if notes and not self.is_in_conversation and not is_empty:
            log.warning(" ".join(notes))

    def trimmed(self, request: Json, window: int | None, share: float = 1) -> Json:
        """The request without the turns that do not fit `window`, or that are beyond this `share` of its history."""
        system, history = _split(request)
        old = []
        if window and self.report.may_trim:
            fixed = [{"content": request.get("instructions")}, *system, *request.get("tools", [])]
            kept = newest_turns(history, min(room_in(window, fixed), int(size_of(history) * share)))
            old = history[: len(history) - len(kept)]
        return self._without(request, old)

    def as_recorded(self, request: Json, left_out: int) -> Json:
        """The request without as many turns, in all, as were `left_out` when its reply was recorded."""
        more = max(0, left_out - len(split_turns(self.report.left_out)))
        return self._without(request, [item for turn in split_turns(_split(request)[1])[:more] for item in turn])

    def _without(self, request: Json, old: list[Json]) -> Json:
        self.report.left_out += old
        self.note(left_out=len(split_turns(self.report.left_out)))
        if not old:
            return request
        name, gone = "messages" if "messages" in request else "input", set(map(id, old))
        return request | {name: [item for item in request[name] if id(item) not in gone]}


def _split(request: Json) -> tuple[list[Json], list[Json]]:
    """A request's system messages, and its history."""
    items = request.get("messages", request.get("input"))
    items = items if isinstance(items, list) else []
    system = [item for item in items if item.get("role") in ("system", "developer")]
    return system, [item for item in items if item not in system]
