"""What can be graded, and which of those things a notebook is, whatever its file is now called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from course_lib.exercises.catalogue import checks_file, exercises_in
from course_lib.exercises.lessons import lesson_paths, title_of
from course_wire.errors import CourseError

from .handins import Handin

_DEFINITION = re.compile(r"^[ \t]*(?:async +)?(?:def|class) +(\w+)|^(\w+) *(?::[^=\n]+)?=(?!=)", re.MULTILINE)


@dataclass(frozen=True)
class Assignment:
    """A lesson, or a private test. `exercises` maps each to the names it asks for; `private` are files of checks.

    Those of the exercises that are `challenges` are checked and reported, and are no part of the mark.
    """

    name: str
    title: str
    exercises: dict[str, tuple[str, ...]]
    private: tuple[Path, ...] = ()
    challenges: frozenset[str] = frozenset()

    @property
    def counted(self) -> list[str]:
        """The exercises that make the mark."""
        return [name for name in self.exercises if name not in self.challenges]


def assignments(private: Sequence[Path] = ()) -> dict[str, Assignment]:
    """The lessons, by name. A private file named like lesson_02.py adds to that lesson; any other stands alone."""
    found = {
        path.stem: Assignment(path.stem, title_of(path), dict(exercises_in(checks)), challenges=challenges_in(checks))
        for path in lesson_paths()
        if (checks := checks_file(path.name[:2])).exists()
    }
    for path in private:
        exercises = dict(exercises_in(path))
        if not exercises:
            raise CourseError(f'{path} has no check. Mark each with @exercise("name", ...), as docs/grading.md shows.')
        if taken := [name for each in found.values() for name in each.exercises if name in exercises]:
            raise CourseError(f'{path} has an exercise called "{taken[0]}", and that name is taken. Choose another.')
        number = re.match(r"lesson_(\d\d)", path.stem)
        name = lesson_named(number[1], list(found)) if number else path.stem
        old = found.get(name, Assignment(name, name, {}))
        found[name] = replace(
            old,
            exercises=old.exercises | exercises,
            private=(*old.private, path.resolve()),
            challenges=old.challenges | challenges_in(path),
        )
        if not found[name].counted:
            raise CourseError(f"{path} has only challenges, so there would be no mark. Take challenge=True off one.")
    return found


def challenges_in(checks: Path) -> frozenset[str]:
    return frozenset(name for name, _ in exercises_in(checks, only_challenges=True))


def lesson_named(wanted: str, names: Sequence[str]) -> str:
    """The full name of a lesson that was given as "2", "02", "history" or "02_history.ipynb"."""
    stem = wanted.removesuffix(".ipynb").zfill(2)
    for name in names:
        if stem == name or (name[:2].isdigit() and stem in (name[:2], name[3:])):
            return name
    raise CourseError(f'There is no lesson "{wanted}". Choose from: {", ".join(names)}.')


def recognise(handin: Handin, known: dict[str, Assignment]) -> str | None:
    """The assignment that the notebook is most like. Each answer that it defines weighs as much as two labels."""
    code = "\n".join(cell.source for cell in handin.cells)
    defined = {function or variable for function, variable in _DEFINITION.findall(code)}
    checked = set(re.findall(r"""\bcheck\(\s*["'](\w+)""", code))
    file = handin.file.rpartition("/")[2].casefold()

    def likeness(each: Assignment) -> tuple[int, int]:
        answers = sum(bool(names) and defined.issuperset(names) for names in each.exercises.values())
        labels = (handin.title == each.title) + (handin.claims == each.name) + (each.name.casefold() in file)
        return 2 * answers + labels + bool(checked & each.exercises.keys()), answers

    best = max(known.values(), key=likeness)
    return best.name if any(likeness(best)) else None
