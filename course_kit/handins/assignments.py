"""What can be graded, and which of those things a notebook is, whatever its file is now called."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from course_lib.courses.course import Course, Lesson, lesson_named
from course_lib.exercises.catalogue import Declared, declared_in, exercises_of
from course_wire.errors import CourseError

from ..notebooks.questions import question_points
from .handins import CodeCell, Handin

_DEFINITION = re.compile(r"^[ \t]*(?:async +)?(?:def|class) +(\w+)|^(\w+) *(?::[^=\n]+)?=(?!=)", re.MULTILINE)


@dataclass(frozen=True)
class Assignment:
    """A `lesson` of the `course`, or a private test. `private` are the instructor's own files of checks.

    `exercises` maps each to the names that it asks for. Those that are `challenges` are checked and reported, and are
    no part of the mark. `questions` are marked by hand.
    """

    name: str
    title: str
    course: Course
    lesson: Lesson | None = None
    exercises: dict[str, tuple[str, ...]] = field(default_factory=dict)
    points: dict[str, float] = field(default_factory=dict)
    challenges: frozenset[str] = frozenset()
    questions: dict[str, float] = field(default_factory=dict)  # The points of each written question.
    private: tuple[Path, ...] = ()

    @property
    def counted(self) -> list[str]:
        """The exercises that make the mark."""
        return [name for name in self.exercises if name not in self.challenges]

    @property
    def out_of(self) -> float:
        return sum(self.points[name] for name in self.counted) + sum(self.questions.values())

    @property
    def hidden_cases(self) -> Path | None:
        return self.lesson.hidden_cases if self.lesson and self.lesson.hidden_cases.exists() else None

    def with_exercises(self, added: Collection[Declared]) -> "Assignment":
        return replace(
            self,
            exercises=self.exercises | {each.name: each.defines for each in added},
            points=self.points | {each.name: each.points for each in added},
            challenges=self.challenges | {each.name for each in added if each.challenge},
        )


def assignments(course: Course, private: Sequence[Path] = ()) -> dict[str, Assignment]:
    """The lessons, by name. A private file named like lesson_02.py adds to that lesson; any other stands alone."""
    found = {}
    for lesson in course.lessons:
        bare = Assignment(lesson.name, lesson.title, course, lesson, questions=question_points(lesson))
        found[lesson.name] = bare.with_exercises(exercises_of(lesson).values())
    for path in private:
        if not (exercises := declared_in(path)):
            raise CourseError(f'{path} has no check. Mark each with @exercise("name", ...), as docs/grading.md shows.')
        if taken := [it.name for each in found.values() for it in exercises if it.name in each.exercises]:
            raise CourseError(f'{path} has an exercise called "{taken[0]}", and that name is taken. Choose another.')
        number = re.match(r"lesson_(\d\d)", path.stem)
        name = whole if (whole := path.stem.removeprefix("lesson_")) in found else path.stem
        name = lesson_named(number[1], list(found)) if number and name not in found else name
        old = found.get(name, Assignment(name, name, course))
        found[name] = replace(old.with_exercises(exercises), private=(*old.private, path.resolve()))
        if not found[name].counted:
            raise CourseError(f"{path} has only challenges, so there would be no mark. Take challenge=True off one.")
    return found


def recognise(handin: Handin, known: dict[str, Assignment]) -> str | None:
    """The assignment that the notebook is most like. Each answer that it defines weighs as much as two labels."""
    file = handin.file.rpartition("/")[2].casefold()
    # What one lesson gives ready-made may be what another asks for, so its own cells speak for that lesson alone.
    added = [cell for cell in handin.cells if handin.claims not in known or f":{cell.fingerprint}" not in handin.stamp]
    in_all, in_added = _names_in(handin.cells), _names_in(added)

    def likeness(each: Assignment) -> tuple[int, int]:
        defined, checked = in_all if each.name == handin.claims else in_added
        answers = sum(bool(names) and defined.issuperset(names) for names in each.exercises.values())
        labels = (handin.title == each.title) + (handin.claims == each.name) + (each.name.casefold() in file)
        return 2 * answers + labels + bool(checked & each.exercises.keys()), answers

    best = max(known.values(), key=likeness, default=None)
    return best.name if best and any(likeness(best)) else None


def _names_in(cells: Sequence[CodeCell]) -> tuple[set[str], set[str]]:
    """The names that these cells define, and the exercises that they check."""
    code = "\n".join(cell.source for cell in cells)
    defined = {function or variable for function, variable in _DEFINITION.findall(code)}
    return defined, set(re.findall(r"""\bcheck\(\s*["'](\w+)""", code))
