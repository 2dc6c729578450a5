"""Everything that is settled before a kernel starts: the students, their lessons, and where the marks will go."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from course_lib.courses.course import Course, lesson_named
from course_lib.courses.current import using
from course_lib.display.printable import printable
from course_lib.display.view import clip, count
from course_wire.errors import CourseError
from course_wire.installation import data_dir

from ..authoring.build import ensure_built, is_built
from ..handins.assignments import Assignment, assignments
from ..handins.entries import display_name
from .downloads.layouts import Layout
from .downloads.reader import find_class, identity_doubts
from .downloads.roster_lookup import match
from .downloads.students import Class
from .results.uploads import Upload, plan_upload
from .rosters.roster import read_roster
from .submissions import Submissions, start_runs

FEW_STUDENTS = 0.25  # Of the students who worked on the most popular lesson.


@dataclass(frozen=True)
class Plan:
    """What will be graded: the class that was `found`, each student's `files`, and the assignments that are `due`.

    Those were `named` by the instructor, or else follow from `worked_on`, which counts each assignment's students.
    """

    path: Path
    roster: Path | None
    found: Class
    known: dict[str, Assignment]
    due: list[Assignment]
    named: bool
    worked_on: Counter[str]
    files: dict[str, list["FileLine"]]
    runs: int
    upload: Upload | None


class FileLine(NamedTuple):
    """A line of the dry run: a file, or a note about one, and what becomes of it if its lesson is due."""

    lesson: str
    text: str
    is_copy: bool = False
    is_spare: bool = False


def plan(
    course: Course,
    path: Path,
    *,
    lessons: Sequence[str] = (),
    checks: Sequence[Path] = (),
    roster: Path | None = None,
    column: str | None = None,
    layout: Layout | None = None,
    count_challenges: bool = False,
    encoding: str | None = None,
) -> Plan:
    """Plan the grading of `lessons`, or of every lesson that anybody worked on. No notebook is kept in the plan."""
    path, roster = path.expanduser().resolve(), roster and roster.expanduser().resolve()
    _refuse_unknown_encoding(encoding)
    known = assignments(_gradable(course, lessons), [each.expanduser() for each in checks])
    if count_challenges:
        known = {name: replace(each, challenges=frozenset()) for name, each in known.items()}
    named = {lesson_named(each, list(known)) for each in lessons}
    listed = read_roster(roster, encoding) if roster else None
    with using(course):  # In a file's name, its lessons' names are nobody's.
        found = find_class(path, known, layout, listed, encoding)
        found = match(found, listed) if listed else replace(found, remarks=found.remarks + identity_doubts(found))
    files: dict[str, list[FileLine]] = {}
    worked_on, runs, titles = Counter[str](), Counter[str](), Counter[str]()
    for student, submissions, _ in start_runs(found, known, known, lambda _, lesson: runs.update([lesson])):
        handed_in = sorted({*submissions.copies, *submissions.solutions, *submissions.notes})
        files[student.name] = [each for lesson in handed_in for each in _file_lines(submissions, lesson)]
        worked_on.update(name for name in submissions.worked_on() if known[name].out_of)
        titles.update(copy.course for copies in submissions.copies.values() for copy in copies)
    found = replace(found, remarks=found.remarks + _course_doubts(course, titles))
    due = [each for name, each in known.items() if name in (named or worked_on)]
    if named and not any(each.out_of for each in due):
        raise CourseError(f"{', '.join(sorted(named))} has no points to earn. Give --lesson a lesson that has.")
    upload = plan_upload(listed, column and display_name(column), [each.name for each in due])
    if upload:
        _refuse_doubtful_lessons(named, worked_on, path)
    total = sum(runs[each.name] for each in due)
    return Plan(path, roster, found, known, due, bool(named), worked_on, files, total, upload)


def _gradable(course: Course, named: Sequence[str]) -> Course:
    """The course with its open and its `named` lessons built, and without any draft of a later one."""
    needed = [*course.open_lessons]
    for name in named:
        with suppress(CourseError):  # It may be a private assignment.
            needed.append(course.lesson(name))
    ensure_built(course, list(dict.fromkeys(needed)))
    return replace(course, lessons=tuple(each for each in course.lessons if each in needed or is_built(course, each)))


def _refuse_unknown_encoding(name: str | None) -> None:
    try:
        "".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise CourseError(f'There is no encoding called "{name}". Give --encoding one like cp1252 or gbk.') from None


def _course_doubts(course: Course, titles: Counter[str]) -> list[str]:
    """Marked by another course, a notebook would miss its own course's points and hidden cases, with no sign of it."""
    if (usual := max(titles, key=titles.__getitem__, default="")) in ("", course.title):
        return []
    said = printable(f'Most of these notebooks are from "{clip(usual, 80)}", and this course is "{course.title}".')
    if course.folder == data_dir():
        raise CourseError(f"{said}\nGrade in that course's folder, or name it with --course DIR.")
    return [f"{said} Unless you changed its title, check --course."]


def _refuse_doubtful_lessons(named: set[str], worked_on: Counter[str], path: Path) -> None:
    """Stop if a slip in --lesson, or a student who works ahead, could lower the marks that go to the platform."""
    if named and worked_on and named.isdisjoint(worked_on):
        raise CourseError(
            f"Nobody worked on {', '.join(sorted(named))}, so every mark would be 0. "
            f"The class worked on {with_counts(worked_on)}.\nCheck --lesson, and that this is the right download."
        )
    if named:
        return
    if not worked_on:
        raise CourseError(f"Nobody in {path} has worked on any lesson, so none is due. Name one, as in --lesson 02.")
    usual = sorted(name for name in worked_on if worked_on[name] > FEW_STUDENTS * max(worked_on.values()))
    if len(usual) < len(worked_on):
        raise CourseError(
            f"I cannot tell what is due. The class worked on {with_counts(worked_on)}.\n"
            f"Name each lesson that counts, as in: {' '.join(f'--lesson {name}' for name in usual)}"
        )


def with_counts(worked_on: Counter[str]) -> str:
    return ", ".join(f"{name} ({count(worked_on[name], 'student')})" for name in sorted(worked_on))


def _file_lines(submissions: Submissions, lesson: str) -> list[FileLine]:
    run = {each.file for each in submissions.to_run(lesson)}
    copies = [FileLine(lesson, each.file, True, each.file not in run) for each in submissions.copies.get(lesson, [])]
    return copies + [FileLine(lesson, note) for note in submissions.not_run(lesson)]
