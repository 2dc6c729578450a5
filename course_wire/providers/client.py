"""Send one request, on either API, to an OpenAI-compatible endpoint. The `openai` client streams it, and retries it.

Each request has a connection of its own, because a pooled one belongs to the event loop that opened it.
"""

import json
import os
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urljoin

import httpx2
import openai
from socksio import SOCKSError

from course_model import embeddings
from course_model.api.completions import Json, is_step

from ..settings.urls import url_of
from .diagnosis import Failure, diagnose
from .repairs import ENDINGS

RETRIES = 3
LONGEST_WAIT = 60.0
CONNECT_SECONDS = 15.0
LOOKUP_SECONDS = 10.0

_HEADERS = ("host", "accept-encoding", "content-type", "content-length", "user-agent")


@dataclass(frozen=True)
class Endpoint:
    """Where requests go, and how. Proxies and the environment's certificates apply only to one that is not local."""

    base_url: str
    key: str | None = field(repr=False)
    is_local: bool
    seconds: float  # How long to wait for the server's next word.
    proxy_for: Callable[[str], str | None]


class RequestFailed(Exception):
    """Carries a `failure`, for the caller to put into words."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.kind)
        self.failure = failure


async def post(endpoint: Endpoint, body: Json) -> Json:
    """The whole reply. Raises RequestFailed."""
    async with _sent(endpoint, body, cast_to=httpx2.Response) as response:
        return _whole(response.text, body)


async def stream(endpoint: Endpoint, body: Json, on_step: Callable[[str], None]) -> AsyncGenerator[Json, None]:
    """The reply's chunks or events as they arrive. `on_step` hears what the model is doing. Raises RequestFailed."""
    async with _sent(endpoint, body, cast_to=object, stream=True, stream_cls=_Chunks) as chunks:
        async for each in chunks:
            chunk = _parse(json.dumps(each), otherwise="broken_stream")
            if is_step(chunk):  # It is no part of the reply.
                on_step(chunk["step"].rstrip(".…"))
                continue
            chunks.started = True
            chunks.finished |= any(choice.get("finish_reason") for choice in chunk.get("choices") or [])
            yield chunk
            if chunk.get("type") in ENDINGS:
                return
    if not chunks.started:  # It may be an error, a web page, or the whole reply.
        yield _whole(chunks.opening.decode(errors="replace"), body)
    elif not chunks.finished or "messages" not in body:
        raise RequestFailed(Failure("broken_stream"))


async def native(endpoint: Endpoint, path: str, body: Json | None = None) -> Json:
    """The answer of a server's own API, which lies beside its /v1. With no `body` it is a GET. Raises RequestFailed."""
    url = urljoin(endpoint.base_url, path.removeprefix("/"))
    async with _opened(endpoint) as client:
        if body is None:
            once: openai.RequestOptions = {"max_retries": 0, "timeout": LOOKUP_SECONDS}
            response = await client.get(url, cast_to=httpx2.Response, options=once)
        else:
            response = await client.post(url, cast_to=httpx2.Response, body=body)
        if not isinstance(answer := response.json(), dict):
            raise RequestFailed(Failure("bad_reply"))
        return answer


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
                failure = _failure_in(response)
                response.headers["x-should-retry"] = "true" if _may_pass(failure) else "false"
                if failure.retry_after:  # It may have been given in the body, where the client does not look.
                    response.headers["retry-after"] = str(failure.retry_after)
            return response
        except (httpx2.RequestError, SOCKSError) as error:  # It may have been carried out, and charged for.
            raise openai.APIConnectionError(request=request) from error


def is_sent_by_us(client: openai.AsyncOpenAI) -> bool:
    """Whether this module made the client, for one of its own requests."""
    return isinstance(client._client, _Http)


@asynccontextmanager
async def _sent(endpoint: Endpoint, body: Json, **options: Any) -> AsyncIterator[Any]:
    """What the client returns for the request. Its failures, then or inside the block, become RequestFailed."""
    path = (
        "/chat/completions" if "messages" in body else embeddings.PATH if embeddings.is_request(body) else "/responses"
    )
    async with _opened(endpoint) as client:
        yield await client.post(url_of(endpoint.base_url, path), body=body, **options)


