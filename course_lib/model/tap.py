"""The wire tap: the HTTP transport under the SDK. It finds each request a reply, and tells X-ray of both."""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, field, replace

import httpx2

from course_model import completions

from ..errors import CourseError
from . import sources, wire
from .call_fields import CallFields
from .settings import Settings
from .sources import Trip
from .wire import Exchange, Json


@dataclass
class Tap(httpx2.AsyncBaseTransport):
    """Holds no connection, so it works on any event loop. With no settings, only a script can answer."""

    settings: Settings | None = None
    call_fields: CallFields = field(default_factory=CallFields)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not request.url.path.endswith("/chat/completions"):
            raise CourseError(
                f"After setup(), only Chat Completions requests are answered, and this one is for {request.url.path}.\n"
                "For another API, make an AsyncOpenAI client of your own."
            )
        body = json.loads(await request.aread())
        body.setdefault("temperature", 0)
        wire.before_request.get()()
        parts = _logged(Trip(body, self.settings, self.call_fields, Exchange(body, None, "scripted", "a script")))
        first = await anext(parts)  # Fail here, not in the middle of a 200 response.
        if body.get("stream"):
            return httpx2.Response(200, headers={"content-type": "text/event-stream"}, stream=_Events(first, parts))
        await parts.aclose()
        return httpx2.Response(200, json=first)


async def _logged(trip: Trip) -> AsyncGenerator[Json, None]:
    """The completion, or its chunks if the request asks for a stream. However it ends, X-ray is told."""
    try:
        reply = await sources.first_reply(trip)
        if isinstance(reply, dict):
            trip.note(response=reply)
            for part in completions.chunks(reply) if trip.body.get("stream") else [reply]:
                yield part
        else:
            async with aclosing(reply):
                async for part in reply:
                    yield part
    except BaseException as error:
        if trip.exchange.response is None:
            trip.note(error=str(error) or "Stopped before the reply was complete.")
        raise
    finally:
        wire.observe(_redacted(trip.exchange, trip.configured))


def _redacted(seen: Exchange, settings: Settings | None) -> Exchange:
    if settings is None or not settings.api_key:
        return seen
    request, response, error = json.loads(settings.redact(json.dumps([seen.request, seen.response, seen.error])))
    return replace(seen, request=request, response=response, error=error)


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
