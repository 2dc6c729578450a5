"""Send one Chat Completions request to an OpenAI-compatible endpoint. The `openai` client streams it, and retries it.

Each request has a connection of its own, because a pooled one belongs to the event loop that opened it.
"""

import json
import os
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

import httpx2
import openai

from .address import completions_url, is_on_this_computer
from .advice import Failure, ProviderError, diagnose, explain
from .settings import Settings
from .wire import Json

RETRIES = 3
LONGEST_WAIT = 60.0
CONNECT_SECONDS = 15.0
HOSTED_SECONDS = 180.0
LOCAL_SECONDS = 3600.0  # A slow laptop, or a classroom's queue, can take many minutes.

_HEADERS = ("host", "accept-encoding", "content-type", "content-length", "user-agent")
_NO_TEMPERATURE: set[tuple[str | None, str]] = set()  # Models that have rejected it, so that we ask only once.


async def post(settings: Settings, body: Json) -> Json:
    """The whole reply. Raises ProviderError."""
    async with _sent(settings, body, cast_to=httpx2.Response) as response:
        reply = _parse(response.text, settings, body)
    if not reply.get("choices"):
        raise _error(Failure("bad_reply"), settings, body)
    return reply


async def stream(settings: Settings, body: Json) -> AsyncGenerator[Json, None]:
    """The reply's chunks, as they arrive. Raises ProviderError, also when the stream stops early."""
    async with _sent(settings, body | {"stream": True}, cast_to=object, stream=True, stream_cls=_Chunks) as chunks:
        async for each in chunks:
            chunk = _parse(json.dumps(each), settings, body, otherwise="broken_stream")
            chunks.started = True
            chunks.finished |= any(choice.get("finish_reason") for choice in chunk.get("choices") or [])
            yield chunk
    if not chunks.started:  # It may be an error, or a web page.
        _parse(chunks.opening.decode(errors="replace"), settings, body, otherwise="broken_stream")
        raise _error(Failure("bad_reply", "a whole reply, when a stream was asked for"), settings, body)
    if not chunks.finished:
        raise _error(Failure("broken_stream"), settings, body)


class _Chunks(openai.AsyncStream[object]):
    """The client ends a stream in the same way whether it was whole, cut off, or no stream at all. This notes which."""

    started = finished = False
    opening = b""  # What came before the first chunk.

    async def _iter_events(self) -> AsyncIterator[Any]:
        async for event in self._decoder.aiter_bytes(self._pieces()):
            self.finished |= event.data.startswith("[DONE]")
            if event.data.strip():
                yield event

    async def _pieces(self) -> AsyncIterator[bytes]:
        async for piece in self.response.aiter_bytes():
            self.opening += b"" if self.started else piece
            yield piece


class _Http(httpx2.AsyncClient):
    """Decides what the client may send, and which failures it may retry: only those that can pass by waiting."""

    key: str | None = None

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # The client adds headers from OPENAI_ORG_ID and its like, which are no business of another provider's.
        kept = {name: request.headers[name] for name in _HEADERS if name in request.headers}
        request.headers = httpx2.Headers(kept | ({"authorization": f"Bearer {self.key}"} if self.key else {}))
        try:
            response = await super().send(request, **options)
            if not response.is_success:
                await response.aread()
                response.headers["x-should-retry"] = "true" if _may_pass(_failure_in(response)) else "false"
            return response
        except httpx2.RequestError as error:  # It may have been carried out, and charged for.
            raise openai.APIConnectionError(request=request) from error


@asynccontextmanager
async def _sent(settings: Settings, body: Json, **options: Any) -> AsyncIterator[Any]:
    """What the client returns for the request. Its failures, then or inside the block, become advice."""
    url, identity = completions_url(settings.base_url or ""), (settings.base_url, str(body.get("model")))
    try:
        async with _client(settings, body) as client:
            while True:
                if identity in _NO_TEMPERATURE:
                    body = {name: value for name, value in body.items() if name != "temperature"}
                try:
                    reply = await client.post(url, body=body, **options)
                    break
                except openai.APIStatusError as error:
                    failure = _failure_in(error.response)
                if failure.kind != "temperature" or "temperature" not in body or settings.provider == "builtin":
                    raise _error(failure, settings, body)
                _NO_TEMPERATURE.add(identity)
            yield reply
    except (openai.APIConnectionError, httpx2.RequestError, httpx2.InvalidURL, ValueError) as error:
        cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
        raise _error(Failure(_network_fault(cause)), settings, body) from None
    except openai.APIError as error:  # An error in the middle of a stream.
        raise _error(diagnose(200, json.dumps({"error": error.body})), settings, body) from None


def _client(settings: Settings, body: Json) -> openai.AsyncOpenAI:
    local = is_on_this_computer(settings.base_url or "")
    seconds = LOCAL_SECONDS if local or settings.provider in ("builtin", "ollama") else HOSTED_SECONDS
    try:
        verify = _certificates(not local, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        http = _Http(trust_env=not local, timeout=httpx2.Timeout(seconds, connect=CONNECT_SECONDS), verify=verify)
    except (ImportError, ValueError):  # A SOCKS proxy, or one whose address makes no sense.
        raise _error(Failure("proxy"), settings, body) from None
    except OSError:  # SSL_CERT_FILE names no certificate.
        raise _error(Failure("certificate"), settings, body) from None
    http.key = settings.api_key
    return openai.AsyncOpenAI(base_url=settings.base_url, api_key="unused", http_client=http, max_retries=RETRIES)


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


def _failure_in(response: httpx2.Response) -> Failure:
    wait = response.headers.get("retry-after", "")
    return diagnose(response.status_code, response.text, float(wait) if wait.isdecimal() else None)


def _may_pass(failure: Failure) -> bool:
    busy = failure.kind == "rate_limit" or failure.status in (502, 503, 529)
    return busy and (failure.retry_after or 0) <= LONGEST_WAIT


def _network_fault(error: BaseException | None) -> str:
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
