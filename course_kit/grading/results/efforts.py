"""Where the class spent its tries, from the progress that came with the hand-ins. It is no part of any mark."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from course_lib.exercises.progress_file import Effort, Progress, total_effort

from ...handins.assignments import Assignment

STUCK = 3  # Tries at an exercise that still does not pass.


class ExerciseEffort(NamedTuple):
    """The sum of the efforts of the `students` who did anything about an exercise, and the names of those `stuck`."""

    lesson: str
    name: str
    students: int
    total: Effort
    stuck: list[str]


@dataclass
class Efforts:
    """By lesson and exercise, each student's effort, and whether they are stuck."""

    _seen: dict[tuple[str, str], dict[str, tuple[Effort, bool]]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, student: str, assignment: Assignment, progress: Progress, passed: Collection[str]) -> None:
        for name in assignment.exercises:
            if assignment.lesson and any(effort := progress.effort(assignment.lesson.key(name))):
                self._seen[assignment.name, name][student] = effort, effort.tries >= STUCK and name not in passed

    @property
    def students(self) -> int:
        return len({student for each in self._seen.values() for student in each})

    def by_exercise(self) -> list[ExerciseEffort]:
        """The exercise that took the most tries comes first."""
        rows = []
        for (lesson, name), students in self._seen.items():
            total = total_effort(effort for effort, _ in students.values())
            stuck = [student for student, (_, is_stuck) in students.items() if is_stuck]
            rows.append(ExerciseEffort(lesson, name, len(students), total, stuck))
        return sorted(rows, key=lambda row: -row.total.tries)
