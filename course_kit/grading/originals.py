"""What the course itself put in a notebook: its starter code and its solutions, in each edition."""

import ast
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from course_lib.exercises.catalogue import catalogue
from course_lib.exercises.cells import fingerprint
from course_lib.paths import notebooks_dir, solutions_dir

from ..handins.handins import CodeCell, Handin
from ..notebooks.stamp import stamp_of


@dataclass(frozen=True)
class _Original:
    """A lesson as the course gives it. `today` and `first` are stamps, and each of `solved` is a set of answers."""

    exercises: dict[str, Any]  # Today's cell for each.
    today: dict[str, str]
    first: dict[str, str]
    solved: tuple[set[str], ...]


def is_starter(lesson: str, exercise: str, cell: CodeCell) -> bool:
    """Whether the cell is the exercise's own, as some edition gave it. In today's, comments and layout may differ."""
    original = _original(lesson)
    if not (starter := original.exercises.get(exercise)):
        return False
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        if ast.dump(ast.parse(cell.source)) == ast.dump(ast.parse("".join(starter["source"]))):
            return True
    return cell.fingerprint in (original.today.get(starter["id"]), original.first.get(starter["id"]))


def changed_cells(lesson: str, handin: Handin) -> list[CodeCell]:
    """The code that is not as some edition gave it. The notebook's own stamp tells of the editions between."""
    original, stamped = _original(lesson), {pair.partition(":")[2] for pair in handin.stamp.split()}
    ours = {*original.today.values(), *original.first.values(), *stamped}
    return [cell for cell in handin.cells if cell.fingerprint not in ours]


def is_our_solution(lesson: str, handin: Handin) -> bool:
    """Whether it is a solved notebook of the course. In a student's own `solutions`, the answers differ from ours."""
    if handin.came_with_course:
        return True
    if "solutions" not in handin.file.casefold().split("/")[:-1]:
        return False
    fingerprints = {cell.fingerprint for cell in handin.cells}
    return any(answers and answers <= fingerprints for answers in _original(lesson).solved)


@cache
def _original(lesson: str) -> _Original:
    """Load a lesson's original cells. A private assignment has no notebook, and so has none."""
    blank, solved = (_notebook(folder / f"{lesson}.ipynb") for folder in (notebooks_dir(), solutions_dir()))
    first_answers = json.loads(Path(__file__).with_name("first_solutions.json").read_bytes())["lessons"].get(lesson, "")
    challenges = catalogue(only_challenges=True).get(lesson[:2], [])  # An earlier edition's solutions have none.
    answers = {fingerprint(cell) for name, cell in _exercises(solved).items() if name not in challenges}
    stamps = stamp_of(blank, lesson), stamp_of({}, lesson)
    return _Original(_exercises(blank), *stamps, (answers, set(first_answers.split())))


def _notebook(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {"cells": []}


def _exercises(notebook: dict[str, Any]) -> dict[str, Any]:
    return {name: cell for cell in notebook["cells"] if (name := cell["metadata"].get("course", {}).get("exercise"))}
