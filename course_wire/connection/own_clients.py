"""Cassettes and COURSE_MODE=replay for a learner's own client, which has no tap under it."""

import json
import os
from functools import cache

import httpx2
from agents.models import _openai_shared as defaults
from openai import AsyncOpenAI, OpenAI

from course_model.api.completions import Json

from .. import request_log
from ..cassettes import active, playback
from ..errors import CourseError
from ..exchanges.exchange import API_PATHS, Exchange
from ..recordings.misses import NotRecorded
from ..secrets.keys import in_headers
from . import client_hooks

TAP_URL = "http://course.invalid/v1/"  # The address of the course's client. Its requests are the tap's to handle.
NO_KEY = "no-key-but-a-cassette"
NO_MODEL = "No model is connected, so nothing can be recorded. Call course_lib.connect(), or set OPENAI_API_KEY."
NOT_ASYNC = "A cassette cannot record the OpenAI client. Use AsyncOpenAI, or make this request outside the block."
NO_CASSETTE = (
    "COURSE_MODE=replay is set in {source}, and no cassette takes this request to {path}, so it was not sent.\n"
    "Make it inside `with cassette(...)`, which takes Chat Completions, Responses and Embeddings, or unset COURSE_MODE."
)


@cache
def watch() -> None:
    """From now on, a cassette takes the requests of every client, and under replay no other request is sent."""
    default_key = defaults.get_default_openai_key

    def lent_key() -> str | None:
        """A replay needs no key, but the SDK makes no client without one. This one is never sent."""
        return default_key() or (NO_KEY if active.active_cassette() and not os.environ.get("OPENAI_API_KEY") else None)

    defaults.get_default_openai_key = lent_key
    client_hooks.intercept(_handle, _before_blocking)


async def _handle(client: AsyncOpenAI, request: httpx2.Request, onward: client_hooks.Onward) -> httpx2.Response:
    if client.base_url == TAP_URL:
        return await onward()

    async def send() -> httpx2.Response:
        if client.api_key == NO_KEY:
            raise CourseError(NO_MODEL)
        return await onward()

    if not (request.url.path.endswith(API_PATHS) and (tape := active.active_cassette())):
        _refuse_under_replay(client, request)
        return await send()
    keys = in_headers(request.headers)
    take = await playback.take_from(tape, json.loads(request.content), keys)

    def ended(exchange: Exchange, stream: list[Json]) -> None:
        request_log.observe(exchange, keys)
        playback.keep(exchange, take, stream)

    return await client_hooks.answer(request, take, send, ended)


def _before_blocking(client: OpenAI, request: httpx2.Request) -> None:
    if active.active_cassette() and request.url.path.endswith(API_PATHS):
        raise CourseError(NOT_ASYNC)
    _refuse_under_replay(client, request)


def _refuse_under_replay(client: AsyncOpenAI | OpenAI, request: httpx2.Request) -> None:
    if not client_hooks.stays_in_process(client) and (source := playback.replay_source()):
        raise NotRecorded(NO_CASSETTE.format(source=source, path=request.url.path))
