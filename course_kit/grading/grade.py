"""Grade a class: several notebooks at once, and only a few students in memory at a time."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from course_lib.display.view import count
from course_lib.errors import CourseError

from .assignments import Assignment, assignments, lesson_named, recognise
from .handins import Handin, read_student, students
from .limited_kernel import Limits, refuse_env_file
from .marking import Marked, mark
from .reports import Grade, Reports, Row

MOST_COPIES = 5
AHEAD = 16  # Notebooks waiting for each kernel: enough that one slow student holds nobody up.


@dataclass(frozen=True)
class _Pile:
    """One student's files, by lesson, with "" for those of no lesson."""

    copies: dict[str, list[Handin]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)

    def to_run(self, lesson: str) -> list[Handin]:
        """Each different copy. Someone who zips the whole course hands in its solutions too; those give way."""
        copies = self.copies.get(lesson, [])
        own = [each for each in copies if "solutions" not in each.file.split("/")[:-1]] or copies
        different: dict[tuple[str, ...], Handin] = {}
        for each in sorted(own, key=lambda each: len(each.file)):
            different.setdefault(tuple(cell.source for cell in each.cells), each)
        return list(different.values())[:MOST_COPIES]


_Runs = dict[str, list[tuple[str, Future[Marked]]]]  # For each lesson, its files and their marks to come.


def grade(
    folder: Path,
    out: Path,
    *,
    lessons: Sequence[str] = (),
    checks: Sequence[Path] = (),
    jobs: int | None = None,
    seconds: float = Limits.seconds,
    megabytes: int = Limits.megabytes,
) -> list[Row]:
    """Grade `lessons`, or every lesson that anybody handed in, and write the reports to `out`."""
    folder, out = folder.expanduser().resolve(), out.expanduser().resolve()
    if out.is_relative_to(folder) or folder.is_relative_to(out / "feedback"):
        raise CourseError(f"The reports would land among the submissions in {folder}. Give --out a folder outside it.")
    known = assignments([path.expanduser() for path in checks])
    named = {lesson_named(each, list(known)) for each in lessons}
    refuse_env_file()
    try:
        everyone = students(folder)
        sizes = [
            {lesson: len(pile.to_run(lesson)) for lesson in (*pile.copies, *pile.notes)}
            for pile in (_sort(path, known) for path in everyone.values())
        ]
        wanted = [each for name, each in known.items() if name in (named or set().union(*sizes))]
        (out / "feedback").mkdir(parents=True, exist_ok=True)
        if (out / "grades.csv").exists():
            (out / "grades.csv").open("ab").close()  # Excel locks it. Better to learn that now than at the end.
        reports = Reports(out, {name: each.title for name, each in known.items()})
        with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bar:
            task = bar.add_task("Notebooks", total=sum(size.get(each.name, 0) for size in sizes for each in wanted))
            limits = Limits(seconds, megabytes)
            _run(everyone, known, wanted, reports, limits, jobs or cores(), lambda _: bar.advance(task))
        reports.finish()
    except OSError as error:
        raise CourseError(
            f"Grading stopped at {error.filename or out}: {error.strerror or error}. The submissions are unchanged.\n"
            "Close grades.csv if it is open, check that --out is a folder you may write to, and grade again."
        ) from None
    return reports.rows


def describe(rows: list[Row], out: Path) -> str:
    noted = sum(bool(row.note) for row in rows)
    return (
        f"Graded {count(len({row.student for row in rows}), 'student')}: {count(len(rows), 'row')}, "
        f"{noted} with a note.\nMarks:    {out / 'grades.csv'}\nClass:    {out / 'class.html'}\n"
        f"Feedback: {out / 'feedback'}"
    )


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run(
    everyone: dict[str, Path],
    known: dict[str, Assignment],
    wanted: list[Assignment],
    reports: Reports,
    limits: Limits,
    jobs: int,
    done: Callable[[object], None],
) -> None:
    waiting: deque[tuple[str, _Pile, _Runs]] = deque()

    def report_oldest() -> None:
        student, pile, runs = waiting.popleft()
        grades = [_best(each, pile, runs[each.name]) for each in wanted]
        strays = pile.notes.get("", [])
        if not grades or (strays and all(runs.values())):  # Otherwise, the row of a missing lesson tells of them.
            grades.append(Grade("", 0, tuple(strays or ["No notebook was found."])))
        reports.add(student, grades)

    pool = ThreadPoolExecutor(jobs)
    try:
        for student, path in everyone.items():
            pile = _sort(path, known)
            runs: _Runs = {}
            for each in wanted:
                runs[each.name] = [(c.file, pool.submit(mark, c.cells, each, limits)) for c in pile.to_run(each.name)]
                for _, future in runs[each.name]:
                    future.add_done_callback(done)
            waiting.append((student, pile, runs))
            while sum(len(files) for *_, queued in waiting for files in queued.values()) > AHEAD * jobs:
                report_oldest()
        while waiting:
            report_oldest()
    finally:
        limits.stop.set()  # After Ctrl-C or an error, leave no kernel running.
        pool.shutdown(cancel_futures=True)


def _sort(path: Path, known: dict[str, Assignment]) -> _Pile:
    pile = _Pile()
    for handin in read_student(path):
        lesson = recognise(handin, known)
        if lesson and not handin.problem:
            pile.copies.setdefault(lesson, []).append(handin)
        else:
            problem = handin.problem or "matches no lesson, so it was not run"
            pile.notes.setdefault(lesson or "", []).append(f"{handin.file} {problem}.")
    return pile


def _best(assignment: Assignment, pile: _Pile, runs: list[tuple[str, Future[Marked]]]) -> Grade:
    name, total = assignment.name, len(assignment.exercises)
    notes = pile.notes.get(name, [])
    if not runs:
        return Grade(name, total, (*(notes or ["No notebook for this lesson was found."]), *pile.notes.get("", [])))
    file, marked = max(((file, future.result()) for file, future in runs), key=lambda run: run[1].passed)
    if others := [each.file for each in pile.copies[name] if each.file != file]:
        notes = [f"{len(others) + 1} copies were handed in. {file} counted, and not {', '.join(others)}.", *notes]
    return Grade(name, total, tuple(notes), file, marked)
