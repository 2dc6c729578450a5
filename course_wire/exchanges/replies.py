"""A reply on either API, as it travels over HTTP: whole, or as a stream of events."""

import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass

import httpx2

from course_model import search
from course_model.api import completions, responses
from course_model.api.assembly import assemble
from course_model.api.completions import Json

OnEnd = Callable[[Json | None, list[Json]], None]

_FINISHED = ("response.completed", "response.incomplete")


def is_whole(reply: Json) -> bool:
    """Whether it is a finished reply, and no error."""
    match reply:
        case {"choices": [{"message": dict(), "finish_reason": _}, *_]}:
            return True
        case {"output": list(items)} if all(isinstance(item, dict) for item in items):
            return not reply.get("error") and reply.get("status") in (None, "completed", "incomplete")
    return any(api.is_reply(reply) for api in search.APIS)


async def parts_of(reply: Json, request: Json) -> AsyncGenerator[Json, None]:
    """A finished reply as the request asks for it: on its API, and whole or as chunks or events."""
    if "messages" not in request:
        response = responses.as_response(reply) if "choices" in reply else reply
        parts = responses.events(response) if request.get("stream") else [response]
    elif request.get("stream"):
        message = reply["choices"][0]["message"]
        others = [name for name in message if name not in ("role", "content", "tool_calls") and message[name]]
        parts = [*(completions.text_chunk(message[name], name) for name in others), *completions.chunks(reply)]
    else:
        parts = [reply]
    for part in parts:
        yield part


async def as_http_response(parts: AsyncGenerator[Json, None], request: Json) -> httpx2.Response:
    """The HTTP response that carries these parts. A failure before the first is raised here, not under status 200."""
    first = await anext(parts)
    if request.get("stream"):
        return httpx2.Response(200, headers={"content-type": "text/event-stream"}, stream=_Events(first, parts))
    await parts.aclose()
    return httpx2.Response(200, text=json.dumps(first), headers={"content-type": "application/json"})


async def observed(response: httpx2.Response, request: Json, on_end: OnEnd) -> httpx2.Response:
    """The same response, and a stream is not held up.

    At its end, `on_end` is given the reply, if that was whole, and the chunks or events that it came in.
    """
    if request.get("stream") and response.is_success:
        headers = [each for each in response.headers.items() if each[0] not in ("content-encoding", "content-length")]
        stream = _ObservedStream(response, on_end)
        return httpx2.Response(response.status_code, headers=headers, stream=stream, request=response.request)
    body = await response.aread()
    on_end(*_whole_reply(body if response.is_success else b"", is_stream=False))
    return response


def _whole_reply(body: bytes, is_stream: bool) -> tuple[Json | None, list[Json]]:
    with suppress(ValueError, LookupError, TypeError, AttributeError):  # A server may send anything.
        events = re.split(rb"\n\n", b"\n".join(body.splitlines())) if is_stream else []
        data = [b"\n".join(re.findall(rb"(?m)^data:(.*)", event)).strip() for event in events]
        parts = [json.loads(each) for each in data if each not in (b"", b"[DONE]")]
        if is_whole(reply := _added_up(parts, b"[DONE]" in data) if is_stream else json.loads(body)):
            return reply, parts
    return None, []


def _added_up(parts: list[Json], is_done: bool) -> Json:
    """What a stream adds up to. It is empty if the stream broke off, or reported an error."""
    if any(part.get("error") for part in parts):
        return {}
    if ending := next((part["response"] for part in parts if part.get("type") in _FINISHED), None):
        items = [part["item"] for part in parts if part.get("type") == "response.output_item.done"]
        return dict(ending, output=ending.get("output") or items)
    choices = [choice for part in parts for choice in part.get("choices") or []]
    is_finished = any(choice.get("finish_reason") for choice in choices) or (choices and is_done)
    return assemble(parts) if is_finished else {}


@dataclass
class _Events(httpx2.AsyncByteStream):
    first: Json
    rest: AsyncGenerator[Json, None]

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield completions.sse(self.first)
        async for chunk in self.rest:
            yield completions.sse(chunk)
        yield completions.DONE

    async def aclose(self) -> None:
        await self.rest.aclose()


class _ObservedStream(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, on_end: OnEnd) -> None:
        self._response, self._on_end, self._received = response, on_end, bytearray()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for piece in self._response.aiter_bytes():
            self._received += piece
            yield piece

    async def aclose(self) -> None:
        try:
            self._on_end(*_whole_reply(bytes(self._received), is_stream=True))
        finally:
            await self._response.aclose()
