"""What a check is made of, and how one is found by its name."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from ..errors import CourseError

CHECKS = Path(__file__).parent / "checks"

Value = TypeVar("Value")
Test = TypeVar("Test", bound=Callable[..., object])


# These two are not Exceptions, so that they pass through an `except Exception` in the code under test.
class Wrong(BaseException):
    """The answer ran, and did something other than what was asked."""


class NotAttempted(BaseException):
    """The answer is still the stub."""


@dataclass(frozen=True)
class Exercise:
    """`test` is given the learner's value for each name in `defines`, and passes by returning."""

    name: str
    defines: tuple[str, ...]
    hints: tuple[str, ...]
    praise: str
    test: Callable[..., object]
    seconds: float
    requests: int


_REGISTRY: dict[str, Exercise] = {}


def exercise(
    name: str,
    *,
    defines: str | Sequence[str],
    hints: Sequence[str],
    praise: str = "",
    seconds: float = 4,
    requests: int = 60,
) -> Callable[[Test], Test]:
    """Register a function, plain or async, as a check. It is stopped after `seconds` of work or so many `requests`."""

    def register(test: Test) -> Test:
        names = (defines,) if isinstance(defines, str) else tuple(defines)
        _REGISTRY[name] = Exercise(name, names, tuple(hints), praise, test, seconds, requests)
        return test

    return register


def expect(condition: object, message: str) -> None:
    """End the check as wrong unless `condition` holds. The message says what was found and what was expected."""
    if not condition:
        raise Wrong(message)


def attempted(value: Value) -> Value:
    """Return `value`, or end the check as not attempted if it is what a stub gives: None or `...`."""
    if value is None or value is ...:
        raise NotAttempted
    return value


def catalogue() -> dict[str, list[str]]:
    """The exercises of each lesson, as in {"02": ["keep_history", ...]}.

    The files are searched, not imported: that is quick, and a broken one harms no other lesson.
    """
    return {
        path.stem.removeprefix("lesson_"): re.findall(
            r"""^@exercise\(\s*["']([^"']+)["']""", path.read_text(encoding="utf-8", errors="replace"), re.MULTILINE
        )
        for path in sorted(CHECKS.glob("lesson_*.py"))
    }


def lesson_of(name: str) -> str | None:
    """The number of the lesson that holds this exercise."""
    return next((number for number, names in catalogue().items() if name in names), None)


def find(name: str) -> Exercise:
    """The exercise of this name. Only its own lesson's checks are imported."""
    if not isinstance(name, str):
        raise CourseError('Give the name of the exercise, in quotes, as in check("first_question").')
    if name not in _REGISTRY and (number := lesson_of(name)):
        import_module(f"{__package__}.checks.lesson_{number}")
    if name not in _REGISTRY:
        known = [*_REGISTRY, *(each for names in catalogue().values() for each in names)]
        close = get_close_matches(name.lower(), known, n=1)
        guess = f' Did you mean "{close[0]}"?' if close else ""
        raise CourseError(f'There is no exercise called "{name}".{guess} progress() lists them all.')
    return _REGISTRY[name]
