"""Everything that is settled before a kernel starts: the students, their lessons, and where the marks will go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rich.cells import cell_len

from course_lib.display.view import count
from course_lib.errors import CourseError
from course_lib.patterns.printable import printable

from .assignments import Assignment, assignments, lesson_named
from .downloads import doubts, find_class
from .entries import tidy
from .layouts import Layout
from .matching import match
from .piles import Pile, sort
from .roster import read_roster
from .students import Class
from .uploads import Upload, plan_upload

WIDEST = 40  # A longer cell pushes its own row along, and no other.


@dataclass(frozen=True)
class Plan:
    """`wanted` are the assignments to grade. `files` gives each student's, as a lesson and a name or a note."""

    path: Path
    roster: Path | None
    found: Class
    known: dict[str, Assignment]
    wanted: list[Assignment]
    files: dict[str, list[tuple[str, str]]]
    runs: int
    upload: Upload | None


def plan(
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
    """For grading `lessons`, or every lesson that anybody handed in. It reads the notebooks, and keeps none."""
    path, roster = path.expanduser().resolve(), roster and roster.expanduser().resolve()
    _check_encoding(encoding)
    known = assignments([each.expanduser() for each in checks])
    if count_challenges:
        known = {name: replace(each, challenges=frozenset()) for name, each in known.items()}
    named = {lesson_named(each, list(known)) for each in lessons}
    listed = read_roster(roster, encoding) if roster else None
    found = find_class(path, known, layout, listed, encoding)
    found = match(found, listed) if listed else replace(found, remarks=found.remarks + doubts(found))
    files, runs = {}, 0
    for student in found.students:
        pile = sort(student.files, known)
        files[student.name] = [(lesson, said) for lesson in pile.lessons for said in _listed(pile, lesson, named)]
        runs += sum(len(pile.to_run(lesson)) for lesson in named or pile.copies)
    due = named or {lesson for each in files.values() for lesson, _ in each}
    wanted = [each for name, each in known.items() if name in due]
    upload = plan_upload(listed, column and tidy(column), [each.name for each in wanted])
    if upload and not wanted:
        raise CourseError(f"No notebook of any lesson is in {path}, so there are no marks to put in {roster}.")
    return Plan(path, roster, found, known, wanted, files, runs, upload)


def introduce(plan: Plan) -> str:
    found = plan.found
    lessons = ", ".join(each.name for each in plan.wanted) or "none found"
    lines = [f"Read as {found.layout.words}: {count(len(found.students), 'student')}. Lessons: {lessons}."]
    return printable("\n".join(lines + found.remarks + ([plan.upload.describe()] if plan.upload else [])))


def preview(plan: Plan) -> str:
    """A row for each file, with its student and its lesson."""
    rows = [("Student", "ID", "Late", "Lesson", "File")]
    for each in plan.found.students:
        files = plan.files[each.name] or [("", "No notebook was found." if each.files else each.note)]
        rows += [(each.name, each.id, "late" * each.late, lesson or "-", file) for lesson, file in files]
    widths = [min(WIDEST, max(map(cell_len, column))) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]
    ending = f"Grading would run {count(plan.runs, 'notebook')}. Nothing was run or written."
    return "\n".join([printable("\n".join(lines)), "", introduce(plan), ending])


def _check_encoding(name: str | None) -> None:
    try:
        "".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise CourseError(f'There is no encoding called "{name}". Give --encoding one like cp1252 or gbk.') from None


def _listed(pile: Pile, lesson: str, named: set[str]) -> list[str]:
    run = {each.file for each in pile.to_run(lesson)}
    due = not named or lesson in named
    copies = [
        each.file + (" (not due)" if not due else "" if each.file in run else " (a spare copy, not run)")
        for each in pile.copies.get(lesson, [])
    ]
    ours = [f"{file} (the course's own solution, not run)" for file in pile.ours.get(lesson, [])]
    return copies + ours + pile.notes.get(lesson, [])
