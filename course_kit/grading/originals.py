"""What the course itself put in a notebook: its starter code and its solutions, in each edition."""

import ast
import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from course_lib.courses.course import Lesson
from course_lib.exercises.catalogue import exercises_of
from course_lib.exercises.cells import exercise_cells, fingerprint, role_of

from ..handins.assignments import Assignment
from ..handins.handins import CodeCell, Handin
from ..notebooks.stamp import first_edition, stamp_of


@dataclass(frozen=True)
class _Original:
    """A lesson as the course gives it. `today` and `first` are stamps, and the last two fields hold fingerprints."""

    starters: dict[str, Any] = field(default_factory=dict)  # Today's cell for each exercise.
    solutions: dict[str, str] = field(default_factory=dict)  # The text of each, and of each question's model answer.
    today: dict[str, str] = field(default_factory=dict)
    first: dict[str, str] = field(default_factory=dict)
    solved_today: frozenset[str] = frozenset()  # Without the challenges, which an earlier edition may lack.
    solved_first: frozenset[str] = frozenset()


def is_starter(assignment: Assignment, exercise: str, cell: CodeCell) -> bool:
    """Whether the cell is the exercise's own, as some edition gave it. In today's, comments and layout may differ."""
    original = _original(assignment.lesson)
    if not (starter := original.starters.get(exercise)):
        return False
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        if ast.dump(ast.parse(cell.source)) == ast.dump(ast.parse("".join(starter["source"]))):
            return True
    return cell.fingerprint in (original.today.get(starter["id"]), original.first.get(starter["id"]))


def is_solution(assignment: Assignment, name: str, text: str) -> bool:
    """Whether the answer to an exercise or a question is the course's own, word for word."""
    original = _original(assignment.lesson)
    is_todays = text.split() == original.solutions.get(name, "").split()
    return is_todays or fingerprint({"cell_type": "code", "source": text}) in original.solved_first


def changed_cells(assignment: Assignment, handin: Handin) -> list[CodeCell]:
    """The code that is not as some edition gave it. The notebook's own stamp tells of the editions between."""
    original, stamped = _original(assignment.lesson), {pair.partition(":")[2] for pair in handin.stamp.split()}
    ours = {*original.today.values(), *original.first.values(), *stamped}
    return [cell for cell in handin.cells if cell.fingerprint not in ours]


def is_our_solution(assignment: Assignment, handin: Handin) -> bool:
    """Whether it is a solved notebook of the course. In a student's own `solutions`, the answers differ from ours."""
    if handin.came_with_course:
        return True
    if "solutions" not in handin.file.casefold().split("/")[:-1]:
        return False
    original, fingerprints = _original(assignment.lesson), {cell.fingerprint for cell in handin.cells}
    return any(answers and answers <= fingerprints for answers in (original.solved_today, original.solved_first))


@cache
def _original(lesson: Lesson | None) -> _Original:
    """A private assignment has no lesson, and so no cells of the course's."""
    if not lesson:
        return _Original()
    blank, solved = (json.loads(path.read_bytes()) for path in (lesson.notebook, lesson.solved_notebook))
    roles = [(role_of(cell), "".join(cell["source"])) for cell in solved["cells"]]
    solutions = {name: text for role, text in roles if (name := role.get("exercise") or role.get("answer"))}
    ordinary = [name for name, each in exercises_of(lesson).items() if not each.challenge]
    answers = [fingerprint(cell) for name, cell in exercise_cells(lesson.solved_notebook).items() if name in ordinary]
    stamps, first = (stamp_of(blank, lesson), stamp_of({}, lesson)), first_edition(lesson).get("solutions", "").split()
    return _Original(exercise_cells(lesson.notebook), solutions, *stamps, frozenset(answers), frozenset(first))
