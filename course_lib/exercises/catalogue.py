"""The exercises in each lesson's file of checks. The files are parsed and never run, so this needs no SDK."""

import ast
from contextlib import suppress
from functools import cache
from pathlib import Path

from course_wire.errors import CourseError

from ..paths import solutions_dir

CHECKS = solutions_dir() / "checks"


def checks_file(number: str) -> Path:
    return CHECKS / f"lesson_{number}.py"


def catalogue(only_challenges: bool = False) -> dict[str, list[str]]:
    """The exercises of each lesson, as in {"02": ["keep_history", ...]}. A broken file harms no other lesson."""
    found: dict[str, list[str]] = {}
    for path in sorted(CHECKS.glob("lesson_*.py")):
        names = found[path.stem.removeprefix("lesson_")] = []
        with suppress(CourseError):  # The build reports it.
            names += [name for name, _ in exercises_in(path, only_challenges)]
    return found


def lesson_of(name: str) -> str | None:
    """The number of the lesson that holds this exercise."""
    return next((number for number, names in catalogue().items() if name in names), None)


def exercises_of(number: str) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """The `exercises_in` a lesson's file of checks, if it has one."""
    return exercises_in(checks_file(number)) if checks_file(number).exists() else ()


def exercises_in(path: Path, only_challenges: bool = False) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Each `@exercise` in a file of checks: its name, and the names that it asks the learner to define."""
    try:
        return _scan(path.read_bytes(), only_challenges)
    except (OSError, SyntaxError, ValueError) as error:
        raise CourseError(f"The checks in {path} cannot be read: {error}. Correct that, and try again.") from None


@cache
def _scan(source: bytes, only_challenges: bool) -> tuple[tuple[str, tuple[str, ...]], ...]:
    found: list[tuple[str, tuple[str, ...]]] = []
    for call in (each for node in ast.parse(source, "").body for each in getattr(node, "decorator_list", ())):
        if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] == "exercise":
            given = {each.arg: each.value for each in call.keywords}
            name, defines = call.args[0] if call.args else given.get("name"), ()
            if not (isinstance(name, ast.Constant) and isinstance(name.value, str)):
                raise ValueError(f"on line {call.lineno}, write the exercise's name there, in quotes")
            with suppress(KeyError, ValueError):
                defines = ast.literal_eval(given["defines"])
            if not only_challenges or ast.literal_eval(given.get("challenge", "False")):
                found.append((name.value, (defines,) if isinstance(defines, str) else tuple(defines)))
    return tuple(found)
