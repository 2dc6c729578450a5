"""Where a reply comes from. A request goes through `STEPS` until one answers it, and failing that to a live model."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.models.default_models import get_default_model_settings

from course_model import weights
from course_model.api import responses
from course_model.api.completions import Json

from ..cassettes import active, playback
from ..exchanges.replies import parts_of
from ..hooks import before_live_request, wants_recordings
from ..providers import builtin, quirks, sending
from ..providers.advice import ProviderError
from ..providers.memory import ModelMemory
from ..recordings import lesson_recordings, misses, wire_log
from ..recordings.files import Recording, key_of, matched_fields
from ..scripts import active_script
from ..settings import Settings
from . import cut_off, live
from .context import RequestContext

PLACEHOLDER = "course-default"  # The SDK lower-cases and splits model names, so the real one is put in here.


async def replies(trip: RequestContext) -> AsyncGenerator[Json, None]:
    """The whole reply, if a step has one. Otherwise a live model's: whole, or in parts if `body` asks for a stream."""
    for step in STEPS:
        if (reply := await step(trip)) is not None:
            trip.note(response=reply)
            whole = parts_of(reply, trip.body)
            async for part in trip.take.in_recorded_pieces(whole) if trip.take else whole:
                yield part
            return
    started, endpoint = time.monotonic(), await _endpoint(trip)
    before_live_request.get()()
    async with aclosing(live.ask(trip, endpoint)) as parts:
        async for part in parts:
            trip.note(seconds=time.monotonic() - started)
            yield part


async def play_cassette(trip: RequestContext) -> Json | None:
    """A cassette holds requests as the SDK wrote them, which is the same whichever provider is set up."""
    if active_script.get() or not (tape := active.active_cassette()):
        return None
    request, settings = dict(trip.body), trip.configured or Settings()
    if request.get("model", "").startswith(PLACEHOLDER):
        del request["model"]
    trip.note(source="recorded", model=tape.path.name)
    trip.take = await playback.take_from(tape, request, [settings.api_key], may_go_on=wants_recordings.get())
    if not (found := trip.take.found):
        trip.take.facts["api"] = settings.api
        return None
    model, window = found.provenance.get("model", ""), found.provenance.get("window")
    trip.note(request=trip.as_recorded(trip.body, found.provenance.get("left_out", 0)), model=model, window=window)
    if "choices" in found.response:
        trip.memory.note(model, found.response["choices"][0]["message"])  # The next request may go to the provider.
    return _played(found, trip, is_a_lessons=False)


async def prepare(trip: RequestContext) -> None:
    """Fit the request to its model's window, and to its API. This step never answers."""
    body, is_ours = dict(trip.body), active_script.get() is not None or trip.on_our_server
    if is_ours and "messages" not in body:
        with builtin.as_course_errors():
            body = responses.as_chat(body)
        trip.changed("it was translated to Chat Completions to be answered, and the reply translated back")
    if (most := body.pop("builtin_max_tokens", None)) and is_ours:
        body.setdefault("max_tokens", most)
    if not is_ours:
        body.pop("tool_mode", None)  # The tool adapter's setting means nothing elsewhere.
    trip.body = trip.fitted(body, window_of(trip.configured))
    trip.note(request=trip.body)


def window_of(settings: Settings | None) -> int | None:
    """The tokens that the model can hold, where that is known. Before `setup()`, it is the default model's."""
    if wants_recordings.get():
        return weights.WINDOW
    window: int | None = playback.recorded_with(settings).get("window", (settings or Settings()).window_in_use)
    return window


def window_in_use(settings: Settings | None, memory: ModelMemory) -> int | None:
    """As `window_of`, but no larger than what Ollama reported at the last request. It asks nobody."""
    if settings is None or wants_recordings.get():
        return window_of(settings)
    reported = memory.windows.get(live.identity_of(settings, settings.model))
    return min(filter(None, [window_of(settings), reported]), default=None)


