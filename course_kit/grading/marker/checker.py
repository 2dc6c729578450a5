"""The grader's side of in_kernel.py: load the checks into a kernel, run cells there, and ask for each result."""

import json
import secrets

from course_wire.errors import CourseError

from ...handins.assignments import Assignment
from ...handins.handins import CodeCell
from .failures import Cause, CellFailure, KernelLost
from .limited_kernel import LimitedKernel, Limits
from .marks import ExerciseResult, Verdict

START_SECONDS = 180

_TOO_SLOW = "Your code did not finish in time, so I stopped it. Look for a loop or a wait that never ends."


class ChecksNotLoaded(CourseError):
    """The checks could not be loaded. Nothing of the student's has run yet, so the fault is not theirs."""


class Checker:
    """A kernel in which the checks are loaded."""

    def __init__(self, kernel: LimitedKernel, assignment: Assignment) -> None:
        self.kernel, self.seconds = kernel, kernel.limits.seconds
        secret = f"_{secrets.token_hex(8)}"
        self._module = f"__import__({secret!r})"
        private = kernel.scratch.writable / secret  # The kernel deletes it before the student's first cell.
        private.write_text(json.dumps([(path.name, path.read_bytes().hex()) for path in assignment.private]), "ascii")
        arguments = secret, list(assignment.exercises), str(private), max(1, self.seconds / Limits.seconds)
        prepare = f"__import__('importlib').import_module('{__package__}.in_kernel').prepare(globals(), *{arguments!r})"
        gc = "__import__('gc')"  # Imports leave little garbage, and looking for it takes a tenth of their time.
        source = f"{gc}.disable(); {prepare}; {gc}.freeze(); {gc}.enable()"
        try:
            failure, self._allowed = kernel.evaluate(source, f"{self._module}.reply", START_SECONDS)
        except KernelLost as lost:
            failure = lost.failure
        if failure:
            raise ChecksNotLoaded(
                f"Loading the checks for {assignment.name} {failure.description}.\nNo student's code had run, and "
                "grades.csv was not written. Look at --memory, and at any file given to --checks: it must stand alone, "
                "since the sandbox hides the files beside it."
            )

    def run(self, cell: CodeCell) -> CellFailure | None:
        failure = self.kernel.run(cell.source, self.seconds)
        if failure and failure.cause is Cause.raised:
            match self.kernel.evaluate("", f"{self._module}.syntax_error()", self.seconds)[1]:
                case [str(message), int(line)]:
                    return CellFailure(Cause.syntax, f"has a syntax error on line {line} ({message})", message, line)
        return failure

    def check(self, name: str) -> ExerciseResult:
        seconds = 3 * self._allowed[name] + 10  # After the check's own limit.
        failure, reply = self.kernel.evaluate(f"{self._module}.check({name!r})", f"{self._module}.reply", seconds)
        match reply:
            case [_, str(), "timeout"]:
                return ExerciseResult(Verdict.out_of_time, _TOO_SLOW, "timeout")
            case [outcome, str(message), str() | None as reason] if outcome in list(Verdict):
                return ExerciseResult(Verdict(outcome), self.kernel.without_folder(message)[:2000], reason)
        raise KernelLost(failure or CellFailure(Cause.killed, "kept the check from running"))
