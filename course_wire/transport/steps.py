"""Where a reply comes from. A request goes through `STEPS` until one answers it, and failing that to a live model."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from course_model import weights
from course_model.api.completions import Json

from ..cassettes import active, playback
from ..exchanges.replies import parts_of
from ..hooks import before_live_request, wants_recordings
from ..providers import builtin, client
from ..providers.advice import ProviderError
from ..recordings import lesson_recordings, misses, outcome_log
from ..recordings.files import Recording, key_of, matched_fields
from ..scripted_replies import active_script
from ..settings import Settings
from ..settings.mode import FOR_BUILDS
from . import cut_off, live
from .context import RequestContext
from .preparation import PLACEHOLDER, fit_to_model, word_for_provider


async def replies(context: RequestContext) -> AsyncGenerator[Json, None]:
    """The whole reply, if a step has one. Otherwise a live model's: whole, or in parts if `body` asks for a stream."""
    for step in STEPS:
        if (reply := await step(context)) is not None:
            context.note(response=reply)
            whole = parts_of(reply, context.body)
            async for part in context.lookup.in_recorded_pieces(whole) if context.lookup else whole:
                yield part
            return
    started, endpoint = time.monotonic(), await _endpoint(context)
    before_live_request.get()()
    async with aclosing(live.ask(context, endpoint)) as parts:
        async for part in parts:
            context.note(seconds=time.monotonic() - started)
            yield part


async def play_cassette(context: RequestContext) -> Json | None:
    """The active cassette's reply. It holds requests as the SDK wrote them, so the provider makes no difference."""
    if active_script.get() or not (cassette := active.active_cassette()):
        return None
    request, settings = dict(context.body), context.configured or Settings()
    if request.get("model", "").startswith(PLACEHOLDER):
        del request["model"]
    context.note(source="recorded", model=cassette.path.name)
    context.lookup = await playback.look_up(cassette, request, [settings.api_key], may_miss=wants_recordings.get())
    if not (found := context.lookup.found):
        context.lookup.provenance["api"] = settings.api
        return None
    model, window = found.provenance.get("model", ""), found.provenance.get("window")
    context.note(
        request=context.as_recorded(context.body, found.provenance.get("left_out", 0)), model=model, window=window
    )
    if "choices" in found.response:
        context.memory.note(model, found.response["choices"][0]["message"])  # The next request may go to the provider.
    return _played(found, context, is_from_a_lesson=False)


async def play_script(context: RequestContext) -> Json | None:
    if (script := active_script.get()) is None:
        return None
    await asyncio.sleep(0)  # Let other tasks run, as a real request would.
    return script.next_reply(context.body)


async def replay(context: RequestContext) -> Json | None:
    """The reply in a lesson's recordings, if the request is for the built-in model."""
    key = key_of(context.body)
    if not context.is_for_builtin or (found := lesson_recordings.find(key)) is None:
        return None
    if context.settings.mode == "fresh" and not outcome_log.was_just_recorded(key):
        return None
    outcome_log.note(context.body, "hit")
    return _played(found, context)


async def record(context: RequestContext) -> Json | None:
    """While the course is being recorded, ask the built-in model, and keep its reply."""
    if context.settings.mode not in FOR_BUILDS:
        return None
    from course_model.adapter import VERSION

    endpoint, started = await _endpoint(context), time.monotonic()
    try:
        response = await client.post(endpoint, matched_fields(context.body) | {"model": weights.NAME})
    except ProviderError as error:
        if error.code != "context_length_exceeded":
            raise
        response = {"error": str(error)}
    seconds = response.pop("seconds", time.monotonic() - started)  # The server's figure leaves out its queue.
    provenance: Json = {"model": weights.NAME, "revision": weights.REVISION, "quantisation": weights.quantisation()}
    provenance |= {"adapter": VERSION, "seconds": round(seconds, 2)}
    recording = lesson_recordings.save(os.environ["COURSE_LESSON"], context.body, response, provenance)
    outcome_log.note(context.body, "recorded")
    return _played(recording, context)


STEPS = (play_cassette, fit_to_model, play_script, word_for_provider, replay, record)


def _played(recording: Recording, context: RequestContext, is_from_a_lesson: bool = True) -> Json:
    facts = recording.provenance
    context.note(source="recorded", seconds=facts.get("seconds", 0), thinking=facts.get("thinking", ""))
    if recording.response.get("error"):
        raise ProviderError(recording.response["error"])
    context.note(response=recording.response)
    if context.is_in_conversation or not is_from_a_lesson:  # A lesson's own text says what became of its replies.
        context.warn(*cut_off.notes_on(context.exchange.completion))
    return recording.response


async def _endpoint(context: RequestContext) -> Settings:
    """Where a live request goes. With nowhere to go, it is a miss."""
    settings = context.settings
    if settings.base_url and (not context.is_for_builtin or settings.provider == "builtin"):
        return settings
    if context.is_for_builtin and (settings.replay or not weights.is_downloaded()):
        outcome_log.note(context.body, "miss")
        raise misses.not_recorded(context.body, settings.replay)
    return await asyncio.to_thread(builtin.at_local_server, settings, None if context.is_for_builtin else settings.gguf)