async def play_script(trip: RequestContext) -> Json | None:
    if (script := active_script.get()) is None:
        return None
    await asyncio.sleep(0)  # Let other tasks run, as a real request would.
    return script.next_reply(trip.body)


async def address(trip: RequestContext) -> None:
    """Word the request as its model should get it. This step never answers."""
    settings, named = trip.settings, trip.body.get("model", PLACEHOLDER)
    model = weights.NAME if trip.is_for_builtin else settings.model if named.startswith(PLACEHOLDER) else named
    if model != named and not named.startswith(PLACEHOLDER):
        trip.changed(f'model="{named}" was not used, since the built-in model answers')
    request = trip.memory.restore(trip.body | {"model": model})
    if not trip.is_for_builtin and (joined := quirks.one_system_message(request)) != request:
        request = joined
        trip.changed("the system messages were joined, since some models heed or allow only one")
    if not trip.on_our_server and settings.provider == "openai":
        # What the SDK would have done, had it seen the model's real name and address.
        if effort := getattr(get_default_model_settings(model).reasoning, "effort", None):
            default = {"reasoning_effort": effort} if "messages" in request else {"reasoning": {"effort": effort}}
            request |= default | request
        if "max_tokens" in request:
            request["max_completion_tokens"] = request.pop("max_tokens")
    trip.note(request=request, source="live", model=model, window=window_of(settings))


async def replay(trip: RequestContext) -> Json | None:
    key = key_of(trip.body)
    if not trip.is_for_builtin or (found := lesson_recordings.find(key)) is None:
        return None
    if (
        trip.settings.mode == "fresh"
        and key not in lesson_recordings.released()
        and not wire_log.was_just_recorded(key)
    ):
        return None
    wire_log.note(trip.body, "hit")
    return _played(found, trip)


async def record(trip: RequestContext) -> Json | None:
    """While the course is being recorded, ask the built-in model, and keep its reply."""
    if trip.settings.mode not in ("record", "fresh"):
        return None
    from course_model.adapter import VERSION

    endpoint, started = await _endpoint(trip), time.monotonic()
    try:
        response = await sending.post(endpoint, matched_fields(trip.body) | {"model": weights.NAME})
    except ProviderError as error:
        if error.code != "context_length_exceeded":
            raise
        response = {"error": str(error)}
    seconds = response.pop("seconds", time.monotonic() - started)  # The server's figure leaves out its queue.
    provenance: Json = {"model": weights.NAME, "revision": weights.REVISION, "quantisation": weights.quantisation()}
    provenance |= {"adapter": VERSION, "seconds": round(seconds, 2)}
    recording = lesson_recordings.save(os.environ["COURSE_LESSON"], trip.body, response, provenance)
    wire_log.note(trip.body, "recorded")
    return _played(recording, trip)


STEPS = (play_cassette, prepare, play_script, address, replay, record)


def _played(recording: Recording, trip: RequestContext, is_a_lessons: bool = True) -> Json:
    facts = recording.provenance
    trip.note(source="recorded", seconds=facts.get("seconds", 0), thinking=facts.get("thinking", ""))
    if recording.response.get("error"):
        raise ProviderError(recording.response["error"])
    trip.note(response=recording.response)
    if trip.is_in_conversation or not is_a_lessons:  # A lesson's own text says what became of its replies.
        trip.tell(*cut_off.notes_on(trip.exchange.completion))
    return recording.response


async def _endpoint(trip: RequestContext) -> Settings:
    """Where a live request goes. With nowhere to go, it is a miss."""
    settings = trip.settings
    if settings.base_url and (not trip.is_for_builtin or settings.provider == "builtin"):
        return settings
    if trip.is_for_builtin and (settings.replay or not weights.is_downloaded()):
        wire_log.note(trip.body, "miss")
        raise misses.not_recorded(trip.body, settings.replay)
    return await asyncio.to_thread(builtin.at_local_server, settings, None if trip.is_for_builtin else settings.gguf)
