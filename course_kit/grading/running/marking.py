"""Run one notebook from top to bottom, then try our checks on what it defined."""

import ast
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from course_lib.exercises.catalogue import answer_cell

from ...handins.assignments import Assignment
from ...handins.handins import Cell
from ..editions import is_starter
from .checker import Checker, ChecksNotLoaded
from .failures import Cause, Failure, KernelLost
from .limited_kernel import Limits, limited_kernel
from .marks import Mark, Marked, Outcome

NOTEBOOK_CELLS = 10  # A whole notebook may take as long as this many cells.
RESTARTS = 5  # For cells. Each check may cost one more.

_WHY_STOPPED: dict[str | None, str] = {"timeout": "did not finish in time", "input": "called input()"}
_NOT_RUN = Failure(Cause.not_run, "was not run, because time ran out")


class _Marking:
    """State of one notebook as it is marked. It outlives each kernel, so that a restart loses no mark."""

    def __init__(self, cells: Sequence[Cell], assignment: Assignment) -> None:
        self.cells = {cell.number: cell for cell in cells}
        self.order = sorted(assignment.exercises, key=lambda name: name in assignment.challenges)  # Challenges last.
        self.marks: dict[str, Mark] = {}
        self.failures: dict[int, Failure] = {}  # By cell.
        self.troubles: list[str] = []  # The grave ones.
        self.restarts = 0

    @property
    def unmarked(self) -> list[str]:
        return [name for name in self.order if name not in self.marks]

    def run_cells(self, checker: Checker) -> bool:
        """Returns whether the kernel survived."""
        deadline = time.monotonic() + NOTEBOOK_CELLS * checker.seconds
        for cell in list(self.cells.values()):
            if time.monotonic() > deadline:
                self.troubles.append(f"The notebook ran out of time, so cells from {cell.number} on were not run.")
                self.failures |= {number: _NOT_RUN for number in self.cells if number >= cell.number}
                break
            try:
                failure = checker.run(cell)
            except KernelLost as lost:
                self._keep_only_definitions(cell, lost.failure)
                return False
            if failure and failure.is_out_of_time:
                self.troubles.append(f"Cell {cell.number} {failure.words}.")
            if failure and (failure.is_out_of_time or not cell.meant_to_fail):
                self.failures[cell.number] = failure
        return True

    def run_checks(self, checker: Checker) -> None:
        for name in self.unmarked:
            try:
                self.marks[name] = checker.check(name)
            except KernelLost as lost:
                outcome = Outcome.out_of_time if lost.failure.is_out_of_time else Outcome.crashed
                self.marks[name] = Mark(outcome, f"Your answer {lost}.")
                self.troubles.append(f"The answer to {name} {lost}.")
                return
            if did := _WHY_STOPPED.get(self.marks[name].reason):
                self.troubles.append(f"The answer to {name} {did}.")

    def _keep_only_definitions(self, cell: Cell, failure: Failure) -> None:
        """Keep only the definitions of a cell that took the kernel with it, or nothing if it was only those."""
        self.troubles.append(f"Cell {cell.number} {failure.words}.")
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
                self.unmarked, Mark(Outcome.crashed, "The notebook could not be run to its end.")
            )


def mark(cells: Sequence[Cell], assignment: Assignment, limits: Limits) -> Marked:
    """When a cell or a check takes the kernel with it, start again without that part, so that it costs nothing else."""
    state, false_starts = _Marking(cells, assignment), 0
    while state.unmarked:
        try:
            with limited_kernel(limits) as kernel:
                checker = Checker(kernel, assignment)
                if state.run_cells(checker):
                    state.run_checks(checker)
        except ChecksNotLoaded:
            if (false_starts := false_starts + 1) > 1:  # Once is forgiven: another program may have taken a port.
                raise
    failures = state.failures
    marks = {name: explained(name, state.marks[name], assignment, cells, failures) for name in assignment.exercises}
    challenges = {name: marks.pop(name) for name in state.order if name in assignment.challenges}
    outcomes = {each.outcome for each in marks.values()}
    slow = Outcome.out_of_time in outcomes or any(each.is_out_of_time for each in failures.values())
    errors = [f"Cell {number} {each.words}." for number, each in sorted(failures.items()) if each is not _NOT_RUN]
    troubles = tuple(dict.fromkeys([*state.troubles, *errors]))
    return Marked(marks, troubles, slow and outcomes != {Outcome.passed}, challenges)


def explained(
    name: str, mark: Mark, assignment: Assignment, cells: Sequence[Cell], failures: Mapping[int, Failure]
) -> Mark:
    """A check sees only names. The answer's cell tells no attempt from one that never got as far as defining them."""
    defines = assignment.exercises[name]
    own = [each for each in cells if each.exercise == name or (defines and answer_cell(defines, [each.source]))]
    if mark.outcome == Outcome.passed or not own:
        return mark
    cell = own[-1]
    if is_starter(assignment.name, name, cell):
        mark = Mark(Outcome.not_attempted, "This is still the lesson's own code.")
    for each in reversed(own if mark.outcome == Outcome.not_attempted else [cell]):
        failure = failures.get(each.number)
        if failure and failure.cause is Cause.syntax and not is_starter(assignment.name, name, each):
            return Mark(Outcome.crashed, _syntax_message(each, failure))
    if mark.reason == "undefined" and (failure := failures.get(cell.number)):
        message = f"Your cell {failure.words}.\nThat is cell {cell.number}. It did not get as far as your answer."
        return Mark(Outcome.out_of_time if failure.is_out_of_time else Outcome.crashed, message)
    return mark


def _syntax_message(cell: Cell, failure: Failure) -> str:
    """The first line has no place in it, so that the class's page can count those who made the same slip."""
    line = "".join(cell.source.lstrip("\n").splitlines()[failure.line - 1 : failure.line]).strip()[:300]
    place = f"This syntax error, on line {failure.line}, kept cell {cell.number} from running:"
    return f"{failure.message}\n{place}\n    {line}"


def _definitions(source: str) -> str:
    """A cell's imports, functions, classes and plain values, without the statements that set things going."""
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
