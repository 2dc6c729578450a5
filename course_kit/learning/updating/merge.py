"""One lesson's new edition, with all that a learner did in the old one."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from course_lib.courses.course import Lesson
from course_lib.exercises.cells import fingerprint, role_of

from ...notebooks.stamp import stamp_of
from .cell_origins import Cell, exercise_of, new_places, origins
from .names import defined_by, lines_defining, read_by

KEPT_LABEL = "Kept by `course update`"
NOT_PLACED = (
    f"> **{KEPT_LABEL}.** The next cell is your version of one that the course has since rewritten or removed. "
    "Delete it, and this note, when you no longer need it."
)
STILL_NEEDED = f"# {KEPT_LABEL}: your own code uses this, and the new edition of the lesson does not define it.\n"


@dataclass
class MergeReport:
    """Counts of what a merge carried over. `reworded` names the answered exercises whose starter has changed."""

    answers: int = 0
    added: int = 0
    changed: int = 0
    marked: int = 0
    still_needed: int = 0
    reworded: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _MergedCell:
    """A cell of the merged notebook. Its `owner` is "course", "learner", or "old" if the new edition drops it."""

    cell: Cell
    owner: str


def merge(mine: Any, new: Any, lesson: Lesson) -> tuple[Any, MergeReport]:
    """The `new` edition with the learner's work in it. Raises ValueError if `mine` is not a copy of this lesson."""
    before, now = stamp_of(mine, lesson), stamp_of(new, lesson)
    came_from = origins(mine.cells, [before, now], new.cells, lesson)
    if not came_from:
        raise ValueError("it has none of this lesson's cells")
    places = new_places(mine.cells, came_from, new.cells)

    report, entries = MergeReport(), [_MergedCell(cell, "course") for cell in new.cells]
    following: dict[int, list[_MergedCell]] = defaultdict(list)  # By the place of the course's cell that they follow.
    place = -1
    for index, cell in enumerate(mine.cells):
        if (id := came_from.get(index)) is None:
            following[place].append(_MergedCell(_as_learner_cell(cell), "learner"))
            report.added += bool(cell.source.strip())
            continue
        place = places[index]
        if fingerprint(cell) == now.get(id):
            entries[place] = _MergedCell(_in_place_of(cell, new.cells[place]), "course")  # With its outputs.
        elif fingerprint(cell) == before.get(id):
            following[place].append(_MergedCell(cell, "old"))
        elif id not in now:
            following[place] += [
                _MergedCell(new_markdown_cell(NOT_PLACED, id="kept"), "learner"),
                _MergedCell(_as_learner_cell(cell), "learner"),
            ]
            report.marked += 1
        else:
            entries[place] = _MergedCell(_in_place_of(cell, new.cells[place]), "learner")
            name = exercise_of(new.cells[place])
            is_answer = bool(name) or "answer" in role_of(new.cells[place])
            report.answers += is_answer
            report.changed += not is_answer
            report.reworded += [name] if name and before.get(id, now[id]) != now[id] else []

    whole = following[-1] + [each for place, entry in enumerate(entries) for each in (entry, *following[place])]
    cells = _with_unique_ids(_without_old_cells(whole), {"kept", *before} - now.keys())
    report.still_needed = _count_still_needed(cells) - _count_still_needed(mine.cells)
    metadata = {**new.metadata, **mine.metadata, "course": new.metadata.course}  # Their choice of kernel stays.
    return nbformat.from_dict({**new, "metadata": metadata, "cells": cells}), report


def _in_place_of(cell: Cell, ours: Cell) -> Cell:
    tags = list(dict.fromkeys([*ours.metadata.get("tags", []), *cell.metadata.get("tags", [])]))
    metadata = {**cell.metadata, **ours.metadata} | ({"tags": tags} if tags else {})
    return nbformat.from_dict({**cell, "id": ours.id, "metadata": metadata})


def _as_learner_cell(cell: Cell) -> Cell:
    """The cell without the course's metadata, so that a copy of an exercise does not pass for the exercise."""
    return nbformat.from_dict(
        {**cell, "metadata": {name: value for name, value in cell.metadata.items() if name != "course"}}
    )


def _without_old_cells(entries: list[_MergedCell]) -> list[Cell]:
    """Drop the old edition's cells, except for the lines that the learner's code still needs."""
    defined: list[set[str]] = [set()]  # Before each entry, by the cells that stay.
    for entry in entries:
        defined.append(defined[-1] | (set() if entry.owner == "old" else defined_by(entry.cell)))
    missing: set[str] = set()
    cells = []
    for entry, known in reversed(list(zip(entries, defined, strict=False))):
        cell = entry.cell
        if entry.owner == "old":
            if not (needed := missing & defined_by(cell)):
                continue
            cell, missing = (
                new_code_cell(STILL_NEEDED + lines_defining(needed, cell.source), id="kept"),
                missing - needed,
            )
        if entry.owner != "course":
            missing |= read_by(cell) - known - (defined_by(cell) if entry.owner == "old" else set())
        cells.append(cell)
    return cells[::-1]


def _count_still_needed(cells: list[Cell]) -> int:
    return sum(cell.source.startswith(STILL_NEEDED) for cell in cells)


def _with_unique_ids(cells: list[Cell], retired: set[str]) -> list[Cell]:
    """Replace invalid, repeated and `retired` ids. With its old id, a kept cell would pass for the course's."""
    taken = set(retired)
    for place, cell in enumerate(cells):
        if not re.fullmatch(r"[\w-]{1,64}", cell.get("id", ""), re.ASCII) or cell.id in taken:
            cell.id = "kept-" + hashlib.sha256(ascii((place, len(cells), cell.source)).encode()).hexdigest()[:12]
        taken.add(cell.id)
    return cells
