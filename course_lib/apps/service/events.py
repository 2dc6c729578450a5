"""A turn as server-sent events: any number of `text`, then one `turn` or one `error`."""

import asyncio
from collections.abc import AsyncIterator

from fastapi.sse import ServerSentEvent

from .errors import Refusal
from .refs import ConversationRef
from .schemas import Message
from .turn_runner import TurnRunner

FIRST_EVENT_SECONDS = 15.0  # Proxies close a connection that says nothing for much longer.


async def start_stream(runner: TurnRunner, ref: ConversationRef, message: Message) -> AsyncIterator[ServerSentEvent]:
    """Start a turn and return its events. Waits for the first, so that an early failure gets its status, not 200."""
    queue: asyncio.Queue[ServerSentEvent | None] = asyncio.Queue()

    def on_text(piece: str) -> None:
        queue.put_nowait(ServerSentEvent(event="text", data={"text": piece}))

    async def events(event: ServerSentEvent | None) -> AsyncIterator[ServerSentEvent]:
        while event:
            yield event
            event = await queue.get()
        try:
            yield ServerSentEvent(event="turn", data=turn.result())
        except Refusal as refusal:
            yield ServerSentEvent(event="error", data={"status": refusal.status_code, "detail": refusal.detail})

    turn = asyncio.create_task(runner.send(ref, message, on_text))
    turn.add_done_callback(lambda done: done.cancelled() or done.exception())  # The caller may have hung up.
    turn.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        async with asyncio.timeout(FIRST_EVENT_SECONDS):
            first = await queue.get()
    except TimeoutError:
        first = ServerSentEvent(comment="waiting")
    if first is None:
        turn.result()
    return events(first)
