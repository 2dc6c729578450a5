"""Where vectors come from: a cassette, a recording, or the very model that the request names, and never another."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator

from course_model import embeddings
from course_model.api.completions import Json
from course_model.embeddings import batches, files

from ..cassettes import active, playback
from ..errors import CourseError
from ..hooks import on_step
from ..providers import builtin, ollama, sending
from ..providers.advice import ProviderError, explain
from ..providers.diagnosis import Failure
from ..recordings import lesson_recordings, misses, wire_log
from ..recordings.files import Recording, key_of
from ..scripts import active_script
from ..settings import Settings
from .context import RequestContext
from .steps import PLACEHOLDER


async def replies(trip: RequestContext) -> AsyncGenerator[Json, None]:
    """The one reply, in the form in which `sources.replies` gives a model's."""
    if trip.body.get("model", PLACEHOLDER).startswith(PLACEHOLDER):
        trip.body = trip.body | {"model": embeddings.NAME}
    trip.note(request=trip.body, source="recorded", model=trip.body["model"])
    if found := await _recorded(trip):
        trip.note(response=found.response, seconds=found.provenance.get("seconds", 0))
    else:
        trip.note(source="live")
        started = time.monotonic()
        trip.note(response=await _live(trip), seconds=time.monotonic() - started)
        if trip.settings.mode in ("record", "fresh"):
            provenance = {"model": embeddings.NAME, "revision": files.REVISION}
            lesson_recordings.save(os.environ["COURSE_LESSON"], trip.body, trip.exchange.response or {}, provenance)
            wire_log.note(trip.body, "recorded")
    yield trip.exchange.response or {}


async def _recorded(trip: RequestContext) -> Recording | None:
    ours = lesson_recordings.find(key_of(trip.body)) if trip.body["model"] == embeddings.NAME else None
    if tape := active.active_cassette():
        settings = trip.configured or Settings()
        trip.take = await playback.take_from(tape, trip.body, [settings.api_key], bool(ours))
        if trip.take.found:
            return trip.take.found
    if ours:
        wire_log.note(trip.body, "hit")
    return ours


async def _live(trip: RequestContext) -> Json:
    if active_script.get():
        raise CourseError("A script has no vectors, and nothing inside one reaches a model. Embed before it begins.")
    settings, is_ours = trip.settings, trip.body["model"] == embeddings.NAME
    if settings.replay:
        wire_log.note(trip.body, "miss")
        raise misses.not_recorded(trip.body, replay_only=True)
    if settings.base_url and (settings.provider == "builtin" or not is_ours):
        return await _in_batches(trip)
    on_step.get()("Embedding")
    with builtin.as_course_errors():
        return await asyncio.to_thread(embeddings.answer, trip.body)


async def _in_batches(trip: RequestContext) -> Json:
    """The provider's reply. A batch that it refuses is halved, since some services take fewer inputs than we send."""
    settings, inputs = trip.settings, batches.inputs_of(trip.body)
    is_ollama = await ollama.is_at(settings, trip.memory)
    send = ollama.embed if is_ollama else sending.post
    answers: list[Json] = []
    done, most = 0, batches.MOST_INPUTS
    while batch := batches.first_batch(inputs[done : done + most]):
        try:
            answer = await send(settings, trip.body if len(batch) == len(inputs) else trip.body | {"input": batch})
        except ProviderError as error:
            if len(batch) == 1 or error.failure.kind not in ("bad_request", "context_length_exceeded"):
                raise
            most = len(batch) // 2
            continue
        if len(answer["data"]) != len(batch):  # Every later vector would be taken for another text's.
            raise explain(Failure("bad_reply"), settings, trip.body)
        answers.append(answer)
        done += len(batch)
    trip.memory.is_ollama[settings.base_url or ""] = is_ollama
    if len(answers) > 1:
        trip.changed(f"it was sent in {len(answers)} batches, since a service takes only so many texts at once")
    return batches.joined(answers)
