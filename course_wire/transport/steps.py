"""Where a reply comes from. A request goes through `STEPS` until one answers it, and failing that to a live model."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from course_model import weights
from course_model.api.completions import Json

from ..cassettes import active, playback
from ..exchanges.replies import parts_of
from ..hooks import before_live_request, wants_recordings
from ..providers import builtin
from ..providers.advice import ProviderError
from ..recordings import lesson_recordings, misses, outcome_log
from ..recordings.files import Recording, key_of
from ..scripted_replies import active_script
from ..settings import Settings
from ..settings.mode import FOR_BUILDS
from . import cut_off, live, recording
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
    """The reply in a lesson's recordings, unless the learner has chosen another model."""
    key = key_of(context.body)
    if not context.is_for_builtin or (found := lesson_recordings.find(key)) is None:
        return None
    if context.settings.mode == "fresh" and not outcome_log.was_just_recorded(key):
        return None
    outcome_log.note(context.body, "hit")
    return _played(found, context)


async def record(context: RequestContext) -> Json | None:
    """While a lesson is being recorded, ask its model, and keep the reply."""
    if context.settings.mode not in FOR_BUILDS:
        return None
    if lesson_recordings.model() == weights.NAME:
        return _played(await recording.from_builtin(context.body, await _endpoint(context)), context)
    return _played(await recording.from_provider(context), context)


STEPS = (play_cassette, fit_to_model, play_script, word_for_provider, replay, record)


def _played(found: Recording, context: RequestContext, is_from_a_lesson: bool = True) -> Json:
    facts = found.provenance
    context.note(source="recorded", seconds=facts.get("seconds", 0), thinking=facts.get("thinking", ""))
    if is_from_a_lesson and (model := lesson_recordings.maker(found)) != weights.NAME:
        context.note(request=context.exchange.request | {"model": model}, model=model, window=None)
    if found.response.get("error"):
        raise ProviderError(found.response["error"])
    context.note(response=found.response)
    if context.is_in_conversation or not is_from_a_lesson:  # A lesson's own text says what became of its replies.
        context.warn(*cut_off.notes_on(context.exchange.completion))
    return found.response


async def _endpoint(context: RequestContext) -> Settings:
    """Where a live request goes. With nowhere to go, it is a miss."""
    settings = context.settings
    if settings.base_url and (not context.is_for_builtin or settings.provider == "builtin"):
        return settings
    if context.is_for_builtin and (settings.replay or not weights.is_downloaded()):
        outcome_log.note(context.body, "miss")
        raise misses.not_recorded(context.body, settings.replay)
    return await asyncio.to_thread(builtin.at_local_server, settings, None if context.is_for_builtin else settings.gguf)
