"""What a cassette that is playing means for the course's settings, and for a request that it lacks."""

import os
from collections.abc import Iterable

from course_model.recording.cassette import Cassette, Take
from course_model.recording.deck import playing
from course_model.settings import Settings

from .builtin import as_course_errors
from .misses import NotRecorded
from .wire import Exchange, Json


def recorded_with(settings: Settings | None) -> Json:
    """The cassette's `model`, `api` and `window`. They shape a request, so they hold wherever no `.env` was read."""
    if not (tape := playing()) or (settings and not settings.replay):
        return {}
    return next((each.provenance for each in reversed(tape.held) if "api" in each.provenance), {})


def take_from(tape: Cassette, request: Json, keys: Iterable[str], may_go_on: bool = False) -> Take:
    """Put a request to the cassette. Under COURSE_MODE=replay a miss is raised, unless it `may_go_on`."""
    take = tape.take(request, keys)
    if not take.found and not may_go_on and os.environ.get("COURSE_MODE") == "replay":
        way_on = "COURSE_MODE=replay allows recordings only. Run once without it, and the new replies are recorded."
        tape.misses.append(NotRecorded(f"{take.why_missed()}\n{way_on}"))
        raise tape.misses[-1]
    return take


def keep(exchange: Exchange, take: Take | None) -> None:
    """Add a finished reply to the cassette that lacked it."""
    if take:
        with as_course_errors():
            take.keep(exchange)
