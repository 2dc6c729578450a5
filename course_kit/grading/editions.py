"""What the course itself put in a notebook: its starter code and its solutions, in each edition."""

import ast
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from course_lib.exercises.catalogue import catalogue
from course_lib.paths import notebooks_dir, solutions_dir

from ..handins.handins import Cell, Handin
from ..notebooks.stamp import fingerprint, stamp_of


@dataclass(frozen=True)
class _Given:
    """A lesson as the course gives it. `today` and `first` are stamps, and each of `solved` is a set of answers."""

    exercises: dict[str, Any]  # Today's cell for each.
    today: dict[str, str]
    first: dict[str, str]
    solved: tuple[set[str], ...]


def is_starter(lesson: str, exercise: str, cell: Cell) -> bool:
    """Whether the cell is the exercise's own, as some edition gave it. In today's, comments and layout may differ."""
    given = _given(lesson)
    if not (starter := given.exercises.get(exercise)):
        return False
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        if ast.dump(ast.parse(cell.source)) == ast.dump(ast.parse("".join(starter["source"]))):
            return True
    return _print(cell) in (given.today.get(starter["id"]), given.first.get(starter["id"]))


def changed_cells(lesson: str, handin: Handin) -> list[Cell]:
    """The code that is not as some edition gave it. The notebook's own stamp tells of the editions between."""
    given, stamped = _given(lesson), {pair.partition(":")[2] for pair in handin.stamp.split()}
    ours = {*given.today.values(), *given.first.values(), *stamped}
    return [cell for cell in handin.cells if _print(cell) not in ours]


def is_our_solution(lesson: str, handin: Handin) -> bool:
    """A student's own folder may be called `solutions` too. Then their answers are not, word for word, ours."""
    if handin.came_with_course:
        return True
    in_solutions = "solutions" in handin.file.casefold().split("/")[:-1]
    return in_solutions and any(answers and answers <= _prints(handin) for answers in _given(lesson).solved)


def _print(cell: Cell) -> str:
    return fingerprint({"cell_type": "code", "source": cell.source})


def _prints(handin: Handin) -> set[str]:
    return set(map(_print, handin.cells))


@cache
def _given(lesson: str) -> _Given:
    """A private assignment has no notebook, and is given nothing."""
    blank, solved = (_notebook(folder / f"{lesson}.ipynb") for folder in (notebooks_dir(), solutions_dir()))
    first_answers = json.loads(Path(__file__).with_name("first_solutions.json").read_bytes())["lessons"].get(lesson, "")
    challenges = catalogue(only_challenges=True).get(lesson[:2], [])  # An earlier edition's solutions have none.
    answers = {fingerprint(cell) for name, cell in _exercises(solved).items() if name not in challenges}
    stamps = stamp_of(blank, lesson), stamp_of({}, lesson)
    return _Given(_exercises(blank), *stamps, (answers, set(first_answers.split())))


def _notebook(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {"cells": []}


def _exercises(notebook: dict[str, Any]) -> dict[str, Any]:
    return {name: cell for cell in notebook["cells"] if (name := cell["metadata"].get("course", {}).get("exercise"))}
