"""Everything that is settled before a kernel starts: the students, their lessons, and where the marks will go."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len

from course_lib.display.printable import printable
from course_lib.display.view import count
from course_wire.errors import CourseError

from ..handins.assignments import Assignment, assignments, lesson_named
from ..handins.entries import tidy
from .identity.downloads import doubts, find_class
from .identity.layouts import Layout
from .identity.matching import match
from .identity.students import Class
from .results.uploads import Upload, plan_upload
from .rosters.roster import read_roster
from .submissions import Pile, sort

FEW = 0.25  # Of the students who worked on the most popular lesson.
WIDEST = 40  # A longer cell pushes its own row along, and no other.


@dataclass(frozen=True)
class Plan:
    """`wanted` are the assignments that are due. `files` gives each student's.

    They were `named` by the instructor, or else follow from `worked_on`, which counts each assignment's students.
    """

    path: Path
    roster: Path | None
    found: Class
    known: dict[str, Assignment]
    wanted: list[Assignment]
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
    """For grading `lessons`, or every lesson that anybody worked on. It reads the notebooks, and keeps none."""
    path, roster = path.expanduser().resolve(), roster and roster.expanduser().resolve()
    _refuse_unknown_encoding(encoding)
    known = assignments([each.expanduser() for each in checks])
    if count_challenges:
        known = {name: replace(each, challenges=frozenset()) for name, each in known.items()}
    named = {lesson_named(each, list(known)) for each in lessons}
    listed = read_roster(roster, encoding) if roster else None
    found = find_class(path, known, layout, listed, encoding)
    found = match(found, listed) if listed else replace(found, remarks=found.remarks + doubts(found))
    files: dict[str, list[FileLine]] = {}
    worked_on, copies = Counter[str](), Counter[str]()
    shared, of_groups = found.shared_files(), set[tuple[str, int]]()
    for student in found.students:
        pile = sort(student.files, known)
        files[student.name] = [each for lesson in pile.lessons for each in _file_lines(pile, lesson)]
        worked_on.update(pile.worked_on(known))
        runs = {(lesson, hash(each.cells)) for lesson in pile.copies for each in pile.to_run(lesson)}
        if not shared.isdisjoint(student.files):
            runs, of_groups = runs - of_groups, runs | of_groups
        copies.update(lesson for lesson, _ in runs)
    wanted = [each for name, each in known.items() if name in (named or worked_on)]
    upload = plan_upload(listed, column and tidy(column), [each.name for each in wanted])
    if upload:
        _refuse_doubtful_lessons(named, worked_on, path)
    total = sum(copies[each.name] for each in wanted)
    return Plan(path, roster, found, known, wanted, bool(named), worked_on, files, total, upload)


def introduce(plan: Plan) -> str:
    found = plan.found
    lines = [f"Read as {found.layout.words}: {count(len(found.students), 'student')}.", *_what_is_due(plan)]
    return printable("\n".join(lines + found.remarks + ([plan.upload.describe()] if plan.upload else [])))


def preview(plan: Plan) -> str:
    """A row for each file, with its student and its lesson."""
    rows = [("Student", "ID", "Late", "Lesson", "File")]
    for each in plan.found.students:
        files = plan.files[each.name] or [FileLine("", "No notebook was found." if each.files else each.note)]
        for file in files:
            is_due = any(file.lesson == one.name for one in plan.wanted)
            fate = " (not due)" if file.is_copy and not is_due else " (a spare copy, not run)" * file.is_spare
            rows.append((each.name, each.id, "late" * each.late, file.lesson or "-", file.text + fate))
    widths = [min(WIDEST, max(map(cell_len, column))) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]
    ending = f"Grading would run {count(plan.runs, 'notebook')}. Nothing was run or written."
    return "\n".join([printable("\n".join(lines)), "", introduce(plan), ending])


def _refuse_unknown_encoding(name: str | None) -> None:
    try:
        "".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise CourseError(f'There is no encoding called "{name}". Give --encoding one like cp1252 or gbk.') from None


def _what_is_due(plan: Plan) -> list[str]:
    due = [each.name for each in plan.wanted]
    out_of = count(sum(len(each.counted) for each in plan.wanted), "exercise")
    if plan.named:
        idle = [f"Nobody worked on {name}." for name in due if name not in plan.worked_on]
        return [f"Due: {', '.join(due)}. Everyone is marked out of {out_of}.", *idle]
    if not due:
        return ["Nothing is due, since nobody has worked on any lesson. --lesson names what is due."]
    lines = [f"Due, since somebody worked on it: {_with_counts(plan.worked_on)}. Everyone is marked out of {out_of}."]
    if untouched := sorted({file.lesson for each in plan.files.values() for file in each} - {"", *due}):
        lines.append(f"Not due, since nobody did: {', '.join(untouched)}.")
    return [*lines, "--lesson names what is due."]


def _refuse_doubtful_lessons(named: set[str], worked_on: Counter[str], path: Path) -> None:
    """Neither a slip in --lesson nor a student who works ahead may lower the marks that go to the platform."""
    if named and worked_on and named.isdisjoint(worked_on):
        raise CourseError(
            f"Nobody worked on {', '.join(sorted(named))}, so every mark would be 0. "
            f"The class worked on {_with_counts(worked_on)}.\nCheck --lesson, and that this is the right download."
        )
    if named:
        return
    if not worked_on:
        raise CourseError(f"Nobody in {path} has worked on any lesson, so none is due. Name one, as in --lesson 02.")
    usual = sorted(name for name in worked_on if worked_on[name] > FEW * max(worked_on.values()))
    if len(usual) < len(worked_on):
        raise CourseError(
            f"I cannot tell what is due. The class worked on {_with_counts(worked_on)}.\n"
            f"Name each lesson that counts, as in: {' '.join(f'--lesson {name}' for name in usual)}"
        )


def _with_counts(worked_on: Counter[str]) -> str:
    return ", ".join(f"{name} ({count(worked_on[name], 'student')})" for name in sorted(worked_on))


def _file_lines(pile: Pile, lesson: str) -> list[FileLine]:
    run = {each.file for each in pile.to_run(lesson)}
    copies = [FileLine(lesson, each.file, True, each.file not in run) for each in pile.copies.get(lesson, [])]
    return copies + [FileLine(lesson, note) for note in pile.not_run(lesson)]
