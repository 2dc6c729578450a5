"""Grade a class: several notebooks at once, and only a few students in memory at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from course_wire.errors import CourseError

from ..authoring.check_tests import try_checks
from ..handins.assignments import Assignment
from ..handins.handins import Handin, read_progress
from .downloads.students import Student
from .marker.limited_kernel import Limits
from .marker.marks import NotebookResult
from .marker.runs import Run, Runs, cores
from .marker.sandbox import Sandbox, refuse_if_readable
from .plan import Plan
from .results import uploads, written
from .results.output import Output
from .results.reports import Grade, Reports
from .results.written import WrittenSheet
from .submissions import MOST_COPIES, Submissions, start_runs

AHEAD = 16  # Notebooks waiting for each kernel: enough that one slow student holds nobody up.
TABLES = ("grades.csv", "gradebook.csv", written.FILE, *uploads.FILES)

_Started = dict[str, list[tuple[Handin, Run]]]  # For each lesson, its copies and their runs.


def grade(plan: Plan, out: Path, limits: Limits, jobs: int | None = None) -> Reports:
    """Carry out the plan, and write the reports to `out`."""
    out = out.expanduser().resolve()
    _check_paths(plan, out, limits.sandbox)
    for lesson in (each.lesson for each in plan.due if each.lesson and each.hidden_cases):
        for warning in try_checks(lesson):  # A case that nothing can pass would cost the whole class its points.
            print(warning, flush=True)
    output = Output(out)
    try:
        (out / "feedback").mkdir(parents=True, exist_ok=True)
        for table in filter(Path.exists, (out / name for name in TABLES)):
            table.open("ab").close()  # Excel locks it. Better to learn that now than at the end.
        sheet = WrittenSheet(out, plan.known, {each.name for each in plan.found.students})
        reports = Reports(output, plan.known, plan.found.remarks, sheet)
        try:
            with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bar:
                task = bar.add_task("Notebooks", total=plan.runs)
                _run(plan, reports, limits, jobs or cores(), lambda: bar.advance(task))
            reports.finish()
            for name in uploads.FILES:  # One from an earlier grading must not be uploaded as this one's.
                output.remove(name)
            if plan.upload:
                reports.uploads = uploads.write_upload(plan.upload, reports, plan.found.unsettled)
        finally:
            output.save_manifest()
    except OSError as error:
        raise CourseError(
            f"Grading stopped at {error.filename or out}: {error.strerror or error}. The submissions are unchanged.\n"
            "Close the marks if they are open, check that --out is a folder you may write to, and grade again."
        ) from None
    return reports


def _check_paths(plan: Plan, out: Path, sandbox: Sandbox) -> None:
    if out.is_relative_to(plan.path) or plan.path.is_relative_to(out / "feedback"):
        raise CourseError(f"The reports would land among the submissions in {plan.path}. Give --out another folder.")
    if clash := {plan.roster, plan.path} & {out / name for name in TABLES}:
        raise CourseError(f"A report would replace {clash.pop()}. Rename that file, or give --out another folder.")
    if sandbox is not Sandbox.none:
        checks = [path for each in plan.known.values() for path in (*each.private, each.hidden_cases)]
        refuse_if_readable(filter(None, [plan.path, plan.roster, out, *checks]))


def _run(plan: Plan, reports: Reports, limits: Limits, jobs: int, on_done: Callable[[], object]) -> None:
    waiting: deque[tuple[Student, Submissions, _Started]] = deque()
    runs = Runs(limits, jobs, on_done)

    def report_oldest() -> None:
        student, submissions, started = waiting.popleft()
        results = {lesson: [(copy, runs.result(run)) for copy, run in each] for lesson, each in started.items()}
        grades = [_best(each, submissions, results[each.name]) for each in plan.due]
        strays = submissions.notes.get("", [])
        if not grades or (strays and all(started.values())):  # Otherwise, the row of a missing lesson tells of them.
            grades.append(Grade(None, tuple(strays or submissions.why_nothing_is_due())))
        if not student.files:
            grades = [replace(each, notes=(student.note,)) for each in grades]
        reports.add(student, grades, read_progress(student.files))

    with closing(runs):
        due = [each.name for each in plan.due]
        for queued in start_runs(plan.found, plan.known, due, lambda cells, name: runs.start(cells, plan.known[name])):
            waiting.append(queued)
            while sum(max(1, sum(map(len, started.values()))) for *_, started in waiting) > AHEAD * jobs:
                report_oldest()
        while waiting:
            report_oldest()
        reports.retried = runs.retried


def _best(assignment: Assignment, submissions: Submissions, results: list[tuple[Handin, NotebookResult]]) -> Grade:
    """One student's grade for a lesson. What it is out of comes from the assignment alone."""
    name, total = assignment.name, len(assignment.counted)
    notes = submissions.not_run(name)
    if not results:
        notes = [*(notes or ["No notebook for this lesson was found."]), *submissions.notes.get("", [])]
        return Grade(assignment, tuple(notes))
    copy, marked = max(
        results, key=lambda result: (result[1].points(assignment.points), result[1].passed, result[1].challenges_passed)
    )
    file = copy.file
    if marked.passed < total and (slow := [each for _, each in results if each.cut_short]):
        busy = any(each.computer_was_busy for each in slow)  # The copy that ran out of time may have been the better.
        marked = replace(marked, cut_short=True, computer_was_busy=busy)
    if older := [each.file for each in submissions.different(name)[MOST_COPIES:]]:
        notes.insert(0, f"Only the newest {MOST_COPIES} were run, which leaves out {', '.join(older)}.")
    if others := [each.file for each in submissions.copies[name] if each.file != file]:
        notes.insert(0, f"{len(others) + 1} copies were handed in. {file} counted, and not {', '.join(others)}.")
    return Grade(assignment, tuple(notes), copy, marked, dict(_written(assignment, submissions.copies[name])))


def _written(assignment: Assignment, copies: list[Handin]) -> Iterator[tuple[str, str]]:
    """The answer to each question that a copy has. Where copies differ, the marker gets them all, the newest first."""
    newest_first = sorted(copies, key=lambda copy: -copy.modified)
    for name in (name for name in assignment.questions if any(name in copy.written for copy in copies)):
        texts = {text: copy.file for copy in newest_first if (text := copy.written.get(name))}
        yield name, "\n\n".join(f"[In {file}]\n{text}" if len(texts) > 1 else text for text, file in texts.items())
