"""What a client has learnt of each model. It is kept for as long as the process lives."""

from collections import defaultdict
from dataclasses import dataclass, field

from course_model.api.completions import Json

_STANDARD_CALL_FIELDS = ("id", "index", "type", "function")
_THINKING_FIELDS = ("reasoning_content", "reasoning_details")
_MAX_CALLS = 10_000


@dataclass(frozen=True)
class ModelMemory:
    """A provider may add fields to a call, or to its message, and refuse a history that comes back without them.

    The SDK drops those that it does not know, so we note them on the way in, and give them back to that model alone.
    `quirks` and `accepted`, the estimated tokens of the longest request that was answered, are by address and model,
    and so are the `windows` that Ollama last reported. `is_ollama` is by address.
    """

    quirks: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    accepted: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    windows: dict[str, int] = field(default_factory=dict)
    is_ollama: dict[str, bool] = field(default_factory=dict)
    _extras: dict[tuple[str, ...], Json] = field(default_factory=dict)

    def note(self, model: str, message: Json) -> None:
        for call in message.get("tool_calls") or []:
            extras = {name: call[name] for name in call if name not in _STANDARD_CALL_FIELDS}
            thinking = {name: message[name] for name in _THINKING_FIELDS if message.get(name)}
            for key, fields in ((_key(model, call)[:-1], extras), (_key(model, call), thinking)):
                self._extras.pop(key, None)
                if fields:
                    self._extras[key] = fields
        while len(self._extras) > 2 * _MAX_CALLS:
            del self._extras[next(iter(self._extras))]

    def restore(self, request: Json) -> Json:
        """A copy of the request, in which each call and its message have the fields that they came with."""

        def restored(message: Json) -> Json:
            if not isinstance(message, dict) or not message.get("tool_calls"):
                return message
            calls = [self._extras.get(_key(request["model"], call)[:-1], {}) | call for call in message["tool_calls"]]
            return self._extras.get(_key(request["model"], calls[0]), {}) | message | {"tool_calls": calls}

        return request | {"messages": list(map(restored, request["messages"]))} if "messages" in request else request


def _key(model: str, call: Json) -> tuple[str, ...]:
    """An id may recur in another conversation, so thinking is found by the arguments too. Those can be edited."""
    function = call.get("function") or {}
    digest = str(hash(str(function.get("arguments"))))  # They hold what a user said, which a service must not keep.
    return model, str(call.get("id")), str(function.get("name")), digest
