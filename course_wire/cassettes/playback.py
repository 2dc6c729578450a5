"""What a cassette that is playing means for the course's settings, and for a request that it lacks."""

from collections.abc import Iterable

from course_model.api.completions import Json

from ..errors import CourseError
from ..exchanges.exchange import Exchange
from ..providers.builtin import as_course_errors
from ..recordings.misses import NotRecorded
from ..settings import Settings
from ..settings.mode import ENVIRONMENT, read_mode
from .active import active_cassette
from .cassette import Cassette, CassetteLookup


def recorded_with(settings: Settings | None) -> Json:
    """The cassette's `model`, `api` and `window`. They shape a request, so they hold wherever no `.env` was read."""
    if not (tape := active_cassette()) or (settings and not settings.replay):
        return {}
    return next((each.provenance for each in reversed(tape.held) if "api" in each.provenance), {})


def replay_source() -> str | None:
    """Where COURSE_MODE=replay is set, if it is. Raises CourseError if the mode cannot be understood."""
    mode = read_mode()
    if mode.problem:
        raise CourseError(mode.problem)
    return mode.source if mode.name == "replay" else None


async def take_from(
    tape: Cassette, request: Json, keys: Iterable[str | None], may_go_on: bool = False
) -> CassetteLookup:
    """Put a request to the cassette. Under COURSE_MODE=replay a miss is raised, unless it `may_go_on`."""
    source = None if may_go_on else replay_source()
    with as_course_errors():
        take = await tape.take(request, keys, may_record=not source)
    if source and not take.found:
        way_on = "COURSE_MODE=replay allows recordings only. Run once without it, and the new replies are recorded."
        place = "" if source == ENVIRONMENT else f" It is set in {source}."
        tape.misses.append(NotRecorded(f"{take.why_missed()}\n{way_on}{place}"))
        raise tape.misses[-1]
    return take


def keep(exchange: Exchange, take: CassetteLookup | None, stream: Iterable[Json] = ()) -> None:
    """Add a finished reply to the cassette that lacked it. `stream` is the chunks or events that it came in."""
    if take:
        with as_course_errors():
            take.keep(exchange, stream)
