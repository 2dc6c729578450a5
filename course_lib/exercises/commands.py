"""The functions that a learner calls: check, hint, solution and progress."""

import os
import sys
from collections import Counter
from dataclasses import dataclass
from datetime import date

from IPython.display import display

from course_wire.errors import CourseError
from course_wire.installation import command
from course_wire.platform import PLATFORM

from ..courses import current
from ..display.cards import card
from ..display.tables import table
from . import progress_file
from .catalogue import catalogue
from .cells import answer_cell, exercise_cells, is_unedited
from .core import Exercise, find_exercise
from .runner import Result, run_exercise

_TITLES = {"passed": "Passed", "wrong": "Not yet", "crashed": "Crashed", "not_attempted": "Not attempted"}
_hints_given: Counter[str] = Counter()


class NotPassed(CourseError):
    """Raised by a failed check under nbgrader, which takes marks away only for an exception."""


def check(name: str) -> None:
    """Try your answer to an exercise, and say what was found. No model is needed."""
    namespace, exercise = sys._getframe(1).f_globals, find_exercise(name)
    result, answer = run_exercise(exercise, namespace), answer_cell(exercise.defines, namespace.get("_ih", []))
    if result.outcome in ("wrong", "crashed") and exercise.lesson and is_unedited(answer, exercise.lesson):
        result = Result("not_attempted", f"This is still the lesson's own code.\n{result.message}", result.printed)
    title, parts, printed = f"{_TITLES[result.outcome]}: {name}", [result.message], ""
    if result.outcome != "passed":
        printed = result.printed.rstrip()
        parts.append(f'Run `hint("{name}")` for a nudge.' + (" Your code printed:" if printed else ""))
    if result.outcome != "not_attempted":
        passed = result.outcome == "passed"
        parts.insert(1, progress_file.update(current.FOLDER, lambda it: it.after_check(exercise.key, passed)).note)
    _show(card(title, "\n".join(filter(None, parts)), result.outcome, code=printed), outcome=result.outcome)
    if result.outcome != "passed" and os.environ.get("NBGRADER_EXECUTION"):
        raise NotPassed(f"{title}. {result.message}")


def hint(name: str) -> None:
    """Show a hint. Each call adds a stronger one."""
    exercise = find_exercise(name)
    hints = exercise.hints
    given = _hints_given[exercise.key] = min(_hints_given[exercise.key] + 1, len(hints))
    lines = [f"{number}. {text}" for number, text in enumerate(hints[:given], start=1)]
    if given < len(hints):
        lines.append("Run this again for a stronger hint.")
    else:
        lines.append("There are no more hints." + f' `solution("{name}")` shows an answer.' * bool(_solution(exercise)))
    lines.append(progress_file.update(current.FOLDER, lambda it: it.after(exercise.key, "hints")).note)
    _show(card(f"Hint {given} of {len(hints)}: {name}", "\n\n".join(filter(None, lines)), "info"))


def solution(name: str) -> None:
    """Show one answer to an exercise, once the course has given it out. Nothing of yours is changed."""
    exercise = find_exercise(name)
    if code := _solution(exercise):
        progress_file.update(current.FOLDER, lambda it: it.after(exercise.key, "looks"))
        return _show(_Answer(name, code))
    said = "The course has not given it out."
    if exercise.lesson and date.min < (day := exercise.lesson.solutions) < date.max:
        update = PLATFORM.messages.get("reload") or f"run `{command('update')}`."
        said = f"It comes out on {day}. From that day, {update}"
    _show(card(f"No solution yet: {name}", f'{said}\nRun `hint("{name}")` for a nudge.', "neutral"))


def progress() -> None:
    """Show which exercises you have passed, lesson by lesson, and what they took. Challenges are counted apart."""
    saved, course = progress_file.load(current.FOLDER), current.current_course()
    rows, total, waiting, won = [], 0, list[str](), list[bool]()
    for lesson, exercises in catalogue(course).items():
        states = {name: saved.states.get(lesson.key(name)) for name in exercises}
        challenges = [name for name in exercises if exercises[name].challenge]
        names = [name for name in exercises if name not in challenges]
        left = [name for name in names if states[name] != "passed"]
        effort = progress_file.total_effort(saved.effort(lesson.key(name)) for name in exercises)
        row = {"Lesson": lesson.title, "Passed": f"{len(names) - len(left)} of {len(names)}"}
        row["Still to do"] = ", ".join(name + " (tried)" * bool(states[name]) for name in left)
        row["Challenge"] = ", ".join(f"{name} ({states[name] or 'optional'})" for name in challenges)
        rows.append(row | {"Tries": effort.tries, "Hints": effort.hints, "Solutions seen": effort.looks})
        total += len(names)
        waiting += [f"Next: {name}, in {lesson.title}." for name in left]
        won += [states[name] == "passed" for name in challenges]
    title = f"{total - len(waiting)} of {total} exercises passed"
    if any(won):
        title += f", and {sum(won)} of {len(won)} challenges"
    onward = waiting[0] if waiting else "That is every exercise so far."
    body = "\n\n".join(filter(None, [onward, progress_file.SHARED, saved.note]))
    _show(card(title, body, "info" if waiting else "success"))
    _show(table(rows))


def _solution(exercise: Exercise) -> str:
    """The exercise's cell in the solved edition, or "" while that is withheld."""
    if not (exercise.lesson and current.current_course().shows_solutions(exercise.lesson)):
        return ""
    return "".join(exercise_cells(exercise.lesson.solved_notebook).get(exercise.name, {}).get("source", ""))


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
