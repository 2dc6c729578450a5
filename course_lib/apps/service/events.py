"""A turn as server-sent events: any number of `text`, then one `turn` or one `error`."""

import asyncio
from collections.abc import AsyncIterator

from fastapi.sse import ServerSentEvent

from .failures import Refusal
from .turn_runner import Place, Running, TurnRunner

EARLY_SECONDS = 15.0  # Proxies close a connection that says nothing for much longer.


async def start_stream(runner: TurnRunner, place: Place, text: str) -> AsyncIterator[ServerSentEvent]:
    """A status cannot be taken back, so we wait a little before sending 200: an early failure is raised here."""
    queue: asyncio.Queue[ServerSentEvent | None] = asyncio.Queue()
    running = Running(place, text)

    def on_text(piece: str) -> None:
        running.words += piece
        queue.put_nowait(ServerSentEvent(event="text", data={"text": piece}))

    async def events(event: ServerSentEvent | None) -> AsyncIterator[ServerSentEvent]:
        while event:
            yield event
            event = await queue.get()
        try:
            yield ServerSentEvent(event="turn", data=turn.result().to_json())
        except Refusal as refusal:
            yield ServerSentEvent(event="error", data={"status": refusal.status_code, "detail": refusal.detail})

    turn = await runner.start(running, lambda conversation: conversation.send(text, on_text))
    turn.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        async with asyncio.timeout(EARLY_SECONDS):
            first = await queue.get()
    except TimeoutError:
        first = ServerSentEvent(comment="waiting")
    if first is None:
        turn.result()
    return events(first)
