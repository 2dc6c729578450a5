"""Put a cassette under the `openai` package's clients. They offer no hook, so we wrap the method that sends."""

import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

import httpx2
from openai import AsyncOpenAI, OpenAI

from .. import replies
from ..client import is_sent_by_us
from ..completions import Json
from ..exchanges.exchange import Exchange
from ..keys import without_keys
from .cassette import Take

Onward = Callable[[], Awaitable[httpx2.Response]]
Handler = Callable[[AsyncOpenAI, httpx2.Request, Onward], Awaitable[httpx2.Response]]


def intercept(paths: tuple[str, ...], handle: Handler, before_blocking: Callable[[], None]) -> None:
    """From now on `handle` gets each async client's POST to one of `paths`, and may send it onward.

    A blocking client's cannot be handled, but `before_blocking` may refuse it. This package's own are left alone.
    """
    send, send_blocking = AsyncOpenAI._send_request, OpenAI._send_request

    def is_wanted(request: httpx2.Request) -> bool:
        return request.method == "POST" and request.url.path.endswith(paths)

    async def handled(client: AsyncOpenAI, request: httpx2.Request, **options: Any) -> httpx2.Response:
        onward = partial(send, client, request, **options)
        return await (handle(client, request, onward) if is_wanted(request) and not is_sent_by_us(client) else onward())

    def announced(client: OpenAI, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if is_wanted(request):
            before_blocking()
        return send_blocking(client, request, **options)

    AsyncOpenAI._send_request, OpenAI._send_request = handled, announced  # type: ignore[method-assign, assignment]


async def answer(
    request: httpx2.Request, take: Take, onward: Onward, tell: Callable[[Exchange], None]
) -> httpx2.Response:
    """The recorded reply, or else the provider's. `tell` is given the exchange when it ends, without its keys."""
    body, started = json.loads(request.content), time.monotonic()
    exchange = Exchange(take.request, None, "live", str(body.get("model")))
    if take.found:
        tell(replace(exchange, response=take.found.response, source="recorded"))
        response = await replies.served(replies.parts_of(take.found.response, body), body)
        response.request = request
        return response

    def ended(reply: Json | None) -> None:
        if reply is None:
            tell(replace(exchange, error="No whole reply came, so nothing was recorded."))
        else:
            tell(replace(exchange, response=without_keys(reply, take.keys), seconds=time.monotonic() - started))

    return await replies.overheard(await onward(), body, ended)
