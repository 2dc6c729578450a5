"""Each student's notebooks by lesson, and the copies of them that are run."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeVar

from course_lib.exercises.cells import answer_cell

from ..handins.assignments import Assignment, recognise
from ..handins.entries import Entry
from ..handins.handins import CodeCell, Handin, read_student
from .downloads.students import Class, Student
from .originals import changed_cells, is_our_solution

MOST_COPIES = 5

T = TypeVar("T")
Cells = tuple[CodeCell, ...]


@dataclass(frozen=True)
class Submissions:
    """One student's files by lesson, with "" for no lesson. The course's own `solutions` never count."""

    known: dict[str, Assignment]
    copies: dict[str, list[Handin]] = field(default_factory=dict)
    solutions: dict[str, list[str]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)

    def worked_on(self) -> set[str]:
        """The lessons in which an exercise was tried, or may have been: a notebook that cannot be read is one."""
        tried = {name for name, each in self.copies.items() if any(_has_answer(self.known[name], one) for one in each)}
        return (tried | self.notes.keys()) - {""}

    def not_run(self, lesson: str) -> list[str]:
        """A sentence on each of the lesson's files that cannot count."""
        files = self.solutions.get(lesson, [])
        said = [f"{file} is the course's own solution, so it does not count." for file in files]
        return said + self.notes.get(lesson, [])

    def why_nothing_is_due(self) -> list[str]:
        said = [each for lesson in self.solutions for each in self.not_run(lesson)]
        return said or ["No notebook has been worked on." if self.copies else "No notebook was found."]

    def different(self, lesson: str) -> list[Handin]:
        """Each different copy, the newest first. An untouched one gives way to any other.

        Downloading and unzipping often lose the dates, so the highest number and the latest date take turns.
        """
        copies = sorted(self.copies.get(lesson, []), key=lambda each: len(each.file))
        if len(copies) > 1:
            copies = [
                each for each in copies if changed_cells(self.known[lesson], each) or any(each.written.values())
            ] or copies[:1]
        by_number = sorted(copies, key=_numbers, reverse=True)
        by_date = sorted(by_number, key=lambda each: each.modified, reverse=True)
        found: dict[tuple[str, ...], Handin] = {}
        for each in chain.from_iterable(zip(by_number, by_date, strict=True)):
            found.setdefault(tuple(cell.source for cell in each.cells), each)
        return list(found.values())

    def to_run(self, lesson: str) -> list[Handin]:
        return self.different(lesson)[:MOST_COPIES]


def start_runs(
    found: Class, known: dict[str, Assignment], lessons: Collection[str], start: Callable[[Cells, str], T]
) -> Iterator[tuple[Student, Submissions, dict[str, list[tuple[Handin, T]]]]]:
    """Read one student at a time, call `start` on each notebook to run, and yield each lesson's files with their runs.

    A group's notebook is started once, so that its members get one mark.
    """
    shared, group_runs = found.shared_files(), dict[tuple[Cells, str], T]()
    for student in found.students:
        submissions, runs = _by_lesson(student.files, known), {} if shared.isdisjoint(student.files) else group_runs
        started: dict[str, list[tuple[Handin, T]]] = {lesson: [] for lesson in lessons}
        for lesson, files in started.items():
            for copy in submissions.to_run(lesson):
                if (key := (copy.cells, lesson)) not in runs:
                    runs[key] = start(*key)
                files.append((copy, runs[key]))
        yield student, submissions, started


def _by_lesson(files: Sequence[Entry], known: dict[str, Assignment]) -> Submissions:
    submissions = Submissions(known)
    for handin in read_student(files):
        lesson = recognise(handin, known)
        if not lesson or handin.problem:
            problem = handin.problem or "matches no lesson, so it was not run"
            submissions.notes.setdefault(lesson or "", []).append(f"{handin.file} {problem}.")
        elif is_our_solution(known[lesson], handin):
            submissions.solutions.setdefault(lesson, []).append(handin.file)
        else:
            submissions.copies.setdefault(lesson, []).append(handin)
    return submissions


def _has_answer(assignment: Assignment, handin: Handin) -> bool:
    """Whether a question was answered, or an exercise's cell changed. A private check's may be any cell."""
    cells, names = changed_cells(assignment, handin), list(chain(*assignment.exercises.values()))
    is_tried = any(assignment.private or it.exercise or (names and answer_cell(names, [it.source])) for it in cells)
    return is_tried or any(handin.written.get(name) for name in assignment.questions)


def _numbers(handin: Handin) -> list[int]:
    """The numbers in the file's path. A version, a Canvas file's id and a Blackboard attempt's time all rise."""
    return [int(number) for number in re.findall(r"\d{1,18}", handin.file)]
