"""A lesson's recordings, in a build: which model makes them, making them, and keeping its file whole and tidy."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

from course_lib.courses.course import Course, Lesson
from course_model import search, weights
from course_wire.errors import CourseError
from course_wire.recordings import lesson_recordings
from course_wire.recordings.files import Recording
from course_wire.recordings.lesson_recordings import Index
from course_wire.settings import configured_settings

from .execution import execute
from .sources import LessonSource, shown


def record(source: LessonSource, mode: str, log: Path, say: Callable[[str], None]) -> None:
    """Ask for the replies that are missing, or in the mode "fresh" for all. They are kept even if a cell fails."""
    lesson = source.lesson
    model, remark = _model_for(lesson)
    if not model:
        return say(remark)
    say(f"Recording {lesson.name} on {model}. {remark}".strip())
    before = lesson_recordings.index([lesson.recordings])
    try:
        execute(source, mode, log, model=model, report=say)
    finally:
        if mode == "fresh":
            say("\n".join(_changes(before, lesson_recordings.index([lesson.recordings]))))


def tidy(course: Course, used: Mapping[Lesson, Collection[str]], *, drop: bool) -> int:
    """Copy into each lesson's file what it replayed from another's, so that a lesson can be published alone.

    With `drop`, the recordings whose keys it has not `used` go. Returns how many did.
    """
    shared = lesson_recordings.index(
        [*(each.recordings for each in course.lessons), *lesson_recordings.standard_files()]
    )
    dropped = 0
    for lesson, keys in used.items():
        before, model = lesson_recordings.read_file(lesson.recordings), lesson_recordings.model_of(lesson.recordings)
        own = lesson_recordings.index([lesson.recordings])
        wanted = {
            (maker, key): each
            for (maker, key), each in (shared | own).items()
            if key in keys and (maker == model or search.api_of(each.request))
        }
        after = [each for place, each in (own | wanted).items() if place in wanted or not drop]
        dropped += len(own.keys() - wanted.keys()) * drop
        if not after:
            lesson.recordings.unlink(missing_ok=True)
        elif after != before:
            lesson_recordings.write_file(lesson.recordings, after)
    return dropped


def _model_for(lesson: Lesson) -> tuple[str, str]:
    """The model to record on, or "" if it is not at hand, and anything that the author should know about that.

    A standard lesson's is the built-in model. Another keeps the model that it has, and otherwise takes that of `.env`.
    """
    if lesson.is_standard:
        return weights.NAME, ""
    settings = configured_settings(folder=lesson.folder)
    if settings.problems:
        raise CourseError("\n".join(settings.problems))
    model, file = lesson_recordings.model_of(lesson.recordings), shown(lesson.recordings, lesson)
    copies = lesson_recordings.index(lesson_recordings.standard_files())
    if settings.model == model or lesson_recordings.index([lesson.recordings]).keys() <= copies.keys():
        return settings.model, ""
    remark = f"A lesson has one model. To record all of it on {settings.model}, delete {file} first."
    if model == weights.NAME:
        return model, remark
    return "", f"{lesson.name} is not recorded now, since its model is {model}, which .env does not name. {remark}"


def _changes(before: Index, after: Index) -> Iterator[str]:
    chats = [place for place in before if place in after and "messages" in after[place].request]
    changed = [place for place in chats if _reply_text(before[place]) != _reply_text(after[place])]
    yield f"Replies that changed: {len(changed)}. Requests not seen before: {len(after.keys() - before.keys())}."
    for place in changed:
        asked = json.dumps(after[place].request["messages"][-1].get("content"), ensure_ascii=False)
        yield f"{asked[:200]}\n    was: {_reply_text(before[place])}\n    now: {_reply_text(after[place])}"


def _reply_text(recording: Recording) -> str:
    if "error" in recording.response:
        return f"error: {recording.response['error']}"
    message = recording.response["choices"][0]["message"]
    calls = [f"{each['function']['name']}({each['function']['arguments']})" for each in message.get("tool_calls") or []]
    return " ".join([message.get("content") or "", *calls]).strip()
