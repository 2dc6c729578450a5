"""Run one notebook from top to bottom, then try our checks on what it defined."""

import ast
import time
from collections.abc import Sequence
from dataclasses import replace

from course_lib.exercises.cells import answer_cell

from ...handins.assignments import Assignment
from ...handins.handins import CodeCell
from ..originals import is_starter
from .checker import Checker, ChecksNotLoaded, failed_hidden
from .failures import Cause, CellFailure, KernelLost
from .limited_kernel import Limits, limited_kernel
from .marks import ExerciseResult, NotebookResult, Verdict

NOTEBOOK_CELLS = 10  # A whole notebook may take as long as this many cells.
RESTARTS = 5  # For cells. Each check may cost one more.

_WHY_STOPPED: dict[str | None, str] = {"timeout": "did not finish in time", "input": "called input()"}


class _Marking:
    """State of one notebook as it is marked. It outlives each kernel, so that a restart loses no mark."""

    def __init__(self, cells: Sequence[CodeCell], assignment: Assignment) -> None:
        self.cells = {cell.number: cell for cell in cells}
        self.order = sorted(assignment.exercises, key=lambda name: name in assignment.challenges)  # Challenges last.
        self.marks: dict[str, ExerciseResult] = {}
        self.awaiting_hidden: dict[str, ExerciseResult] = {}  # Those that passed their checks, and have hidden cases.
        self.failures: dict[int, CellFailure] = {}  # By cell.
        self.troubles: list[str] = []  # The serious ones, which are listed before the cells' errors.
        self.restarts = 0

    @property
    def unmarked(self) -> list[str]:
        return [name for name in self.order if name not in self.marks]

    def run_cells(self, checker: Checker) -> bool:
        """Run every cell, and return whether the kernel survived."""
        deadline = time.monotonic() + NOTEBOOK_CELLS * checker.seconds
        for cell in list(self.cells.values()):
            if time.monotonic() > deadline:
                self.troubles.append(f"The notebook ran out of time, so cells from {cell.number} on were not run.")
                skipped = CellFailure(Cause.not_run, "was not run, because time ran out")
                self.failures |= {number: skipped for number in self.cells if number >= cell.number}
                break
            try:
                failure = checker.run(cell)
            except KernelLost as lost:
                self._keep_only_definitions(cell, lost.failure)
                return False
            if failure and failure.is_out_of_time:
                self.troubles.append(f"Cell {cell.number} {failure.description}.")
            if failure and (failure.is_out_of_time or not cell.meant_to_fail):
                self.failures[cell.number] = failure
        return True

    def run_checks(self, checker: Checker) -> bool:
        """Run the checks that learners have too, and return whether the kernel survived."""
        for name in (name for name in self.unmarked if name not in self.awaiting_hidden):
            try:
                result = checker.check(name)
            except KernelLost as lost:
                self.marks[name] = _lost_result(lost)
                self.troubles.append(f"The answer to {name} {lost}.")
                return False
            if did := _WHY_STOPPED.get(result.reason):
                self.troubles.append(f"The answer to {name} {did}.")
            has_more = result.outcome == Verdict.passed and checker.hidden_cases[name]
            (self.awaiting_hidden if has_more else self.marks)[name] = result
        return True

    def run_hidden_cases(self, checker: Checker) -> None:
        """These come last, so that an answer cannot save a hidden case and repeat it in some other message."""
        for name in self.unmarked:
            try:
                result = checker.check_hidden(name)
            except KernelLost as lost:
                self.marks[name] = failed_hidden(_lost_result(lost))
                return
            self.marks[name] = self.awaiting_hidden[name] if result.outcome == Verdict.passed else result

    def _keep_only_definitions(self, cell: CodeCell, failure: CellFailure) -> None:
        """Keep only the definitions of a cell that killed the kernel, or nothing if it was only those."""
        self.troubles.append(f"Cell {cell.number} {failure.description}.")
        self.failures[cell.number] = failure
        smaller = _definitions(cell.source)
        self.cells[cell.number] = replace(cell, source="" if smaller == cell.source else smaller)
        self.restarts += 1
        if self.restarts == RESTARTS:
            self.troubles.append(
                f"After {RESTARTS} restarts, only the definitions in cells from {cell.number} on were run."
            )
            later = [each for each in self.cells.values() if each.number > cell.number]
            self.cells |= {each.number: replace(each, source=_definitions(each.source)) for each in later}
        elif self.restarts > RESTARTS:
            self.marks |= dict.fromkeys(
                self.unmarked, ExerciseResult(Verdict.crashed, "The notebook could not be run to its end.")
            )


