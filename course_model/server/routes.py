"""The built-in model as an OpenAI-compatible web service. It answers one request at a time, in order of arrival."""

import asyncio
import json
import logging
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from fastapi import Depends, FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, Response
from fastapi.sse import EventSourceResponse, format_sse_event
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from .. import adapter, weights
from ..adapter.prompter import cache_examples
from ..adapter.prompts import STEPS
from ..api import completions
from ..api.completions import Json
from ..engine import BadRequest, Engine
from ..errors import InvalidRequest, ModelError
from ..search import Api, embeddings, reranking
from .request_checks import ApiError, check_access, read_chat_request, read_json
from .responses_api import ResponseBuilder, chat_request

MAX_WAITING = 32
RETRY_SECONDS = 15


@dataclass(frozen=True)
class Step:
    """What the model has begun to do, in words for the user."""

    words: str


Listener = Callable[[str], None] | None
Complete = Callable[[Engine, Json, Listener, Listener], Awaitable[Json]]  # The listeners hear of text, and of steps.
Event = str | Step | Json | ApiError  # Steps and pieces of text; then the whole completion, or why there is none.


@dataclass
class Queue:
    """First come, first served, with room for `max_waiting` behind the one being answered."""

    max_waiting: int = MAX_WAITING
    requests: int = 0
    last_used: float = field(default_factory=time.monotonic)
    _model: asyncio.Lock = field(default_factory=asyncio.Lock)  # Wakes its waiters in order.

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if self.requests > self.max_waiting:
            message = f"The model server is full: {self.requests} requests are ahead of yours. Try again shortly."
            raise ApiError(503, "server_busy", message)
        self.requests += 1
        try:
            async with self._model:
                yield
        finally:
            self.requests -= 1
            self.last_used = time.monotonic()

    def idle_seconds(self) -> float:
        return 0 if self.requests else time.monotonic() - self.last_used


def create_app(
    engine: Engine,
    key: str | None,
    *,
    name: str = weights.NAME,
    loopback: bool = True,
    queue: Queue | None = None,
    complete: Complete | None = None,
    origins: Sequence[str] = (),
) -> FastAPI:
    """The service for a loaded `engine`. With no `key`, any program that can reach it may use it.

    Web pages may not, unless they are of one of the `origins`.
    """
    waiting = queue or Queue()

    async def check_caller(request: Request) -> None:
        check_access(request, key, loopback, origins)
        waiting.last_used = time.monotonic()

    async def work(body: Json, emit: Callable[[Event], None]) -> None:
        on_text, on_step = (emit, lambda words: emit(Step(words))) if body.get("stream") else (None, None)
        try:
            async with waiting.turn():
                emit(await (complete or adapter.complete_chat)(engine, body, on_text, on_step))
        except Exception as error:
            emit(_as_api_error(error))

    app = FastAPI(openapi_url=None, dependencies=[Depends(check_caller)])
    for kind in (ApiError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _error_response)
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["retry-after"],
            allow_private_network=True,
        )

    @app.get("/health")
    async def health() -> Json:
        return {"requests": waiting.requests}

    @app.post("/examples/{step}")
    async def examples(step: str) -> Json:
        if step not in STEPS:
            raise HTTPException(404)
        async with waiting.turn():
            await cache_examples(engine, step)
        return {"step": step}

    @app.get("/v1/models")
    async def models() -> Json:
        return {"object": "list", "data": [{"id": name, "object": "model", "created": 0, "owned_by": "course"}]}

    @app.post("/v1/embeddings")
    async def embed(request: Request) -> Json:
        return await answer_for_search(embeddings, await read_json(request))

    @app.post("/v1/rerank")
    async def rerank(request: Request) -> Json:
        return await answer_for_search(reranking, await read_json(request))

    async def answer_for_search(api: Api, body: Json) -> Json:
        try:
            async with waiting.turn():
                return await asyncio.to_thread(api.answer, body)
        except InvalidRequest as error:
            raise ApiError(400, "invalid_request", str(error)) from None
        except ModelError as error:
            raise ApiError(500, "model_failed", f"On the model's server: {error}") from None

    async def begin(request: Request, body: Json) -> tuple[Event, asyncio.Queue[Event]]:
        """Set the model to work on a Chat Completions request. Returns its first event, and where the rest arrive."""
        events: asyncio.Queue[Event] = asyncio.Queue()
        worker = asyncio.create_task(work(body, events.put_nowait))
        watcher = asyncio.create_task(_cancel_on_disconnect(request, worker, events))
        worker.add_done_callback(lambda _: watcher.cancel())
        first = await events.get()  # Nothing is sent until now, so an early failure still gets its proper status.
        if isinstance(first, ApiError):
            raise first
        return first, events

    @app.post("/v1/responses")
    async def create_response(request: Request) -> Response:
        body = chat_request(asked := await read_json(request))
        (first, events), answer = await begin(request, body), ResponseBuilder(asked, name)
        if isinstance(first, dict) and not body["stream"]:
            return JSONResponse(answer.build(first))
        return EventSourceResponse(
            format_sse_event(event=event["type"], data_str=json.dumps(event))
            async for event in answer.stream(_without_steps(first, events))
        )

    @app.post("/v1/chat/completions")
    async def chat_completions(request: Request) -> Response:
        body = await read_chat_request(request)
        first, events = await begin(request, body)
        stamp = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": name}
        if isinstance(first, dict) and not body.get("stream"):
            return JSONResponse(first | stamp)
        usage = bool((body.get("stream_options") or {}).get("include_usage"))
        return EventSourceResponse(
            format_sse_event(data_str=data) async for data in _stream(first, events, stamp, usage)
        )

    return app


