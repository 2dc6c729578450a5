"""A provider may put fields of its own on a tool call, and refuse a history that comes back without them.

The SDK drops those that it does not know, so the tap notes them on the way in and puts them back on the way out.
"""

from dataclasses import dataclass, field

from .wire import Json

_STANDARD = ("id", "index", "type", "function")


@dataclass(frozen=True)
class CallFields:
    """Kept for as long as the process lives, and given back only to the model that sent them."""

    _noted: dict[tuple[str, str, str], Json] = field(default_factory=dict)

    def note(self, model: str, reply: Json) -> None:
        for choice in reply["choices"]:
            for call in (choice.get("message") or {}).get("tool_calls") or []:
                self._noted[_key(model, call)] = {name: value for name, value in call.items() if name not in _STANDARD}

    def restore(self, request: Json) -> Json:
        """A copy of the request, in which each call has the fields that it came with."""

        def whole(message: Json) -> Json:
            if not isinstance(message, dict) or not message.get("tool_calls"):
                return message
            calls = [self._noted.get(_key(request["model"], call), {}) | call for call in message["tool_calls"]]
            return message | {"tool_calls": calls}

        return request | {"messages": [whole(message) for message in request["messages"]]}


def _key(model: str, call: Json) -> tuple[str, str, str]:
    return model, str(call.get("id")), str((call.get("function") or {}).get("name"))
