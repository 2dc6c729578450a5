"""A script: replies that a person wrote, given as chat completions in place of a model's."""

import json
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from course_model.api import completions
from course_model.api.completions import Json

from .errors import CourseError


class OutOfReplies(CourseError):
    """More requests were made than the script has replies."""


@dataclass(frozen=True)
class ScriptedCall:
    name: str
    arguments: str


def call(name: str, raw: str | None = None, /, **arguments: Any) -> ScriptedCall:
    """A tool call, as a reply for `scripted`. `raw` gives the arguments as text, which need not be valid JSON."""
    return ScriptedCall(name, json.dumps(arguments, ensure_ascii=False) if raw is None else raw)


Reply = str | ScriptedCall | Sequence[str | ScriptedCall] | BaseException | Callable[[Json], Any]


@dataclass
class Script:
    """Replies to give in order, and the bodies of the requests that asked for them."""

    replies: Sequence[Reply]
    then: Reply | None = None
    requests: list[Json] = field(default_factory=list)
    _ids: set[str] = field(default_factory=set)

    def next_reply(self, request: Json) -> Json:
        self.requests.append(request)
        number = len(self.requests)
        reply = self.replies[number - 1] if number <= len(self.replies) else self.then
        if reply is None:
            raise OutOfReplies(f"This is request {number}, but the script has replies for only {len(self.replies)}.")
        given: Any = reply(request) if callable(reply) else reply
        if isinstance(given, BaseException):
            raise given
        parts = [given] if isinstance(given, str | ScriptedCall) else given
        texts = [part for part in parts if isinstance(part, str)]
        self._ids |= {past["id"] for message in request["messages"] for past in message.get("tool_calls") or []}
        calls = [self._tool_call(part) for part in parts if isinstance(part, ScriptedCall)]
        return completions.completion("".join(texts) if texts else None, calls)

    def _tool_call(self, part: ScriptedCall) -> Json:
        unused = next(name for number in count(1) if (name := f"scripted_{number}") not in self._ids)
        self._ids.add(unused)
        return {"id": unused, "type": "function", "function": {"name": part.name, "arguments": part.arguments}}


active_script: ContextVar[Script | None] = ContextVar("script", default=None)
