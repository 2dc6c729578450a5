"""A request that has no recording and no model: say how it differs from the nearest recording, and how to go on."""

import json
import os

from course_model import engine_check, weights

from ..errors import CourseError
from ..paths import command
from . import recordings
from .wire import Json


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
    return NotRecorded(
        f"{way_on}\n\nThere is no recording of this request. {_difference(request)}".strip(),
        not (replay_only or problem),
    )


def _difference(request: Json) -> str:
    mine = _parts(request)

    def likeness(theirs: dict[str, object]) -> tuple[int, int]:
        different = [name for name in mine | theirs if mine.get(name) != theirs.get(name)]
        shared = sum(len(os.path.commonprefix([str(mine.get(n)), str(theirs.get(n))])) for n in different)
        return len(mine | theirs) - 2 * len(different), shared

    nearest = max((_parts(each.request) for each in recordings.loaded().values()), key=likeness, default={})
    name = next((name for name in mine | nearest if mine.get(name) != nearest.get(name)), None)
    if not nearest or name is None:
        return ""
    return (
        f"The nearest one differs in {name}:\n"
        f"    yours:    {_brief(mine.get(name), nearest.get(name))}\n"
        f"    recorded: {_brief(nearest.get(name), mine.get(name))}"
    )


def _parts(request: Json) -> dict[str, object]:
    messages = {f"message {number}": message for number, message in enumerate(request.get("messages", []), start=1)}
    return messages | {
        f"`{name}`": value for name, value in recordings.matched_fields(request).items() if name != "messages"
    }


def _brief(part: object, other: object) -> str:
    """One line of `part`, around the place where it starts to differ from `other`."""

    def text(value: object) -> str:
        if isinstance(value, dict) and isinstance(value.get("content"), str):
            return f"({value.get('role')}) {value['content']!r}"
        return "(nothing)" if value is None else json.dumps(value, ensure_ascii=False)

    whole = text(part)
    start = max(len(os.path.commonprefix([whole, text(other)])) - 50, 0)
    return ("…" if start else "") + whole[start : start + 100] + ("…" if len(whole) > start + 100 else "")
