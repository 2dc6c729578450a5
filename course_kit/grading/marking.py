"""Run one notebook from top to bottom, then try our checks on what it defined."""

import ast
import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from course_lib.errors import CourseError

from .assignments import Assignment
from .handins import Cell
from .limited_kernel import LimitedKernel, Limits, Lost, limited_kernel

START_SECONDS = 180
NOTEBOOK_CELLS = 10  # A whole notebook may take as long as this many cells.
RESTARTS = 5  # For cells. Each check may cost one more.
OUTCOMES = ("passed", "wrong", "crashed", "not_attempted")


@dataclass(frozen=True)
class Mark:
    outcome: str
    message: str


@dataclass(frozen=True)
class Marked:
    """A mark for each exercise, and a sentence on each thing that went wrong along the way, the gravest first."""

    marks: dict[str, Mark] = field(default_factory=dict)
    troubles: tuple[str, ...] = ()

    @property
    def passed(self) -> int:
        return sum(mark.outcome == "passed" for mark in self.marks.values())


class _NoStart(CourseError):
    """Nothing of the student's has run yet, so the fault is ours."""


def mark(cells: Sequence[Cell], assignment: Assignment, limits: Limits) -> Marked:
    """When a cell or a check takes the kernel with it, start again without that part, so that it costs nothing else."""
    left = {cell.number: cell for cell in cells}
    marks: dict[str, Mark] = {}
    grave: list[str] = []
    errors: dict[int, str] = {}
    restarts = false_starts = 0
    while todo := [name for name in assignment.exercises if name not in marks]:
        secret = f"_{secrets.token_hex(8)}"
        at: Cell | str = todo[0]
        try:
            with limited_kernel(limits) as kernel:
                allowed = _prepare(kernel, assignment, secret)
                deadline = time.monotonic() + NOTEBOOK_CELLS * limits.seconds
                for cell in list(left.values()):
                    at = cell
                    if time.monotonic() > deadline:
                        errors[0] = f"The notebook ran out of time, so cells from {cell.number} on were not run."
                        break
                    error = kernel.run(cell.source, limits.seconds)
                    if error.startswith("was stopped"):
                        grave.append(f"Cell {cell.number} {error}.")
                    elif error and not cell.meant_to_fail:
                        errors[cell.number] = f"Cell {cell.number} {error.rstrip('.')}."
                for name in todo:
                    at = name
                    marks[name] = _check(kernel, name, secret, allowed[name])
                    if marks[name].message.startswith(("Your code did not finish", "Your code called input()")):
                        grave.append(f"{name}: {marks[name].message.partition('. ')[0]}.")
        except _NoStart:
            if (false_starts := false_starts + 1) > 1:  # Once is forgiven: another program may have taken a port.
                raise
        except Lost as lost:
            if isinstance(at, str):
                marks[at] = Mark("crashed", f"Your answer {lost}.")
                grave.append(f"The answer to {at} {lost}.")
                continue
            grave.append(f"Cell {at.number} {lost}.")
            smaller = _definitions(at.source)
            left[at.number] = replace(at, source="" if smaller == at.source else smaller)
            if (restarts := restarts + 1) == RESTARTS:
                grave.append(f"After {RESTARTS} restarts, only the definitions in cells from {at.number} on were run.")
                left |= {n: replace(c, source=_definitions(c.source)) for n, c in left.items() if n > at.number}
            elif restarts > RESTARTS:
                marks |= dict.fromkeys(todo, Mark("crashed", "The notebook could not be run to its end."))
    troubles = dict.fromkeys([*grave, *(errors[number] for number in sorted(errors))])
    return Marked({name: marks[name] for name in assignment.exercises}, tuple(troubles))


def _prepare(kernel: LimitedKernel, assignment: Assignment, secret: str) -> dict[str, float]:
    """Load the checks. Returns the seconds that each allows itself."""
    report = kernel.scratch / secret
    arguments = (secret, str(report), list(assignment.exercises), [str(path) for path in assignment.private])
    source = f"__import__('importlib').import_module('{__package__}.in_kernel').prepare(globals(), *{arguments!r})"
    try:
        error = kernel.run(source, START_SECONDS)
    except Lost as lost:
        error = str(lost)
    if error:
        raise _NoStart(
            f"Loading the checks for {assignment.name} {error}.\nNo student's code had run, and grades.csv was not "
            "written. Look at any file given to --checks, and at --memory, then grade again."
        )
    return dict(json.loads(report.read_text(encoding="utf-8")))


def _check(kernel: LimitedKernel, name: str, secret: str, seconds: float) -> Mark:
    """The result comes back in a file, so nothing that the notebook prints or displays can pass for it."""
    report = kernel.scratch / secret
    report.unlink(missing_ok=True)
    error = kernel.run(f"import {secret}; {secret}.mark({name!r})", 3 * seconds + 10)  # After the check's own limit.
    try:
        outcome, message = json.loads(report.read_text(encoding="utf-8"))
    except (OSError, ValueError, TypeError):
        outcome = message = None
    if error or outcome not in OUTCOMES:
        raise Lost(error or "kept the check from running")
    return Mark(outcome, str(message))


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
