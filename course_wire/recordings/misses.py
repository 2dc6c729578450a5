"""A request that has no recording and no model: say how it differs from the nearest recording, and how to go on."""

from course_model import engine_check, weights
from course_model.api.completions import Json

from ..errors import CourseError
from ..installation import command
from ..secrets.documents import hide_in
from ..secrets.sources import known_secrets
from . import lesson_recordings
from .difference import difference
from .files import matched_fields


class NotRecorded(CourseError):
    """Nobody can answer this request: it has no recording, and there is no model to ask."""

    def __init__(self, message: str, can_download: bool = False) -> None:
        super().__init__(message)
        self.can_download = can_download


def not_recorded(request: Json, replay_only: bool) -> NotRecorded:
    """The error for a miss: how to go on, and then what differs from the nearest recording."""
    problem = None if replay_only else engine_check.engine_problem()
    if replay_only:
        way_on = f"COURSE_MODE=replay allows recordings only. Unset it, or record with: {command('build --record')}"
    else:
        way_on = problem or (
            f"Your own words need a model. Fetch the built-in one (a {weights.DOWNLOAD_SIZE} download, no key) with:\n"
            f"    {command('model pull')}\n"
            "or name another in .env (see docs/models-and-settings.md). The lessons and exercises work without one."
        )
    shown = hide_in(matched_fields(request), known_secrets())
    differs = difference(shown, (each.request for each in lesson_recordings.loaded().values()))
    message = f"{way_on}\n\nThere is no recording of this request. {differs}"
    return NotRecorded(message.strip(), can_download=not (replay_only or problem))
