"""The routes."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.sse import EventSourceResponse, ServerSentEvent
from fastapi_offline import FastAPIOffline

from ...patterns.history import split_turns
from ...patterns.running import NOT_RUN
from ...patterns.safe_markdown import to_html
from ...patterns.state import Store
from .events import start_stream
from .failures import Explain, WatchedStore
from .guards import LimitBody, this_computer, token_holders
from .page import page_routes
from .shapes import Created, Decision, Message, Reply, Transcript, Waiting, problems
from .turn_runner import Factory, Running, TurnRunner


def create_app(
    factory: Factory,
    store: Store,
    *,
    title: str = "Chat",
    suggestions: Sequence[str] = (),
    token: str | None = None,
    explain: Explain | None = None,
) -> FastAPI:
    """A service for the conversations that `factory(store, id)` opens. It closes the store when it stops.

    Without a `token` it answers only its own computer. `suggestions` are one conversation, which the chat page offers
    a message at a time. `explain` may turn an exception of your own into a `Refusal`.
    """
    runner = TurnRunner(factory, WatchedStore(store), explain)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        for turn in runner.running:
            turn.cancel()
        await asyncio.gather(*runner.running, return_exceptions=True)
        if close := getattr(store, "close", None):
            await close()

    # This is FastAPI with the files for /docs served from here, so that the page needs no network.
    app: FastAPI = FastAPIOffline(title=title, version="1", lifespan=lifespan, redoc_url=None)
    app.add_middleware(LimitBody)
    app.add_exception_handler(RequestValidationError, _malformed)
    app.add_exception_handler(400, _malformed)  # FastAPI's answer to a body that is not UTF-8.
    admit = Depends(token_holders(token) if token else this_computer)
    app.include_router(_conversations(runner), dependencies=[admit], responses=problems(401 if token else 403, 503))
    app.include_router(page_routes(title, suggestions))

    @app.post("/markdown", dependencies=[admit], include_in_schema=False)
    def render_words_so_far(message: Message) -> str:
        return to_html(message.text)

    @app.get("/health", responses=problems(503))
    async def health() -> dict[str, str]:
        """Whether this worker can read the database. The model is not asked, since that could cost money."""
        await runner.store.load("health")
        return {"status": "ok"}

    return app


def _conversations(runner: TurnRunner) -> APIRouter:
    routes = APIRouter(prefix="/conversations")
    of_a_turn = problems(404, 409, 413, 422, 502)

    @routes.post("")
    async def start_a_conversation() -> Created:
        return Created(id=await runner.create())

    @routes.get("/{id}", response_model=Transcript, responses=problems(404, 422))
    async def read_a_conversation(id: str) -> Response:
        state = await runner.read(id)
        pending = state.pending and Waiting.model_validate(state.pending, from_attributes=True).model_dump()
        now = {"id": id, "agent": state.active, "variables": state.variables, "ended": state.ended, "pending": pending}
        html = [None if line["role"] == "user" else to_html(line["text"]) for line in state.transcript]
        calls = [_calls(items) for items in split_turns(state.history)]
        turn = runner.under_way(id, state)
        running = turn and {"text": turn.text, "words": turn.words, "seconds": time.monotonic() - turn.began}
        return _json(now | {"transcript": state.transcript, "html": html, "calls": calls, "running": running})

    @routes.post("/{id}/stop", status_code=204, responses=problems(404, 422))
    async def stop_a_turn(id: str) -> None:
        """After this, no turn that was under way will be saved. An approved call still runs to its end."""
        await runner.stop(id)

    @routes.post("/{id}/messages", response_model=Reply, responses=of_a_turn)
    async def send_a_message(id: str, message: Message) -> Response:
        """The reply is sent once the turn has been saved."""
        turn = await runner.start(Running(id, message.text), lambda chat: chat.send(message.text))
        return _json((await turn).to_json())

    async def started(id: str, message: Message, response: Response) -> AsyncIterator[ServerSentEvent]:
        response.headers["Cache-Control"] = "no-store"
        return await start_stream(runner, id, message.text)

    @routes.post("/{id}/messages/stream", response_class=EventSourceResponse, responses=of_a_turn)
    async def stream_a_reply(events: Annotated[Any, Depends(started)]) -> AsyncIterator[ServerSentEvent]:
        """Server-sent events: `text` for each piece, then `turn` once the turn has been saved, or else `error`."""
        async for event in events:
            yield event

    @routes.post("/{id}/decisions", response_model=Reply, responses=of_a_turn)
    async def answer_a_pending_call(id: str, answer: Decision) -> Response:
        """For agents whose tools need approval. `edits` are laid over the call's arguments."""
        running = Running(id, approves=answer.approve)
        turn = await runner.start(running, lambda chat: chat.resolve(answer.pending_id, answer.approve, answer.edits))
        return _json((await turn).to_json())

    return routes


def _calls(items: list[Any]) -> list[dict[str, str]]:
    """The calls in one turn of a history, but for any that still waits or was cancelled."""
    not_run = {item["call_id"] for item in items if item.get("output") == NOT_RUN}
    made = [item for item in items if item.get("type") == "function_call" and item["call_id"] not in not_run]
    return [{"name": item["name"], "arguments": item["arguments"]} for item in made]


async def _malformed(request: Request, error: Exception) -> Response:
    """One sentence, in place of FastAPI's list of errors, which quotes the request."""
    if isinstance(error, RequestValidationError) and error.errors()[0]["type"] == "string_pattern_mismatch":
        return _json({"detail": "The message has no text in it. Write something, then send it."}, 422)
    is_decision = request.url.path.endswith("/decisions")
    example = '{"pending_id": "...", "approve": true}' if is_decision else '{"text": "Hello"}'
    return _json({"detail": f"Send JSON such as {example}, in UTF-8, with Content-Type: application/json."}, 422)


def _json(data: dict[str, Any], status: int = 200) -> Response:
    """A model can write half a character, which UTF-8 cannot hold. It goes out as a JSON escape."""
    body = json.dumps(data, ensure_ascii=False).encode("utf-8", "backslashreplace")
    return Response(body, status, {"Cache-Control": "no-store"}, "application/json")
