"""The wire tap: the HTTP transport under the SDK. It finds each request a reply, and tells X-ray of both."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field, replace

import httpx2

from course_model import cut_off, embeddings, replies, responses
from course_model.dialects.memory import ModelMemory
from course_model.exchanges.translated import as_asked
from course_model.settings import Settings

from ..errors import CourseError
from ..patterns import window
from . import cassettes, embedding_sources, sources, wire
from .trip import Trip
from .wire import Exchange, Json


@dataclass
class Tap(httpx2.AsyncBaseTransport):
    """Holds no connection, so it works on any event loop. With no settings, only a script can answer."""

    settings: Settings | None = None
    memory: ModelMemory = field(default_factory=ModelMemory)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not request.url.path.endswith(wire.PATHS):
            raise CourseError(
                "After setup(), only Chat Completions, Responses and Embeddings are answered, "
                f"and this is {request.url.path}.\nFor another API, make an AsyncOpenAI client of your own."
            )
        body = json.loads(await request.aread())
        default = {"encoding_format": "float"} if request.url.path.endswith(embeddings.PATH) else {"temperature": 0}
        body |= default | body
        wire.before_request.get()()
        trip = Trip(body, self.settings, self.memory, Exchange(body, None, "scripted", "a script"))
        if (ticket := window.ticket.get()) and not ticket.is_spent:
            trip.ticket, trip.is_in_conversation = ticket, True
        is_by_hand = request.headers.get("user-agent", "").startswith("AsyncOpenAI")  # The SDK has its own name.
        return await replies.served(_logged(trip) if is_by_hand else cut_off.for_the_sdk(_logged(trip)), body)


async def _logged(trip: Trip) -> AsyncGenerator[Json, None]:
    """The reply, or its parts if the request asks for a stream. However it ends, X-ray is told."""
    asked = trip.body
    source = embedding_sources if embeddings.is_request(asked) else sources
    try:
        async with aclosing(source.replies(trip)) as parts:
            async for part in parts:
                if "messages" in asked or "messages" not in trip.body:
                    yield part
                else:  # It was asked on the Responses API, and answered on the other.
                    response = responses.as_response(part)
                    for event in responses.events(response) if asked.get("stream") else [response]:
                        yield event
    except BaseException as error:
        if trip.exchange.response is None:
            trip.note(error=str(error) or "Stopped before the reply was complete.")
        raise
    finally:
        wire.observe(_redacted(as_asked(trip.exchange, asked), trip.configured))
        cassettes.keep(trip.exchange, trip.take)


def _redacted(seen: Exchange, settings: Settings | None) -> Exchange:
    if settings is None or not settings.api_key:
        return seen
    texts = {name: getattr(seen, name) for name in ("request", "response", "error", "thinking")}
    return replace(seen, **json.loads(settings.redact(json.dumps(texts))))
