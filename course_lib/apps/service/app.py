"""The FastAPI application and its routes."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.sse import EventSourceResponse, ServerSentEvent
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from ...display.safe_markdown import draft_html, plain_html
from ...patterns.storage.state import Store
from . import views
from .auth import require_localhost, require_token, require_user
from .errors import MESSAGES, Explain, OutageAwareStore, Refusal
from .events import start_stream
from .login import login_routes
from .middleware import RequestMiddleware
from .page import page_routes
from .quotas import MAX_MESSAGES, RATE, Quotas
from .refs import ConversationRef
from .schemas import MAX_ID_LENGTH, Created, Decision, Listing, Message, Reply, Text, Transcript, Undo, error_responses
from .turn_runner import Factory, TurnRunner

_PARAMETER_ERRORS: dict[tuple[Any, ...], str] = {
    ("body", "message_id"): f"A message_id is a string of 1 to {MAX_ID_LENGTH} characters.",
    ("query", "limit"): "The limit is a whole number from 1 to 100.",
    ("query", "cursor"): "The cursor is the `next` of the page before, as it was given.",
}
_EXAMPLE_BODIES = {"decisions": '{"pending_id": "...", "approve": true}', "undo": '{"undo_id": "..."}'}


def create_app(
    factory: Factory,
    store: Store,
    *,
    title: str = "Chat",
    suggestions: Sequence[str] = (),
    token: str | None = None,
    explain: Explain | None = None,
    user: Callable[..., Any] | None = None,
    rate: int | None = RATE,
    max_messages: int | None = MAX_MESSAGES,
) -> FastAPI:
    """A service for the conversations that `factory(store, id)` opens. It closes the store when it stops.

    `user` is your FastAPI dependency for who is calling: it returns a name, a number, or an object with one as its
    `id`. Each conversation then belongs to whoever started it, and a factory with a parameter `user` is given them.
    With neither `user` nor `token`, the service answers only its own computer. `suggestions` are one conversation,
    which the chat page offers a message at a time. `explain` may turn an exception of your own into a `Refusal`.

    One person may send `rate` messages a minute, 120 unless you say, and a conversation may hold `max_messages`, 500.
    None lifts a limit.
    """
    runner = TurnRunner(factory, OutageAwareStore(store), Quotas(rate, max_messages), explain)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await runner.close()
        if close := getattr(store, "close", None):
            await close()

    # This is FastAPI with the files for /docs served from here, so that the page needs no network.
    app: FastAPI = FastAPIOffline(title=title, version="1", lifespan=lifespan, redoc_url=None)
    app.add_middleware(RequestMiddleware)
    app.add_exception_handler(RequestValidationError, _invalid_request)
    app.add_exception_handler(400, _invalid_request)  # FastAPI's answer to a body that is not UTF-8.
    caller = require_user(user)
    guards = [require_token(token)] if token else [] if user else [require_localhost]
    auth = [Depends(guard) for guard in (*guards, caller)]
    refusals = error_responses(401 if token or user else 403, 503)
    app.include_router(_conversation_routes(runner, caller), dependencies=auth, responses=refusals)
    app.include_router(login_routes(auth, has_list=bool(user) and hasattr(store, "newest")))
    app.include_router(page_routes(title, suggestions))

    @app.post("/markdown", dependencies=auth, include_in_schema=False)
    def render_draft(message: Text, plain: bool = False) -> str:
        return plain_html(message.text) if plain else draft_html(message.text)

    @app.get("/health", responses=error_responses(503))
    async def health() -> dict[str, str]:
        """Whether this worker can read the database. The model is not asked, since that could cost money."""
        await runner.store.load("health")
        return {"status": "ok"}

    return app


def _conversation_routes(runner: TurnRunner, caller: Callable[..., Any]) -> APIRouter:
    routes = APIRouter(prefix="/conversations")
    message_errors = error_responses(404, 409, 413, 422, 429, 502)
    User = Annotated[Any, Depends(caller)]

    async def reference(id: str, user: User, request: Request) -> ConversationRef:
        return ConversationRef(id, user, _address(request))

    Ref = Annotated[ConversationRef, Depends(reference)]

    @routes.post("", responses=error_responses(429))
    async def start_a_conversation(user: User, request: Request) -> Created:
        return Created(id=await runner.create(user, _address(request)))

    @routes.get("", response_model=Listing, responses=error_responses(404, 422))
    async def list_my_conversations(
        user: User,
        limit: Annotated[int, Query(ge=1, le=100)] = 20,
        cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,18}-[^/\x00]*$")] = None,
    ) -> Response:
        """The signed-in user's conversations, newest first, in pages. A service with no users has no list."""
        if user is None:
            raise Refusal(404, MESSAGES["no_users"])
        with runner.as_refusals():
            return _json(await views.conversation_list(runner.store, user, limit, cursor))

    @routes.get("/{id}", response_model=Transcript, responses=error_responses(404, 422))
    async def read_a_conversation(ref: Ref, message_id: str | None = None) -> Response:
        return _json(await views.conversation(runner, ref, message_id))

    @routes.delete("/{id}", status_code=204, responses=error_responses(404, 422))
    async def delete_a_conversation(ref: Ref) -> None:
        """Stops any turn that is under way, and removes all that was stored."""
        await runner.delete(ref)

    @routes.post("/{id}/stop", status_code=204, responses=error_responses(404, 422))
    async def stop_a_turn(ref: Ref) -> None:
        """After this, no turn that was under way will be saved. An approved call still runs to its end."""
        await runner.stop(ref)

    @routes.post("/{id}/messages", response_model=Reply, responses=message_errors)
    async def send_a_message(ref: Ref, message: Message) -> Response:
        """The reply is sent once the turn has been saved."""
        return _json(await runner.send(ref, message))

    async def started(ref: Ref, message: Message, response: Response) -> AsyncIterator[ServerSentEvent]:
        response.headers["Cache-Control"] = "no-store"
        return await start_stream(runner, ref, message)

    @routes.post("/{id}/messages/stream", response_class=EventSourceResponse, responses=message_errors)
    async def stream_a_reply(events: Annotated[Any, Depends(started)]) -> AsyncIterator[ServerSentEvent]:
        """Server-sent events: `text` for each piece, then `turn` once the turn has been saved, or else `error`."""
        async for event in events:
            yield event

    @routes.post("/{id}/decisions", response_model=Reply, responses=error_responses(404, 409, 413, 422, 502))
    async def answer_a_pending_call(ref: Ref, answer: Decision) -> Response:
        """For agents whose tools need approval. `edits` are laid over the call's arguments."""
        return _json(await runner.decide(ref, answer))

    @routes.post("/{id}/undo", response_model=Reply, responses=error_responses(404, 409, 413, 422, 429))
    async def undo_the_last_write(ref: Ref, undo: Undo) -> Response:
        """For conversations that have an `undo`. Each `undo_id` is tried at most once."""
        return _json(await runner.undo(ref, undo))

    return routes


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


