"""Where a reply comes from. A request goes through `STEPS` until one answers it, and failing that to a live model."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

from agents.models.default_models import get_default_model_settings

from course_model import completions, weights

from ..errors import CourseError
from . import builtin, misses, provider, recordings, scripted_replies, wire, wire_log
from .advice import ProviderError
from .call_fields import CallFields
from .settings import Settings
from .wire import Exchange, Json

PLACEHOLDER = "course-default"  # The SDK lower-cases and splits model names, so the real one is put in here.

Chunks = AsyncGenerator[Json, None]


@dataclass
class Trip:
    """One request on its way. `body` is as the SDK wrote it, and `exchange` is what X-ray will be told."""

    body: Json
    configured: Settings | None
    call_fields: CallFields
    exchange: Exchange

    @property
    def settings(self) -> Settings:
        if self.configured is None:
            raise CourseError("No model is set up yet. Run setup() first.")
        return self.configured

    @property
    def is_for_builtin(self) -> bool:
        """Whether it is for the model that the recordings were made with."""
        return wire.wants_recordings.get() or (self.settings.provider == "builtin" and not self.settings.gguf)

    def note(self, **facts: Any) -> None:
        self.exchange = replace(self.exchange, **facts)


async def first_reply(trip: Trip) -> Json | Chunks:
    for step in STEPS:
        if (reply := await step(trip)) is not None:
            return reply
    return await forward(trip)


async def play_script(trip: Trip) -> Json | None:
    if (script := scripted_replies.active.get()) is None:
        return None
    await asyncio.sleep(0)  # Let other tasks run, as a real request would.
    return script.next_reply(trip.body)


async def address(trip: Trip) -> None:
    """Word the request as its model should get it. This step never answers."""
    settings, named = trip.settings, trip.body["model"]
    model = weights.NAME if trip.is_for_builtin else settings.model if named.startswith(PLACEHOLDER) else named
    request = trip.call_fields.restore(trip.body | {"model": model})
    on_our_server = trip.is_for_builtin or settings.provider == "builtin"
    if not on_our_server:
        request.pop("tool_mode", None)  # The tool adapter's setting means nothing elsewhere.
    if not on_our_server and settings.provider == "openai":
        # What the SDK would have done, had it seen the model's real name and address.
        reasoning = get_default_model_settings(model).reasoning
        if reasoning and reasoning.effort:
            request.setdefault("reasoning_effort", reasoning.effort)
        if "max_tokens" in request:
            request["max_completion_tokens"] = request.pop("max_tokens")
    trip.exchange = Exchange(request, None, "live", model, weights.WINDOW if on_our_server else None)


async def replay(trip: Trip) -> Json | None:
    key = recordings.key_of(trip.body)
    if not trip.is_for_builtin or (found := recordings.find(key)) is None:
        return None
    if trip.settings.mode == "fresh" and key not in recordings.released() and not wire_log.was_just_recorded(key):
        return None
    wire_log.note(trip.body, "hit")
    return _played(found, trip)


async def record(trip: Trip) -> Json | None:
    """While the course is being recorded, ask the built-in model, and keep its reply."""
    if trip.settings.mode not in ("record", "fresh"):
        return None
    from course_model.adapter import VERSION

    endpoint, started = await _endpoint(trip), time.monotonic()
    try:
        response = await provider.post(endpoint, recordings.matched_fields(trip.body) | {"model": weights.NAME})
    except ProviderError as error:
        if error.code != "context_length_exceeded":
            raise
        response = {"error": str(error)}
    seconds = response.pop("seconds", time.monotonic() - started)  # The server's figure leaves out its queue.
    provenance: Json = {"model": weights.NAME, "revision": weights.REVISION, "quantisation": weights.QUANTISATION}
    provenance |= {"adapter": VERSION, "seconds": round(seconds, 2)}
    recording = recordings.save(os.environ["COURSE_LESSON"], trip.body, response, provenance)
    wire_log.note(trip.body, "recorded")
    return _played(recording, trip)


STEPS: tuple[Callable[[Trip], Awaitable[Json | None]], ...] = (play_script, address, replay, record)


async def forward(trip: Trip) -> Json | Chunks:
    """Ask a live model."""
    started, request = time.monotonic(), trip.exchange.request
    endpoint = await _endpoint(trip)
    wire.before_live_request.get()()

    def finished(whole: Json) -> Json:
        trip.call_fields.note(request["model"], whole)
        trip.note(response=whole, seconds=time.monotonic() - started)
        return whole

    async def relay() -> Chunks:
        usage = {} if endpoint.provider == "custom" else {"stream_options": {"include_usage": True}}
        chunks = []
        async with aclosing(provider.stream(endpoint, usage | request)) as stream:
            async for chunk in stream:
                chunks.append(chunk)
                yield chunk
        finished(completions.assemble(chunks))

    return relay() if request.get("stream") else finished(await provider.post(endpoint, request))


def _played(recording: recordings.Recording, trip: Trip) -> Json:
    trip.note(source="recorded", seconds=recording.provenance["seconds"])
    if "error" in recording.response:
        raise ProviderError(recording.response["error"])
    return recording.response


async def _endpoint(trip: Trip) -> Settings:
    """Where a live request goes. With nowhere to go, it is a miss."""
    settings = trip.settings
    if settings.base_url and (not trip.is_for_builtin or settings.provider == "builtin"):
        return settings
    if trip.is_for_builtin and (settings.replay or not weights.is_downloaded()):
        wire_log.note(trip.body, "miss")
        raise misses.not_recorded(trip.body, settings.replay)
    return await asyncio.to_thread(builtin.at_local_server, settings, None if trip.is_for_builtin else settings.gguf)
