"""The server's side of `POST /v1/responses`: a request put as Chat Completions, and the reply put back."""

import time
import uuid
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from itertools import count

from ..api import completions, responses
from ..api.completions import Json
from ..errors import ModelError
from .request_checks import ApiError

_DELTA = "response.output_text.delta"
_KINDS = (
    ("input", str | list, "text, or a list of items"),
    ("instructions", str | None, "text"),
    ("tools", list | None, "a list"),
    ("text", dict | None, "an object"),
    ("stream", bool | None, "true or false"),
)


def chat_request(request: Json) -> Json:
    """The Chat Completions request that asks for the same reply. Raises ApiError if there is none."""
    try:
        chat = responses.as_chat(request)
    except ModelError as error:
        raise ApiError(400, "unsupported_parameter", str(error)) from None
    except (AttributeError, LookupError, TypeError):
        chat = {}
    for name, kind, wording in _KINDS:
        if not isinstance(request.get(name), kind):
            raise ApiError(400, "invalid_request", f"`{name}` must be {wording}.")
    if not chat:
        message = (
            "An item of `input` or `tools`, or `text.format` or `tool_choice`, is not in the Responses API's form."
        )
        raise ApiError(400, "invalid_request", message)
    if not request["input"]:
        raise ApiError(400, "invalid_request", "`input` must not be empty.")
    return chat | {"stream": bool(request.get("stream"))}


@dataclass(frozen=True)
class ResponseBuilder:
    """Builds the response to one request. Its ids are the same in every event, and in no other response."""

    request: Json
    model: str
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    created: int = field(default_factory=lambda: int(time.time()))

    def build(self, completion: Json) -> Json:
        response = responses.as_response(completion | {"model": self.model})
        response |= {"id": f"resp_{self.token}", "created_at": self.created, "store": False}
        response |= {
            name: self.request[name] for name in ("instructions", "tools", "tool_choice") if self.request.get(name)
        }
        for place, item in enumerate(response["output"]):
            kind = "msg" if item["type"] == "message" else "fc"
            item |= {"id": f"{kind}_{self.token}{place}", "status": response["status"]}
        return response

    async def stream(self, pieces: AsyncIterator[str | Json | ApiError]) -> AsyncIterator[Json]:
        """The events for some pieces of text, which are followed by the whole completion or by why there is none."""
        numbers = count()
        async for event in self._events(pieces):
            yield event | {"sequence_number": next(numbers)}

    async def _events(self, pieces: AsyncIterator[str | Json | ApiError]) -> AsyncIterator[Json]:
        # Every reply in words begins with the same events, so they can be sent before the words are known.
        created, item_added, part_added, delta, *_ = responses.events(self.build(completions.completion("…", [])))
        yield created
        has_begun = False
        async for piece in pieces:
            if isinstance(piece, str):
                for event in () if has_begun else (item_added, part_added):
                    yield event
                has_begun = True
                yield delta | {"delta": piece}
            elif isinstance(piece, ApiError):
                error = {"code": "server_error" if piece.status >= 500 else "invalid_prompt", "message": piece.message}
                yield {
                    "type": "response.failed",
                    "response": created["response"] | {"status": "failed", "error": error},
                }
            else:
                for event in responses.events(self.build(piece))[3 if has_begun else 1 :]:
                    if not (has_begun and event["type"] == _DELTA):
                        yield event
