"""Cassettes for a learner's own client, which has no tap under it."""

import json
import os
from functools import cache

import httpx2
from agents.models import _openai_shared as defaults
from openai import AsyncOpenAI

from course_model.keys import in_headers
from course_model.recording import clients, deck

from ..errors import CourseError
from . import cassettes, connect, wire

NO_KEY = "no-key-but-a-cassette"
NO_MODEL = "No model is connected, so nothing can be recorded. Call course_lib.connect(), or set OPENAI_API_KEY."
NOT_ASYNC = "A cassette cannot record the OpenAI client. Use AsyncOpenAI, or make this request outside the block."


@cache
def watch() -> None:
    """From now on, a cassette that is playing takes the requests of every client."""
    default_key = defaults.get_default_openai_key

    def lent_key() -> str | None:
        """A replay needs no key, but the SDK makes no client without one. This one is never sent."""
        return default_key() or (NO_KEY if deck.playing() and not os.environ.get("OPENAI_API_KEY") else None)

    defaults.get_default_openai_key = lent_key
    clients.intercept(wire.PATHS, _handle, _refuse_blocking)


async def _handle(client: AsyncOpenAI, request: httpx2.Request, onward: clients.Onward) -> httpx2.Response:
    tape = deck.playing() if client.base_url != connect.client().base_url else None
    take = cassettes.take_from(tape, json.loads(request.content), in_headers(request.headers)) if tape else None
    if client.api_key == NO_KEY and not (take and take.found):
        raise CourseError(NO_MODEL)

    def ended(exchange: wire.Exchange) -> None:
        wire.observe(exchange)
        cassettes.keep(exchange, take)

    return await (clients.answer(request, take, onward, ended) if take else onward())


def _refuse_blocking() -> None:
    if deck.playing():
        raise CourseError(NOT_ASYNC)
