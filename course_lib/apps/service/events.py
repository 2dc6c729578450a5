"""A turn as server-sent events: any number of `text`, then one `turn` or one `error`."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from fastapi.responses import StreamingResponse

from ...patterns.turns import Turn
from .desk import Desk
from .failures import Refusal

QUIET_SECONDS = 15.0  # Proxies close a connection that says nothing for long.


async def stream_turn(desk: Desk, id: str, text: str) -> StreamingResponse:
    """A status cannot be taken back, so we wait a little before sending 200: an early failure gets its own."""
    queue: asyncio.Queue[bytes] = asyncio.Queue()

    def on_text(piece: str) -> None:
        queue.put_nowait(_event("text", {"text": piece}))

    turn = desk.start(id, lambda conversation: conversation.send(text, on_text))
    turn.add_done_callback(lambda _: queue.put_nowait(b""))
    first = await _next(queue)
    if not first:
        turn.result()
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(_events(first, queue, turn), media_type="text/event-stream", headers=headers)


async def _events(event: bytes, queue: asyncio.Queue[bytes], turn: asyncio.Task[Turn]) -> AsyncIterator[bytes]:
    while event:
        yield event
        event = await _next(queue)
    try:
        yield _event("turn", turn.result().to_json())
    except Refusal as refusal:
        yield _event("error", {"status": refusal.status_code, "detail": refusal.detail})


async def _next(queue: asyncio.Queue[bytes]) -> bytes:
    """The next event; or after a silence a comment, which clients ignore. It is empty once the turn is over."""
    try:
        async with asyncio.timeout(QUIET_SECONDS):
            return await queue.get()
    except TimeoutError:
        return b": waiting\n\n"


def _event(name: str, data: dict[str, Any]) -> bytes:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n".encode()
