"""Which course this Python is working in, and which of its lessons."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from course_wire.errors import CourseError
from course_wire.installation import command, data_dir
from course_wire.recordings import lesson_recordings

from .course import FILE, Course, Lesson
from .reading import read_course

VARIABLE = "COURSE_DIR"  # Names the course for a kernel that does not run in a learner's folder.
BUNDLE = ".course"  # In a learner's folder, their copy of an instructor's course.
FOLDER = Path.cwd()  # A kernel starts in its notebook's folder. A later change of directory must change nothing.


@dataclass
class _Current:
    course: Course | None = None  # Set by a command. A notebook's course is found by its folder.
    lesson: str = ""


_current = _Current()


def standard_course() -> Course:
    """The course that comes with the kit."""
    return read_course(data_dir())


def current_course() -> Course:
    """The course of the notebook that is running. It is read afresh, since an update may have replaced it."""
    if _current.course:
        return _current.course
    if named := os.environ.get(VARIABLE):
        return read_course(Path(named))
    if FOLDER.name in ("notebooks", "solutions") and (FOLDER.parent / FILE).is_file():
        return read_course(FOLDER.parent).on(date.max)  # Its author is trying it.
    bundles = (place / BUNDLE for place in (FOLDER, *FOLDER.parents))
    return read_course(next((each for each in bundles if os.path.isfile(each / FILE)), data_dir()))


def find_course(folder: Path | None) -> Course:
    """The course in `folder`. With none, the one that the current folder lies in, or else the standard course."""
    places = [folder.expanduser().resolve()] if folder else [Path.cwd().resolve(), *Path.cwd().resolve().parents]
    if folder and places[0].name == FILE:
        places = [places[0].parent]
    if not (found := next((place for place in places if os.path.isfile(place / FILE)), None)):
        if folder:
            raise CourseError(f"There is no {FILE} in {places[0]}. To start a course, run: {command('teach DIR')}")
        return standard_course()
    if (course := read_course(found)).is_bundle:
        raise CourseError(f"{found} is a learner's copy of a course. Name the instructor's own folder.")
    return course


@contextmanager
def using(course: Course) -> Iterator[None]:
    """Make `course` the current one, for the length of the block."""
    before, _current.course = _current.course, course
    try:
        yield
    finally:
        _current.course = before


def enter_lesson(name: str | None = None) -> None:
    """Use the course's recordings. The lesson that is named, now or earlier, comes first, and decides the model."""
    course = current_course()
    if name and not course.find(name):
        raise CourseError(
            f'The course here, "{course.title}", has no lesson "{name}". Keep this notebook in the folder that you '
            f"made for its own course, with: {command('lab my-class --course ADDRESS')}\n"
            "To run it on a model of your own, with no exercises, take lesson= out of this line."
        )
    _current.lesson = name or _current.lesson
    lessons, named = nearest_first(course), course.find(_current.lesson)
    model = lesson_recordings.model_of(named.recordings) if named else None
    lesson_recordings.use([lesson.recordings for lesson in lessons], model)


def nearest_first(course: Course) -> list[Lesson]:
    """The lessons, in the order in which to search them. A notebook that names no lesson is a standard one."""
    return sorted(course.lessons, key=lambda lesson: (lesson.name != _current.lesson, not lesson.is_standard))
