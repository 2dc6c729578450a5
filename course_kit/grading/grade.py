"""Grade a class: several notebooks at once, and only a few students in memory at a time."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from course_lib.display.view import count
from course_lib.errors import CourseError
from course_lib.patterns.printable import printable

from . import uploads
from .assignments import Assignment
from .editions import added_since
from .handins import Handin
from .limited_kernel import Limits, refuse_env_file
from .marking import Marked, mark
from .output import Output
from .piles import MOST_COPIES, Pile, sort
from .plan import Plan
from .reports import Grade, Reports
from .students import Student

AHEAD = 16  # Notebooks waiting for each kernel: enough that one slow student holds nobody up.
TABLES = ("grades.csv", "gradebook.csv", *uploads.FILES)

_Runs = dict[str, list[tuple[str, Future[Marked]]]]  # For each lesson, its files and their marks to come.


def grade(
    plan: Plan,
    out: Path,
    *,
    jobs: int | None = None,
    seconds: float = Limits.seconds,
    megabytes: int = Limits.megabytes,
) -> Reports:
    """Carry out the plan, and write the reports to `out`."""
    out = out.expanduser().resolve()
    if out.is_relative_to(plan.path) or plan.path.is_relative_to(out / "feedback"):
        raise CourseError(f"The reports would land among the submissions in {plan.path}. Give --out another folder.")
    if clash := {plan.roster, plan.path} & {out / name for name in TABLES}:
        raise CourseError(f"A report would replace {clash.pop()}. Rename that file, or give --out another folder.")
    refuse_env_file()
    output = Output(out)
    try:
        (out / "feedback").mkdir(parents=True, exist_ok=True)
        for table in filter(Path.exists, (out / name for name in TABLES)):
            table.open("ab").close()  # Excel locks it. Better to learn that now than at the end.
        reports = Reports(output, {name: each.title for name, each in plan.known.items()}, plan.found.remarks)
        with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bar:
            task = bar.add_task("Notebooks", total=plan.runs)
            _run(plan, reports, Limits(seconds, megabytes), jobs or cores(), lambda _: bar.advance(task))
        reports.finish()
        for name in uploads.FILES:  # One from an earlier grading must not be uploaded as this one's.
            output.remove(name)
        if plan.upload:
            reports.uploads = uploads.write_upload(plan.upload, reports, plan.found.unsettled)
        output.save_manifest()
    except OSError as error:
        raise CourseError(
            f"Grading stopped at {error.filename or out}: {error.strerror or error}. The submissions are unchanged.\n"
            "Close the marks if they are open, check that --out is a folder you may write to, and grade again."
        ) from None
    return reports


def describe(reports: Reports) -> str:
    rows, out = reports.rows, reports.output.folder
    lines = [
        f"Graded {count(len(reports.students), 'student')}: {count(len(rows), 'row')}, "
        f"{sum(bool(row.note) for row in rows)} with a note.",
        f"Marks:     {out / 'grades.csv'}",
        f"Gradebook: {out / 'gradebook.csv'}",
        f"Class:     {out / 'class.html'}",
        f"Feedback:  {out / 'feedback'}",
        *reports.uploads,
    ]
    if any(row.challenges_total for row in rows):
        lines.append(f"Challenges passed: {sum(row.challenges_passed for row in rows)}. They are in no mark.")
    if reports.cut_short:
        lines.append(
            f"Time ran out for {printable('; '.join(reports.cut_short))}, so their marks may be too low. "
            "If this computer was busy, grade again with --jobs 1 and a larger --timeout."
        )
    return "\n".join(lines)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run(plan: Plan, reports: Reports, limits: Limits, jobs: int, done: Callable[[object], None]) -> None:
    waiting: deque[tuple[Student, Pile, _Runs]] = deque()

    def start(handin: Handin, assignment: Assignment) -> tuple[str, Future[Marked]]:
        added = added_since(assignment.name, handin)
        due = {name: defines for name, defines in assignment.exercises.items() if name not in added}
        future = pool.submit(mark, handin.cells, replace(assignment, exercises=due), limits)
        future.add_done_callback(done)
        return handin.file, future

    def report_oldest() -> None:
        student, pile, runs = waiting.popleft()
        grades = [_best(each, pile, runs[each.name]) for each in plan.wanted]
        strays = pile.notes.get("", [])
        if not grades or (strays and all(runs.values())):  # Otherwise, the row of a missing lesson tells of them.
            grades.append(Grade("", 0, tuple(strays or ["No notebook was found."])))
        if not student.files:
            grades = [replace(each, notes=(student.note,)) for each in grades]
        reports.add(student, grades)

    pool = ThreadPoolExecutor(jobs)
    try:
        for student in plan.found.students:
            pile = sort(student.files, plan.known)
            runs = {each.name: [start(copy, each) for copy in pile.to_run(each.name)] for each in plan.wanted}
            waiting.append((student, pile, runs))
            while sum(max(1, sum(map(len, queued.values()))) for *_, queued in waiting) > AHEAD * jobs:
                report_oldest()
        while waiting:
            report_oldest()
    finally:
        limits.stop.set()  # After Ctrl-C or an error, leave no kernel running.
        pool.shutdown(cancel_futures=True)


def _best(assignment: Assignment, pile: Pile, runs: list[tuple[str, Future[Marked]]]) -> Grade:
    name = assignment.name
    notes = [f"{file} is the course's own solution, so it does not count." for file in pile.ours.get(name, [])]
    notes += pile.notes.get(name, [])
    if not runs:
        notes = [*(notes or ["No notebook for this lesson was found."]), *pile.notes.get("", [])]
        return Grade(name, len(assignment.counted), tuple(notes), challenges_total=len(assignment.challenges))
    results = [(file, future.result()) for file, future in runs]
    file, marked = max(results, key=lambda run: (run[1].passed, -len(run[1].marks), run[1].challenges_passed))
    if marked.passed < len(marked.marks) and any(each.cut_short for _, each in results):
        marked = replace(marked, cut_short=True)  # The copy that ran out of time may have been the better one.
    if added := [each for each in assignment.counted if each not in marked.marks]:
        notes.insert(0, f"This notebook is of an earlier edition, so it is marked without {', '.join(added)}.")
    if older := [each.file for each in pile.different(name)[MOST_COPIES:]]:
        notes.insert(0, f"Only the newest {MOST_COPIES} were run, which leaves out {', '.join(older)}.")
    if others := [each.file for each in pile.copies[name] if each.file != file]:
        notes.insert(0, f"{len(others) + 1} copies were handed in. {file} counted, and not {', '.join(others)}.")
    return Grade(name, len(marked.marks), tuple(notes), file, marked, len(marked.challenges))
