"""Cassettes and COURSE_MODE=replay for a learner's own client, which does not use our transport."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import agents
import httpx2
from openai import AsyncOpenAI, OpenAI

from course_model.api.completions import Json

from .. import request_log
from ..cassettes import active, playback
from ..cassettes.cassette import Cassette
from ..errors import CourseError
from ..exchanges import replies
from ..exchanges.exchange import API_PATHS, Exchange
from ..recordings.misses import NotRecorded
from . import sdk_internals

TRANSPORT_URL = "http://course.invalid/v1/"  # The base URL of the course's own client. It is never dialled.
NO_KEY = "no-key-but-a-cassette"
NO_MODEL = "No model is connected, so nothing can be recorded. Call course_lib.connect(), or set OPENAI_API_KEY."
NOT_ASYNC = "A cassette cannot record the OpenAI client. Use AsyncOpenAI, or make this request outside the block."
UNSEEN = (
    "X-ray cannot see this request: it went through a client of your own, and not the one that setup() made. "
    "To see it, put that provider in .env, and take the client and model= out of your code."
)
NO_CASSETTE = (
    "COURSE_MODE=replay is set in {source}, and no cassette takes this request to {path}, so it was not sent.\n"
    "Make it inside `with cassette(...)`, which takes Chat Completions, Responses, Embeddings and Rerank, "
    "or unset COURSE_MODE."
)
_SECRET_NAME = re.compile(r"\w*(key|token|secret|password)", re.IGNORECASE)


@cache
def watch() -> None:
    """From now on, a cassette takes the requests of every client, and under replay no other request is sent."""
    sdk_internals.intercept(_handle, _before_blocking)


@contextmanager
def placeholder_key() -> Iterator[None]:
    """A replay needs no key, but the SDK makes no client without one. This one is never sent."""
    if not (sdk_internals.default_key() or os.environ.get("OPENAI_API_KEY")):
        agents.set_default_openai_key(NO_KEY, use_for_tracing=False)
    try:
        yield
    finally:
        if sdk_internals.default_key() == NO_KEY and not active.active_cassette():
            agents.set_default_openai_key(None, use_for_tracing=False)  # type: ignore[arg-type]  # None unsets it.


async def _handle(client: AsyncOpenAI, request: httpx2.Request, onward: sdk_internals.Onward) -> httpx2.Response:
    if client.base_url == TRANSPORT_URL:
        return await onward()

    if client.api_key == NO_KEY and (key := os.environ.get("OPENAI_API_KEY")):  # It was set inside the block.
        client.api_key, request.headers["authorization"] = key, f"Bearer {key}"

    async def send() -> httpx2.Response:
        if client.api_key == NO_KEY:
            raise CourseError(NO_MODEL)
        return await onward()

    is_for_a_model = request.url.path.endswith(API_PATHS)
    if is_for_a_model and (cassette := active.active_cassette()):
        return await _from_cassette(cassette, request, send)
    if is_for_a_model and request_log.LOG.is_on():  # Or X-ray would show an older request as the latest.
        request_log.LOG.add(Exchange({}, None, "unseen", client.base_url.host, error=UNSEEN))
    _refuse_under_replay(client, request)
    return await send()


async def _from_cassette(cassette: Cassette, request: httpx2.Request, send: sdk_internals.Onward) -> httpx2.Response:
    """The recorded reply, or else the provider's, which is recorded once it has ended."""
    body, keys = json.loads(request.content), _credentials(request.headers)
    lookup = await playback.look_up(cassette, body, keys)
    asked, started = Exchange(lookup.asked, None, "live", str(body.get("model"))), time.monotonic()

    if lookup.found:
        request_log.observe(replace(asked, response=lookup.found.response, source="recorded"), keys)
        response = await replies.as_http_response(
            lookup.in_recorded_pieces(replies.parts_of(lookup.found.response, body)), body
        )
        response.request = request
        return response

    def ended(reply: Json | None, stream: list[Json]) -> None:
        exchange = replace(asked, response=reply, seconds=time.monotonic() - started)
        if reply is None:
            exchange = replace(asked, error="No whole reply came, so nothing was recorded.")
        request_log.observe(exchange, keys)
        lookup.finish(exchange, stream)

    try:
        return await replies.observed(await send(), body, ended)
    except BaseException:
        lookup.release()
        raise


def _credentials(headers: Mapping[str, str]) -> list[str]:
    """The credentials among a request's headers."""
    names = [name for name in headers if _SECRET_NAME.search(name) or "authorization" in name.lower()]
    return [headers[name].rpartition(" ")[2] for name in names]


def _before_blocking(client: OpenAI, request: httpx2.Request) -> None:
    if active.active_cassette() and request.url.path.endswith(API_PATHS):
        raise CourseError(NOT_ASYNC)
    _refuse_under_replay(client, request)


def _refuse_under_replay(client: AsyncOpenAI | OpenAI, request: httpx2.Request) -> None:
    if not sdk_internals.stays_in_process(client) and (source := playback.replay_source()):
        raise NotRecorded(NO_CASSETTE.format(source=source, path=request.url.path))
