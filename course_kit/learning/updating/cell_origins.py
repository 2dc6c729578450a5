"""Which of a learner's cells came from the course, and where each belongs in the new edition."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from course_lib.courses.course import Lesson
from course_lib.exercises.catalogue import exercises_of
from course_lib.exercises.cells import fingerprint, role_of

from .names import defined_by

Cell = Any  # nbformat's dictionary, whose keys are attributes too.

ALIKE = 0.5  # The share of its words that a rewritten cell has in common with the one that it replaces.


def exercise_of(cell: Cell) -> str | None:
    name: str | None = role_of(cell).get("exercise")
    return name


def origins(
    mine: Sequence[Cell], stamps: Sequence[Mapping[str, str]], new: Sequence[Cell], lesson: Lesson
) -> dict[int, str]:
    """The id that the course gave to each of the learner's cells, by its place. The rest are the learner's own.

    Cutting and pasting gives a cell a new id, and some editors drop them all. Then its text has to tell.
    """
    found: dict[int, str] = {}
    for place, cell in enumerate(mine):
        if any(cell.get("id") in stamp for stamp in stamps) and cell.id not in found.values():
            found[place] = cell.id
    for stamp in stamps:
        ids, taken = list(stamp), set(found.values())
        have = [found.get(place) or fingerprint(cell) for place, cell in enumerate(mine)]
        given = [id if id in taken else stamp[id] for id in ids]
        for block in SequenceMatcher(None, have, given, autojunk=False).get_matching_blocks():
            found |= {block.a + step: ids[block.b + step] for step in range(block.size)}
    asked_for = {name: set(each.defines) for name, each in exercises_of(lesson).items()}
    for cell, following in zip(new, new[1:], strict=False):
        if (name := exercise_of(cell)) and cell.id not in found.values():
            check = next((place for place, id in found.items() if id == following.id), len(mine))
            free = [place for place in range(len(mine)) if place not in found]
            answers = [place for place in free if exercise_of(mine[place]) == name]
            answers += [place for place in free if place < check and defined_by(mine[place]) & asked_for[name]]
            found |= dict.fromkeys(answers[:1], cell.id)
    return found


def new_places(mine: Sequence[Cell], origins: Mapping[int, str], new: Sequence[Cell]) -> dict[int, int]:
    """For each cell that came from the course, the place in `new` of the same cell, or else of its rewriting.

    One that has neither gets the last place before the next cell that has, so that whatever replaced it comes first.
    """
    by_id = {cell.id: place for place, cell in enumerate(new)}
    places = {old: by_id[id] for old, id in origins.items() if id in by_id}

    def between_neighbours(old: int) -> range:
        before = max((each for each in places if each < old), default=None)
        after = min((each for each in places if each > old), default=None)
        return range(0 if before is None else places[before] + 1, len(new) if after is None else places[after])

    gone = sorted(origins.keys() - places.keys())
    for old in gone:
        likeness = {place: _likeness(mine[old], new[place]) for place in between_neighbours(old)}
        if max(likeness.values(), default=0) >= ALIKE:
            places[old] = max(likeness, key=likeness.__getitem__)
    return {old: between_neighbours(old).stop - 1 for old in gone} | places


def _likeness(old: Cell, new: Cell) -> float:
    if old.cell_type != new.cell_type:
        return 0
    return SequenceMatcher(None, old.source.split(), new.source.split(), autojunk=False).ratio()
