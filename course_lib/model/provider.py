"""Send one Chat Completions request to an OpenAI-compatible endpoint, and retry only where that can help.

Each request has a connection of its own, because a pooled one belongs to the event loop that opened it.
"""

import json
import os
import ssl
import time
from asyncio import sleep
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.utils import parsedate_to_datetime
from functools import cache

import httpx2

from .address import completions_url, is_loopback
from .advice import Failure, ProviderError, diagnose, explain
from .settings import Settings
from .wire import Json

__all__ = ["ProviderError", "post", "stream"]

BACKOFF = (1.0, 3.0, 8.0)  # Seconds before each retry, unless the provider names its own.
LONGEST_WAIT = 60.0
CONNECT_SECONDS = 15.0
HOSTED_SECONDS = 180.0
LOCAL_SECONDS = 3600.0  # A slow laptop, or a classroom's queue, can take many minutes.

_NO_TEMPERATURE: set[tuple[str | None, str]] = set()  # Models that have rejected it, so that we ask only once.


async def post(settings: Settings, body: Json) -> Json:
    """The whole reply. Raises ProviderError."""
    async with _response(settings, body) as response:
        await response.aread()
        reply = _parse(response.text, settings, body)
    if not reply.get("choices"):
        raise _error(Failure("bad_reply"), settings, body)
    return reply


async def stream(settings: Settings, body: Json) -> AsyncIterator[Json]:
    """The reply's chunks, as they arrive. Raises ProviderError, also when the stream stops early."""
    finished = started = False
    other: list[str] = []
    async with _response(settings, body | {"stream": True}) as response:
        async for line in _lines(response):
            if not line.startswith("data:"):
                other.append(line)
            elif (data := line.removeprefix("data:").strip()) == "[DONE]":
                finished = True
                break
            elif data:
                chunk = _parse(data, settings, body, otherwise="broken_stream")
                started = True
                finished = finished or any(choice.get("finish_reason") for choice in chunk.get("choices") or [])
                yield chunk
    if not started:
        _parse("\n".join(other), settings, body, otherwise="broken_stream")  # It may be an error, or a web page.
        raise _error(Failure("bad_reply", "a whole reply, when a stream was asked for"), settings, body)
    if not finished:
        raise _error(Failure("broken_stream"), settings, body)


async def _lines(response: httpx2.Response) -> AsyncIterator[str]:
    """Split at line feeds only: a reply may hold U+2028, which `aiter_lines` could take for the end of a line."""
    rest = ""
    async for text in response.aiter_text():
        *lines, rest = (rest + text).split("\n")
        for line in lines:
            yield line
    yield rest


@asynccontextmanager
async def _response(settings: Settings, body: Json) -> AsyncIterator[httpx2.Response]:
    """A successful response whose body is still to be read. Network faults, then or later, become advice."""
    url = completions_url(settings.base_url or "")
    headers = {"Content-Type": "application/json"}
    if settings.api_key:
        headers["Authorization"] = f"Bearer {settings.api_key}"
    identity, waits = (settings.base_url, str(body.get("model"))), iter(BACKOFF)
    try:
        async with _client(settings, body) as client:
            while True:
                if identity in _NO_TEMPERATURE:
                    body = {name: value for name, value in body.items() if name != "temperature"}
                async with client.stream("POST", url, content=json.dumps(body), headers=headers) as response:
                    if response.is_success:
                        yield response
                        return
                    await response.aread()
                failure = diagnose(response.status_code, response.text, _retry_after(response))
                if failure.kind == "temperature" and "temperature" in body and settings.provider != "builtin":
                    _NO_TEMPERATURE.add(identity)
                    continue
                wait = next(waits, None)
                if wait is None or not _may_pass(failure) or (failure.retry_after or 0) > LONGEST_WAIT:
                    raise _error(failure, settings, body)
                await sleep(wait if failure.retry_after is None else failure.retry_after)
    except (httpx2.RequestError, httpx2.InvalidURL) as error:
        raise _error(Failure(_network_fault(error)), settings, body) from None


def _client(settings: Settings, body: Json) -> httpx2.AsyncClient:
    loopback = is_loopback(settings.base_url or "")
    seconds = LOCAL_SECONDS if loopback or settings.provider in ("builtin", "ollama") else HOSTED_SECONDS
    try:
        verify = _certificates(not loopback, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        timeout = httpx2.Timeout(seconds, connect=CONNECT_SECONDS)
        return httpx2.AsyncClient(trust_env=not loopback, timeout=timeout, verify=verify)
    except (ImportError, ValueError):  # A SOCKS proxy, or one whose address makes no sense.
        raise _error(Failure("proxy"), settings, body) from None
    except OSError:  # SSL_CERT_FILE names no certificate.
        raise _error(Failure("certificate"), settings, body) from None


@cache
def _certificates(trust_env: bool, *places: str | None) -> ssl.SSLContext:
    """Loading them takes longer than the rest of a request, so it is done again only when their `places` change."""
    return httpx2.create_ssl_context(trust_env=trust_env)


def _parse(text: str, settings: Settings, body: Json, otherwise: str = "bad_reply") -> Json:
    """A reply or a chunk. Some providers report an error, or send a web page, under status 200."""
    try:
        value = json.loads(settings.redact(text))
    except ValueError:
        value = None
    if text.lstrip().startswith("<") or (isinstance(value, dict) and value.get("error")):
        raise _error(diagnose(200, text), settings, body)
    if not isinstance(value, dict):
        raise _error(Failure(otherwise), settings, body)
    return value


def _may_pass(failure: Failure) -> bool:
    return failure.kind == "rate_limit" or failure.status in (502, 503, 529)


def _retry_after(response: httpx2.Response) -> float | None:
    """Retry-After is a number of seconds, or a date."""
    value = response.headers.get("retry-after", "")
    try:
        return max(0.0, float(value))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        except ValueError:
            return None


def _network_fault(error: Exception) -> str:
    if isinstance(error, httpx2.ProxyError):
        return "proxy"
    if isinstance(error, httpx2.ConnectError):
        return "certificate" if "ssl" in str(error).lower() or "certificate" in str(error).lower() else "refused"
    if isinstance(error, httpx2.ConnectTimeout):
        return "refused"
    if isinstance(error, httpx2.TimeoutException):
        return "timeout"
    return "not_found" if isinstance(error, httpx2.InvalidURL | httpx2.UnsupportedProtocol) else "broken_stream"


def _error(failure: Failure, settings: Settings, body: Json) -> ProviderError:
    return explain(failure, settings, str(body.get("model", settings.model)))
