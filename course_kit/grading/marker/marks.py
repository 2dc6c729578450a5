"""The result of marking one notebook."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Verdict(StrEnum):
    passed = "passed"
    wrong = "wrong"
    crashed = "crashed"
    not_attempted = "not_attempted"
    out_of_time = "out_of_time"


@dataclass(frozen=True)
class ExerciseResult:
    """The result of one exercise. `reason` is the code that its check gave, if it gave one.

    If a hidden case failed, `message` says only that. What the case said is `for_instructor`.
    """

    outcome: Verdict
    message: str
    reason: str | None = None
    for_instructor: str = ""


@dataclass(frozen=True)
class NotebookResult:
    """The result of each exercise, and a sentence on each thing that went wrong, the most serious first.

    It is `cut_short` if time ran out anywhere and an exercise did not pass. `challenges` are no part of that, or of
    `passed`. If the `computer_was_busy` too, the fault may not be the student's.
    """

    marks: dict[str, ExerciseResult] = field(default_factory=dict)
    troubles: tuple[str, ...] = ()
    cut_short: bool = False
    challenges: dict[str, ExerciseResult] = field(default_factory=dict)
    computer_was_busy: bool = False

    @property
    def passed(self) -> int:
        return sum(mark.outcome == Verdict.passed for mark in self.marks.values())

    def points(self, worth: Mapping[str, float]) -> float:
        return sum(worth[name] for name, mark in self.marks.items() if mark.outcome == Verdict.passed)

    @property
    def challenges_passed(self) -> int:
        return sum(mark.outcome == Verdict.passed for mark in self.challenges.values())
