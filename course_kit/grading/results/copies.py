"""Hand-ins whose answers are the solution's, or a classmate's, word for word. They are noted, and no mark changes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from course_lib.exercises.cells import answer_cell

from ...handins.assignments import Assignment
from ...handins.entries import Entry
from ...handins.handins import Handin
from ..downloads.students import Student
from ..originals import is_solution, is_starter

_SOLUTION = "solution"  # Stands for the digest of an answer that is the course's own.


class Answer(NamedTuple):
    name: str
    digest: str
    is_written: bool


class Match(NamedTuple):
    """These `students` gave the same `answers` in a lesson: the solution's, or else each other's."""

    lesson: str
    students: list[str]
    answers: list[str]
    is_solution: bool


@dataclass
class Copies:
    """Keeps a digest of each answer, by lesson and hand-in. A group's members share one hand-in."""

    _answers: dict[str, dict[tuple[Entry, ...], list[Answer]]] = field(default_factory=lambda: defaultdict(dict))
    _owners: dict[tuple[Entry, ...], dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, student: Student, assignment: Assignment, handin: Handin) -> None:
        written = {name: handin.written.get(name, "") for name in assignment.questions}
        self._owners[student.files][student.name] = None
        self._answers[assignment.name][student.files] = [
            Answer(name, _SOLUTION if is_solution(assignment, name, text) else _digest(text), name in written)
            for name, text in (dict(_code_answers(assignment, handin)) | written).items()
            if text
        ]

    def matches(self) -> list[Match]:
        found = []
        for lesson, handins in self._answers.items():
            holders: dict[Answer, list[tuple[Entry, ...]]] = defaultdict(list)
            copiers: dict[tuple[str, ...], list[str]] = defaultdict(list)  # By which of the solutions they have.
            for handin, answers in handins.items():
                if _is_notable(solutions := [each for each in answers if each.digest == _SOLUTION], len(answers)):
                    copiers[tuple(each.name for each in solutions)] += self._owners[handin]
                for answer in (each for each in answers if each.digest != _SOLUTION):
                    holders[answer].append(handin)
            found += [Match(lesson, students, [*names], True) for names, students in copiers.items()]
            for sharing in {tuple(each): None for each in holders.values() if len(each) > 1}:
                shared = [it for it in handins[sharing[0]] if all(it in handins[handin] for handin in sharing)]
                if _is_notable(shared, max(len(handins[handin]) for handin in sharing)):
                    students = [name for handin in sharing for name in self._owners[handin]]
                    found.append(Match(lesson, students, [each.name for each in shared], False))
        return found


def _is_notable(same: list[Answer], answered: int) -> bool:
    """Short code is often the same by chance, so it takes most of a hand-in's answers, or a written one."""
    return 2 * len(same) > answered or any(each.is_written for each in same)


def _code_answers(assignment: Assignment, handin: Handin) -> Iterator[tuple[str, str]]:
    """The cell that holds the answer to each exercise, unless it is still the starter."""
    for name, defines in assignment.exercises.items():
        cells = [it for it in handin.cells if it.exercise == name or (defines and answer_cell(defines, [it.source]))]
        if answers := [cell for cell in cells if not is_starter(assignment, name, cell)]:
            yield name, next((cell for cell in answers if cell.exercise == name), answers[-1]).source


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text.split()).encode()).hexdigest()[:16]