@asynccontextmanager
async def _opened(endpoint: Endpoint) -> AsyncIterator[openai.AsyncOpenAI]:
    """A client for the endpoint. Its failures inside the block become RequestFailed."""
    try:
        async with _client(endpoint) as client:
            yield client
    except openai.APIStatusError as error:
        raise RequestFailed(_failure_in(error.response)) from None
    except (openai.APIConnectionError, httpx2.RequestError, httpx2.InvalidURL, ValueError) as error:
        cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
        raise RequestFailed(Failure(_network_fault(cause))) from None
    except openai.APIError as error:  # An error in the middle of a stream.
        raise RequestFailed(diagnose(200, json.dumps({"error": error.body}))) from None


def _client(endpoint: Endpoint) -> openai.AsyncOpenAI:
    try:
        verify = _certificates(not endpoint.is_local, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        proxy = None if endpoint.is_local else endpoint.proxy_for(endpoint.base_url)
        timeout = httpx2.Timeout(endpoint.seconds, connect=CONNECT_SECONDS)
        http = _Http(trust_env=False, proxy=proxy, timeout=timeout, verify=verify)
    except (ValueError, httpx2.InvalidURL):  # The proxy's address makes no sense.
        raise RequestFailed(Failure("proxy")) from None
    except OSError:
        raise RequestFailed(Failure("certificate_file")) from None
    http.key = endpoint.key
    return openai.AsyncOpenAI(base_url=endpoint.base_url, api_key="unused", http_client=http, max_retries=RETRIES)


@cache
def _certificates(trust_env: bool, *places: str | None) -> ssl.SSLContext:
    """Loading them takes longer than the rest of a request, so it is done again only when their `places` change."""
    return httpx2.create_ssl_context(trust_env=trust_env)


def _whole(text: str, body: Json) -> Json:
    reply = _parse(text, otherwise="broken_stream" if body.get("stream") else "bad_reply")
    choices = reply.get("choices")
    if "messages" in body:
        is_reply = bool(choices and isinstance(choices[0], dict))
    else:
        is_reply = embeddings.is_reply(reply) if embeddings.is_request(body) else isinstance(reply.get("output"), list)
    if not is_reply:
        raise RequestFailed(Failure("bad_reply"))
    return reply


def _parse(text: str, otherwise: str) -> Json:
    """A reply or a chunk. Some providers report an error, or send a web page, under status 200."""
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise RequestFailed(diagnose(200, text) if text.lstrip().startswith("<") else Failure(otherwise))
    for place in (value, value.get("response"), *(value.get("choices") or [])):
        if isinstance(place, dict) and (place.get("error") or place.get("type") == "error"):
            raise RequestFailed(diagnose(200, json.dumps(place.get("error") or place)))
    return value


def _failure_in(response: httpx2.Response) -> Failure:
    wait = response.headers.get("retry-after", "")
    return diagnose(response.status_code, response.text, float(wait) if wait.replace(".", "", 1).isdecimal() else None)


def _may_pass(failure: Failure) -> bool:
    busy = failure.kind == "rate_limit" or failure.status in (502, 503, 529)
    return busy and (failure.retry_after or 0) <= LONGEST_WAIT


def _network_fault(error: BaseException | None) -> str:
    if isinstance(error, httpx2.ProxyError | SOCKSError):
        return "proxy"
    if isinstance(error, httpx2.ConnectError):
        return "certificate" if "ssl" in str(error).lower() or "certificate" in str(error).lower() else "refused"
    if isinstance(error, httpx2.ConnectTimeout):
        return "refused"
    if isinstance(error, httpx2.TimeoutException):
        return "timeout"
    return "not_found" if isinstance(error, httpx2.InvalidURL | httpx2.UnsupportedProtocol) else "broken_stream"