def mark(cells: Sequence[CodeCell], assignment: Assignment, limits: Limits) -> NotebookResult:
    """Mark a notebook. If a cell or a check kills the kernel, start again without it, so it costs no other mark."""
    state, failed_starts = _Marking(cells, assignment), 0
    while state.unmarked:
        try:
            with limited_kernel(limits) as kernel:
                checker = Checker(kernel, assignment)
                if state.run_cells(checker) and state.run_checks(checker):
                    state.run_hidden_cases(checker)
        except ChecksNotLoaded:
            if (failed_starts := failed_starts + 1) > 1:  # Once is forgiven: another program may have taken a port.
                raise
    failures = state.failures
    marks = {name: refine_result(name, state.marks[name], assignment, cells, failures) for name in assignment.exercises}
    challenges = {name: marks.pop(name) for name in state.order if name in assignment.challenges}
    outcomes = {each.outcome for each in marks.values()}
    slow = Verdict.out_of_time in outcomes or any(each.is_out_of_time for each in failures.values())
    errors = [f"Cell {at} {each.description}." for at, each in sorted(failures.items()) if each.cause != Cause.not_run]
    troubles = tuple(dict.fromkeys([*state.troubles, *errors]))
    return NotebookResult(marks, troubles, slow and outcomes != {Verdict.passed}, challenges)


def refine_result(
    name: str, mark: ExerciseResult, assignment: Assignment, cells: Sequence[CodeCell], failures: dict[int, CellFailure]
) -> ExerciseResult:
    """Correct a check's result from the answer's cell, which may be starter code or have failed before the answer."""
    defines = assignment.exercises[name]
    own = [each for each in cells if each.exercise == name or (defines and answer_cell(defines, [each.source]))]
    if mark.outcome == Verdict.passed or mark.for_instructor or not own:
        return mark
    cell = own[-1]
    if is_starter(assignment, name, cell):
        mark = ExerciseResult(Verdict.not_attempted, "This is still the lesson's own code.")
    for each in reversed(own if mark.outcome == Verdict.not_attempted else [cell]):
        failure = failures.get(each.number)
        if failure and failure.cause is Cause.syntax and not is_starter(assignment, name, each):
            return ExerciseResult(Verdict.crashed, _syntax_message(each, failure))
    if mark.reason == "undefined" and (failure := failures.get(cell.number)):
        message = f"Your cell {failure.description}.\nThat is cell {cell.number}. It did not get as far as your answer."
        return ExerciseResult(Verdict.out_of_time if failure.is_out_of_time else Verdict.crashed, message)
    return mark


def _lost_result(lost: KernelLost) -> ExerciseResult:
    return ExerciseResult(
        Verdict.out_of_time if lost.failure.is_out_of_time else Verdict.crashed, f"Your answer {lost}."
    )


def _syntax_message(cell: CodeCell, failure: CellFailure) -> str:
    """Describe a syntax error. Line numbers stay off the first line, by which the class's page counts errors."""
    line = "".join(cell.source.lstrip("\n").splitlines()[failure.line - 1 : failure.line]).strip()[:300]
    place = f"This syntax error, on line {failure.line}, kept cell {cell.number} from running:"
    return f"{failure.message}\n{place}\n    {line}"


def _definitions(source: str) -> str:
    """A cell's imports, functions, classes and plain values, without the statements that run anything."""
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError):
        return ""
    kinds = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    work = (ast.Call, ast.Await, ast.BinOp, ast.comprehension)
    return "\n".join(
        ast.unparse(node)
        for node in body
        if isinstance(node, kinds)
        or (isinstance(node, ast.Assign | ast.AnnAssign) and not any(isinstance(n, work) for n in ast.walk(node)))
    )
