"""The rules of replay: which settings a cassette brings with it, and when a request that it lacks is an error."""

from collections.abc import Iterable

from course_model.api.completions import Json

from ..errors import CourseError
from ..recordings.misses import NotRecorded
from ..settings import Settings
from ..settings.mode import ENVIRONMENT, read_mode
from .active import active_cassette
from .cassette import Cassette, CassetteLookup


def recorded_with(settings: Settings | None) -> Json:
    """The cassette's `model`, `api` and `window`. They shape a request, so they hold wherever no `.env` was read."""
    if not (cassette := active_cassette()) or (settings and not settings.replay):
        return {}
    return next((each.provenance for each in reversed(cassette.recordings) if "api" in each.provenance), {})


def replay_source() -> str | None:
    """Where COURSE_MODE=replay is set, if it is. Raises CourseError if the mode cannot be understood."""
    mode = read_mode()
    if mode.problem:
        raise CourseError(mode.problem)
    return mode.source if mode.name == "replay" else None


async def look_up(
    cassette: Cassette, request: Json, keys: Iterable[str | None], may_miss: bool = False
) -> CassetteLookup:
    """Put a request to the cassette. Under COURSE_MODE=replay a miss is raised, unless it `may_miss`."""
    source = None if may_miss else replay_source()
    lookup = await cassette.look_up(request, keys, may_record=not source)
    if source and not lookup.found:
        remedy = "COURSE_MODE=replay allows recordings only. Run once without it, and the new replies are recorded."
        place = "" if source == ENVIRONMENT else f" It is set in {source}."
        cassette.misses.append(NotRecorded(f"{lookup.why_missed()}\n{remedy}{place}"))
        raise cassette.misses[-1]
    return lookup