async def _invalid_request(request: Request, error: Exception) -> Response:
    """Answers a malformed request with one sentence, in place of FastAPI's list of errors, which quotes the request."""
    if isinstance(error, HTTPException) and error.detail != "There was an error parsing the body":
        return await http_exception_handler(request, error)  # The `user` dependency's own refusal.
    first = error.errors()[0] if isinstance(error, RequestValidationError) else {"loc": ["body"], "type": ""}
    if advice := _PARAMETER_ERRORS.get(tuple(first["loc"])):
        return _json({"detail": advice}, 422)
    if first["loc"][0] != "body":  # Only the `user` dependency reads anything else.
        return _json({"detail": f"Sign in first: the {first['loc'][0]} {first['loc'][-1]} is missing or wrong."}, 401)
    if first["type"] == "string_pattern_mismatch":
        return _json({"detail": "The message has no text in it. Write something, then send it."}, 422)
    example = _EXAMPLE_BODIES.get(request.url.path.rpartition("/")[2], '{"text": "Hello"}')
    return _json({"detail": f"Send JSON such as {example}, in UTF-8, with Content-Type: application/json."}, 422)


def _json(data: dict[str, Any], status: int = 200) -> Response:
    """A JSON response. A lone surrogate, which a model can write and UTF-8 cannot hold, goes out as an escape."""
    body = json.dumps(data, ensure_ascii=False).encode("utf-8", "backslashreplace")
    return Response(body, status, {"Cache-Control": "no-store"}, "application/json")
