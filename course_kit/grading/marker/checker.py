"""The grader's side of in_kernel.py: load the checks into a kernel, run cells there, and ask for each result."""

import json
import secrets
from collections import Counter

from course_lib.exercises.catalogue import declared_in
from course_wire.errors import CourseError

from ...bundle import bundle, unpack
from ...handins.assignments import Assignment
from ...handins.handins import CodeCell
from .failures import Cause, CellFailure, KernelLost
from .limited_kernel import LimitedKernel, Limits
from .marks import ExerciseResult, Verdict

START_SECONDS = 180

_TOO_SLOW = "Your code did not finish in time, so I stopped it. Look for a loop or a wait that never ends."
_FAILS_HIDDEN = (
    "Your answer passes the lesson's check, but fails a hidden case. Read the exercise again, and look for an input "
    "that it allows and your code does not handle."
)
_BROKEN_HIDDEN = "A hidden case for this exercise has a fault, so your answer could not be judged."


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
        course, lesson = assignment.course, assignment.lesson
        lessons = [*dict.fromkeys([*course.open_lessons, *filter(None, [lesson])])]
        unpack(bundle(course, lessons, solutions=False), folder := kernel.scratch.writable / "course")
        hidden = assignment.hidden_cases
        self._hidden = hidden.read_bytes() if hidden else b""
        self.hidden_cases = Counter(each.name for each in (declared_in(hidden, "hidden_case") if hidden else ()))
        checks = str(folder), lesson and lesson.name, list(assignment.exercises), str(private)
        arguments = secret, *checks, max(1, self.seconds / Limits.seconds)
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
        return self._result(f"check({name!r})", self._allowed[name])

    def check_hidden(self, name: str) -> ExerciseResult:
        """Send the hidden cases to the kernel, and try them. From then on, none of its words may reach the student."""
        result = self._result(
            f"check_hidden({name!r}, {self._hidden!r})", self._allowed[name] * self.hidden_cases[name]
        )
        return result if result.outcome == Verdict.passed else failed_hidden(result)

    def _result(self, call: str, allowed: float) -> ExerciseResult:
        seconds = 3 * allowed + 10  # After the check's own limit.
        failure, reply = self.kernel.evaluate(f"{self._module}.{call}", f"{self._module}.reply", seconds)
        match reply:
            case [_, str(), "timeout"]:
                return ExerciseResult(Verdict.out_of_time, _TOO_SLOW, "timeout")
            case [outcome, str(message), str() | None as reason] if outcome in list(Verdict):
                return ExerciseResult(Verdict(outcome), self.kernel.without_folder(message)[:2000], reason)
        raise KernelLost(failure or CellFailure(Cause.killed, "kept the check from running"))


def failed_hidden(result: ExerciseResult) -> ExerciseResult:
    """A hidden case's failure, as the student may be told of it."""
    if result.reason == "broken_check":
        return ExerciseResult(Verdict.crashed, _BROKEN_HIDDEN, result.reason, result.message)
    outcome = Verdict.out_of_time if result.outcome == Verdict.out_of_time else Verdict.wrong
    return ExerciseResult(outcome, _FAILS_HIDDEN, for_instructor=result.message)
