"""Put a cassette under the `openai` package's clients. They offer no hook, so we wrap the method that sends."""

import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

import httpx2
from openai import AsyncOpenAI, OpenAI

from course_model.api.completions import Json

from ..cassettes.cassette import CassetteLookup
from ..exchanges import replies
from ..exchanges.exchange import Exchange
from ..providers.client import is_sent_by_us

Onward = Callable[[], Awaitable[httpx2.Response]]
Handler = Callable[[AsyncOpenAI, httpx2.Request, Onward], Awaitable[httpx2.Response]]


def intercept(handle: Handler, before_blocking: Callable[[OpenAI, httpx2.Request], None]) -> None:
    """From now on `handle` gets each async client's POST, and may send it onward.

    A blocking client's cannot be handled, but `before_blocking` may refuse it. This package's own are left alone.
    """
    send, send_blocking = AsyncOpenAI._send_request, OpenAI._send_request

    async def handled(client: AsyncOpenAI, request: httpx2.Request, **options: Any) -> httpx2.Response:
        onward = partial(send, client, request, **options)
        is_wanted = request.method == "POST" and not is_sent_by_us(client)
        return await (handle(client, request, onward) if is_wanted else onward())

    def announced(client: OpenAI, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method == "POST":
            before_blocking(client, request)
        return send_blocking(client, request, **options)

    AsyncOpenAI._send_request, OpenAI._send_request = handled, announced  # type: ignore[method-assign, assignment]


def stays_in_process(client: AsyncOpenAI | OpenAI) -> bool:
    """Whether the client was given a transport that opens no connection, as in a test."""
    return isinstance(client._client._transport, httpx2.MockTransport | httpx2.ASGITransport | httpx2.WSGITransport)


async def answer(
    request: httpx2.Request, take: CassetteLookup, onward: Onward, tell: Callable[[Exchange, list[Json]], None]
) -> httpx2.Response:
    """The recorded reply, or else the provider's. At its end, `tell` is given the exchange and a stream's parts."""
    body, started = json.loads(request.content), time.monotonic()
    exchange = Exchange(take.asked, None, "live", str(body.get("model")))
    if take.found:
        tell(replace(exchange, response=take.found.response, source="recorded"), [])
        response = await replies.served(take.in_recorded_pieces(replies.parts_of(take.found.response, body)), body)
        response.request = request
        return response

    def ended(reply: Json | None, stream: list[Json]) -> None:
        if reply is None:
            tell(replace(exchange, error="No whole reply came, so nothing was recorded."), [])
        else:
            tell(replace(exchange, response=reply, seconds=time.monotonic() - started), stream)

    try:
        return await replies.overheard(await onward(), body, ended)
    except BaseException:
        take.release()
        raise
