"""The functions that a learner calls: check, hint, solution and progress."""

import os
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from IPython.display import display

from course_wire.errors import CourseError

from ..display.cards import card
from ..display.tables import table
from . import progress_file
from .catalogue import catalogue, lesson_of
from .cells import answer_cell, is_unedited, solution_to
from .core import find_exercise
from .lessons import lesson_paths, title_of
from .runner import Result, run_check

FOLDER = Path.cwd()  # A kernel starts in its notebook's folder; a later change of directory must not move the file.

_TITLES = {"passed": "Passed", "wrong": "Not yet", "crashed": "Crashed", "not_attempted": "Not attempted"}
_hints_given: Counter[str] = Counter()


class NotPassed(CourseError):
    """Raised by a failed check under nbgrader, which takes marks away only for an exception."""


def check(name: str) -> None:
    """Try your answer to an exercise, and say what was found. No model is needed."""
    namespace = sys._getframe(1).f_globals
    result, ran = run_check(name, namespace), namespace.get("_ih", [])
    if result.outcome in ("wrong", "crashed") and is_unedited(
        answer_cell(find_exercise(name).defines, ran), lesson_of(name)
    ):
        result = Result("not_attempted", f"This is still the lesson's own code.\n{result.message}", result.printed)
    title, parts, printed = f"{_TITLES[result.outcome]}: {name}", [result.message], ""
    if result.outcome != "passed":
        printed = result.printed.rstrip()
        parts.append(f'Run `hint("{name}")` for a nudge.' + (" Your code printed:" if printed else ""))
    if result.outcome != "not_attempted":
        parts.insert(1, progress_file.update(FOLDER, {name: "passed" if result.outcome == "passed" else "tried"}).note)
    _show(card(title, "\n".join(filter(None, parts)), result.outcome, code=printed), outcome=result.outcome)
    if result.outcome != "passed" and os.environ.get("NBGRADER_EXECUTION"):
        raise NotPassed(f"{title}. {result.message}")


def hint(name: str) -> None:
    """Show a hint. Each call adds a stronger one."""
    hints = find_exercise(name).hints
    given = _hints_given[name] = min(_hints_given[name] + 1, len(hints))
    lines = [f"{number}. {text}" for number, text in enumerate(hints[:given], start=1)]
    lines.append(
        "Run this again for a stronger hint."
        if given < len(hints)
        else f'There are no more hints. `solution("{name}")` shows an answer.'
    )
    _show(card(f"Hint {given} of {len(hints)}: {name}", "\n\n".join(lines), "info"))


def solution(name: str) -> None:
    """Show one answer to an exercise. Nothing of yours is changed."""
    if code := solution_to(find_exercise(name).name, lesson_of(name)):
        return _show(_Answer(name, code))
    raise CourseError(f'No solution to "{name}" comes with the course. Try hint("{name}").')


def progress() -> None:
    """Show which exercises you have passed, lesson by lesson. The optional challenges are counted apart."""
    saved, challenges = progress_file.load(FOLDER), catalogue(only_challenges=True)
    lessons = {number: [n for n in names if n not in challenges[number]] for number, names in catalogue().items()}
    titles = {path.name[:2]: title_of(path) for path in lesson_paths()}
    left = {number: [n for n in names if saved.states.get(n) != "passed"] for number, names in lessons.items()}
    rows = [
        {
            "Lesson": titles.get(number, number),
            "Passed": f"{len(names) - len(left[number])} of {len(names)}",
            "Still to do": ", ".join(n + " (tried)" * (n in saved.states) for n in left[number]),
            "Challenge": ", ".join(f"{n} ({saved.states.get(n, 'optional')})" for n in challenges[number]),
        }
        for number, names in lessons.items()
    ]
    total, waiting = sum(map(len, lessons.values())), [(number, n) for number in left for n in left[number]]
    onward = f"Next: {waiting[0][1]}, in lesson {waiting[0][0]}." if waiting else "That is the whole course."
    won = [saved.states.get(n) == "passed" for names in challenges.values() for n in names]
    title = f"{total - len(waiting)} of {total} exercises passed"
    if any(won):
        title += f", and {sum(won)} of {len(won)} challenges"
    _show(card(title, f"{onward}\n\n{saved.note}".strip(), "info" if waiting else "success"))
    _show(table(rows))


@dataclass(frozen=True)
class _Answer:
    """A solution, shown as Markdown, which JupyterLab colours as code."""

    name: str
    code: str

    def __repr__(self) -> str:
        return self.code

    def _repr_markdown_(self) -> str:
        return f"**One answer to `{self.name}`.** Yours may differ and still be right.\n\n````python\n{self.code}\n````"


def _show(value: object, **facts: str) -> None:
    """Display a value, with `facts` in the output's metadata, where the build reads them."""
    display(value, metadata={"course": facts} if facts else None)  # type: ignore[no-untyped-call]
