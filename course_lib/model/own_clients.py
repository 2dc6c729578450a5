"""Cassettes for a client that has no tap under it. It offers no hook, so we wrap the method that sends."""

import json
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache
from typing import Any

import httpx2
from agents.models import _openai_shared as defaults
from openai import AsyncOpenAI, OpenAI

from course_model import replies
from course_model.client import is_sent_by_us
from course_model.recording.cassette import Cassette
from course_model.recording.keys import in_headers, without_keys

from ..errors import CourseError
from . import cassettes, wire
from .builtin import as_course_errors
from .connect import client as tapped
from .wire import Exchange, Json

NO_KEY = "no-key-but-a-cassette"
NO_MODEL = "No model is connected, so nothing can be recorded. Call course_lib.connect(), or set OPENAI_API_KEY."
NOT_ASYNC = "A cassette cannot record the OpenAI client. Use AsyncOpenAI, or make this request outside the block."


@cache
def watch() -> None:
    """From now on, a cassette that is playing takes the requests of every client."""
    send, send_sync, default_key = AsyncOpenAI._send_request, OpenAI._send_request, defaults.get_default_openai_key

    def lent_key() -> str | None:
        """A replay needs no key, but the SDK makes no client without one. This one is never sent."""
        return default_key() or (NO_KEY if cassettes.playing() and not os.environ.get("OPENAI_API_KEY") else None)

    async def recorded_send(client: AsyncOpenAI, request: httpx2.Request, **options: Any) -> httpx2.Response:
        async def onward() -> httpx2.Response:
            if client.api_key == NO_KEY:
                raise CourseError(NO_MODEL)
            return await send(client, request, **options)

        is_own = client.base_url != tapped().base_url and not is_sent_by_us(client)
        tape = _cassette_for(request) if is_own else None
        return await (_through(tape, request, onward) if tape else onward())

    def refused_send(client: OpenAI, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if _cassette_for(request):
            raise CourseError(NOT_ASYNC)
        return send_sync(client, request, **options)

    defaults.get_default_openai_key = lent_key
    AsyncOpenAI._send_request, OpenAI._send_request = recorded_send, refused_send  # type: ignore[method-assign, assignment]


def _cassette_for(request: httpx2.Request) -> Cassette | None:
    return cassettes.playing() if request.method == "POST" and request.url.path.endswith(wire.PATHS) else None


async def _through(
    tape: Cassette, request: httpx2.Request, onward: Callable[[], Awaitable[httpx2.Response]]
) -> httpx2.Response:
    body, started = json.loads(await request.aread()), time.monotonic()
    take = cassettes.take_from(tape, body, in_headers(request.headers))
    exchange = Exchange(take.request, None, "live", str(body.get("model")))
    if take.found:
        wire.observe(replace(exchange, response=take.found.response, source="recorded"))
        response = await replies.served(replies.parts_of(take.found.response, body), body)
        response.request = request
        return response

    def keep(reply: Json | None) -> None:
        if reply is None:
            return wire.observe(replace(exchange, error="No whole reply came, so nothing was recorded."))
        seconds = round(time.monotonic() - started, 2)
        wire.observe(replace(exchange, response=without_keys(reply, take.keys), seconds=seconds))
        with as_course_errors():
            take.keep(reply, {"model": exchange.model, "seconds": seconds})

    return await replies.overheard(await onward(), body, keep)
