"""Sort one student's notebooks by lesson, and choose which copies to run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from course_lib.exercises.catalogue import answer_cell

from ..handins.assignments import Assignment, recognise
from ..handins.entries import Entry
from ..handins.handins import Handin, read_student
from .editions import changed_cells, is_our_solution

MOST_COPIES = 5


@dataclass(frozen=True)
class Pile:
    """By lesson, with "" for files of no lesson. `ours` names the course's own solutions, which never count."""

    copies: dict[str, list[Handin]] = field(default_factory=dict)
    ours: dict[str, list[str]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)

    @property
    def lessons(self) -> list[str]:
        return sorted({*self.copies, *self.ours, *self.notes})

    def worked_on(self, known: dict[str, Assignment]) -> set[str]:
        """The lessons in which an exercise was tried, or may have been: a notebook that cannot be read is one."""
        tried = {name for name, copies in self.copies.items() if any(_has_answer(known[name], one) for one in copies)}
        return (tried | self.notes.keys()) - {""}

    def not_run(self, lesson: str) -> list[str]:
        """A sentence on each of the lesson's files that cannot count."""
        ours = [f"{file} is the course's own solution, so it does not count." for file in self.ours.get(lesson, [])]
        return ours + self.notes.get(lesson, [])

    def why_nothing_is_due(self) -> list[str]:
        said = [each for lesson in self.ours for each in self.not_run(lesson)]
        return said or ["No notebook has been worked on." if self.copies else "No notebook was found."]

    def different(self, lesson: str) -> list[Handin]:
        """Each different copy, the newest first. An untouched one gives way to any other.

        Downloading and unzipping often lose the dates, so the highest number and the latest date take turns.
        """
        copies = sorted(self.copies.get(lesson, []), key=lambda each: len(each.file))
        if len(copies) > 1:
            copies = [each for each in copies if changed_cells(lesson, each)] or copies[:1]
        by_number = sorted(copies, key=_numbers, reverse=True)
        by_date = sorted(by_number, key=lambda each: each.modified, reverse=True)
        found: dict[tuple[str, ...], Handin] = {}
        for each in chain.from_iterable(zip(by_number, by_date, strict=True)):
            found.setdefault(tuple(cell.source for cell in each.cells), each)
        return list(found.values())

    def to_run(self, lesson: str) -> list[Handin]:
        return self.different(lesson)[:MOST_COPIES]


def sort(files: Sequence[Entry], known: dict[str, Assignment]) -> Pile:
    pile = Pile()
    for handin in read_student(files):
        lesson = recognise(handin, known)
        if not lesson or handin.problem:
            problem = handin.problem or "matches no lesson, so it was not run"
            pile.notes.setdefault(lesson or "", []).append(f"{handin.file} {problem}.")
        elif is_our_solution(lesson, handin):
            pile.ours.setdefault(lesson, []).append(handin.file)
        else:
            pile.copies.setdefault(lesson, []).append(handin)
    return pile


def _has_answer(assignment: Assignment, handin: Handin) -> bool:
    """Playing with a lesson's other cells is no answer. With private checks, the answer may be in any cell."""
    cells, names = changed_cells(assignment.name, handin), list(chain(*assignment.exercises.values()))
    return any(assignment.private or each.exercise or answer_cell(names, [each.source]) for each in cells)


def _numbers(handin: Handin) -> list[int]:
    """A version, a Canvas file's id and a Blackboard attempt's time all rise."""
    return [int(number) for number in re.findall(r"\d{1,18}", handin.file)]