async def _cancel_on_disconnect(request: Request, worker: asyncio.Task[None], events: asyncio.Queue[Event]) -> None:
    """A client that has gone gives up its place in the queue, or its turn at the model."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    worker.cancel()
    events.put_nowait(_as_api_error(ClientDisconnect()))


async def _stream(event: Event, events: asyncio.Queue[Event], stamp: Json, usage: bool) -> AsyncIterator[str]:
    text_sent = False
    while isinstance(event, str | Step):
        chunk = completions.text_chunk(event) if isinstance(event, str) else completions.step_chunk(event.words)
        yield json.dumps(chunk | stamp)
        text_sent, event = text_sent or isinstance(event, str), await events.get()
    if isinstance(event, ApiError):
        yield json.dumps(event.body())
        return
    for chunk in completions.chunks(event, with_text=not text_sent):
        if usage or chunk["choices"]:
            yield json.dumps(chunk | stamp)
    yield "[DONE]"


async def _without_steps(event: Event, events: asyncio.Queue[Event]) -> AsyncIterator[str | Json | ApiError]:
    while isinstance(event, str | Step):
        if isinstance(event, str):
            yield event
        event = await events.get()
    yield event


def _as_api_error(error: Exception) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, BadRequest):
        return ApiError(400, error.code, str(error))
    if isinstance(error, HTTPException):
        message = (
            f"{error.detail}. This server offers POST /v1/chat/completions, /v1/responses, /v1/embeddings and "
            "/v1/rerank, and GET /v1/models."
        )
        return ApiError(error.status_code, "unknown_url", message)
    if isinstance(error, ClientDisconnect):
        return ApiError(499, "client_gone", "The client closed the connection.")
    logging.getLogger(__name__).error("A request failed.", exc_info=error)
    return ApiError(500, "model_failed", f"The model failed ({error!r}). If it happens again, restart its server.")


async def _error_response(request: Request, error: Exception) -> Response:
    api_error = _as_api_error(error)
    headers = {"retry-after": str(RETRY_SECONDS)} if api_error.status == 503 else None
    return JSONResponse(api_error.body(), api_error.status, headers)
