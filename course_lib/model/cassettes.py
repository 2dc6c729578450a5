"""The cassette that is playing, and what it means when it lacks a reply."""

import os
from collections.abc import Iterable
from contextvars import ContextVar

from course_model.recording.cassette import Cassette, Take

from .misses import NotRecorded
from .settings import Settings
from .wire import Json

OPEN: list[Cassette] = []
entered: ContextVar[Cassette | None] = ContextVar("cassette", default=None)


def playing() -> Cassette | None:
    """This task's own, or else the latest: a thread, or a test runner's task, does not inherit the block's context."""
    return entered.get() if entered.get() in OPEN else next(reversed(OPEN), None)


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
