"""`course build --record`, as a lesson's kernel does it: ask the lesson's model, and keep its reply."""

import asyncio
import os
import time
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

from course_model import weights
from course_model.api.completions import Json

from ..errors import CourseError
from ..hooks import set_context_var, wants_recordings
from ..providers import builtin, client
from ..providers.advice import ProviderError
from ..recordings import lesson_recordings, outcome_log
from ..recordings.files import Recording, matched_fields
from ..secrets.documents import all_text, present_in
from ..secrets.sources import known_secrets
from ..settings import Settings, configured_settings
from . import live
from .context import RequestContext
from .preparation import PLACEHOLDER, word_for_provider


def provider() -> Settings:
    """What the `.env` of the lesson's course says."""
    return configured_settings(folder=_file().parent)


async def from_builtin(request: Json, endpoint: Settings) -> Recording:
    from course_model.adapter import VERSION

    started = time.monotonic()
    try:
        response = await client.post(endpoint, matched_fields(request) | {"model": weights.NAME})
    except ProviderError as error:
        response = _refusal(error)
    seconds = response.pop("seconds", time.monotonic() - started)  # The server's figure leaves out its queue.
    provenance: Json = {"model": weights.NAME, "revision": weights.REVISION, "quantisation": weights.quantisation()}
    return keep(request, response, provenance | {"adapter": VERSION, "seconds": round(seconds, 2)})


async def from_provider(context: RequestContext) -> Recording:
    """Ask as a learner's live request would. The request is filed as the lesson wrote it, whatever had to be sent."""
    settings, started = provider(), time.monotonic()
    body = matched_fields(context.body) | {"model": PLACEHOLDER}
    if settings.gguf:
        settings = await asyncio.to_thread(builtin.at_local_server, settings, settings.gguf)
    else:
        body.pop("tool_mode", None)
    asking = RequestContext(body, settings, context.memory, replace(context.exchange), is_in_conversation=True)
    try:
        with set_context_var(wants_recordings, False):
            await word_for_provider(asking)
            async with aclosing(live.ask(asking, settings)) as parts:
                (response,) = [part async for part in parts]
    except ProviderError as error:
        response = _refusal(error)
    provenance: Json = {"model": settings.model, "seconds": round(time.monotonic() - started, 2)}
    return keep(context.body, response, provenance | ({"thinking": it} if (it := asking.exchange.thinking) else {}))


def keep(request: Json, response: Json, provenance: Json) -> Recording:
    """Save a recording, unless it holds a secret: it will be published, and replay allows no change to it."""
    if held := present_in(all_text([request, response, provenance]), known_secrets(folder=_file().parent)):
        raise CourseError(f"This was not recorded, since it holds the value of {held[0].name}, and learners would too.")
    recording = lesson_recordings.save(_file(), request, response, provenance)
    outcome_log.note(request, "recorded")
    return recording


def _refusal(error: ProviderError) -> Json:
    """A request that is too long is refused every time, so a lesson can show it. Any other failure is raised."""
    if error.code != "context_length_exceeded":
        raise error
    return {"error": str(error)}


def _file() -> Path:
    return Path(os.environ[lesson_recordings.FILE_VARIABLE])
