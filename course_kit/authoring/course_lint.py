"""Checks of a whole course: whether `course.toml` fits the lessons that it names, and whether their order works."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from course_lib.courses.course import FILE, Course, lesson_named
from course_lib.courses.reading import known_lessons, standard_lessons
from course_lib.courses.toml_file import TomlFile
from course_wire.errors import CourseError
from course_wire.installation import data_dir

from . import lesson_notes
from .sources import LessonSource


def guide_named(name: str, course: Course) -> Path | None:
    """A page for the course's site: its own, or else the kit's."""
    return next(filter(Path.is_file, (home / "docs" / f"{name}.md" for home in (course.folder, data_dir()))), None)


def check_course(course: Course, sources: Sequence[LessonSource]) -> None:
    """Raise CourseError for what would change a mark or publish too much without a word."""
    file = TomlFile(course.folder / FILE)
    if not course.lessons:
        file.note((), 'the course has no lesson. Add [[lessons]], and under it use = "lessons/my_lesson".')
    for source in sources:
        marked = [*source.exercises, *(cell.question for cell in source.cells if cell.kind == "answer")]
        for name in (name for name in source.lesson.points if name not in marked):
            place = "lessons", course.lessons.index(source.lesson), "points", name
            file.note(place, f'{source.name} has no exercise "{name}". It has: {", ".join(map(str, marked))}.')
    for section, name in ((section, name) for section, names in course.guides.items() for name in names):
        if f"docs/{name}.md".casefold() == lesson_notes.PAGE:
            file.note(("guides", section), f"{name} holds the teacher's notes, which are never published.")
        elif not guide_named(name, course):
            file.note(("guides", section), f"there is no docs/{name}.md.")
    file.raise_mistakes()
    for path in course.folder.glob("lessons/*/hidden.py"):
        if not path.with_name("lesson.py").exists() and path.parent.name not in standard_lessons():
            names = ", ".join(lesson.name for lesson in course.lessons)
            raise CourseError(f"{path}:1: these cases belong to no lesson. Name their folder after one of: {names}.")


def course_warnings(course: Course, sources: Sequence[LessonSource]) -> Iterator[str]:
    """Each lesson that builds on one which is missing or comes later, and each folder that the course leaves out."""
    file = TomlFile(course.folder / FILE)
    names = known_lessons(course)
    for source in sources:
        lesson, index = source.lesson, course.lessons.index(source.lesson)
        for wanted in source.header.get("builds_on", []):
            try:
                name = lesson_named(wanted, list(standard_lessons()) if lesson.is_standard else names)
            except CourseError as error:
                raise CourseError(f"{source.excerpt.place('builds_on')}: {error}") from None
            earlier = course.find(name)
            if not earlier or earlier not in course.lessons[:index] or earlier.opens > lesson.opens:
                where, why = (
                    f"{file.path}:{file.line_of(('lessons', index))}",
                    "comes later" if earlier else "is missing",
                )
                yield f"Warning: {where}: {lesson.name} builds on {name}, which {why}."
    for path in sorted(course.folder.glob("lessons/*/lesson.py")):
        if not any(lesson.source == path for lesson in course.lessons):
            yield f"Note: lessons/{path.parent.name} is not in {FILE}, so it is left out."
