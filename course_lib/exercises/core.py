"""The parts that a check is written with, and the registry of exercises."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.util import module_from_spec, spec_from_file_location
from typing import TypeVar

from course_wire.errors import CourseError

from .catalogue import catalogue, checks_file, lesson_of

Value = TypeVar("Value")
Test = TypeVar("Test", bound=Callable[..., object])


# These two are not Exceptions, so that they pass through an `except Exception` in the code under test.
class Wrong(BaseException):
    """Raise it to end a check: the answer ran, and did something other than what was asked."""


class NotAttempted(BaseException):
    """Raise it to end a check: the answer is still the stub."""


@dataclass(frozen=True)
class Exercise:
    """A registered check. `test` is given the learner's value for each name in `defines`, and passes by returning."""

    name: str
    defines: tuple[str, ...]
    hints: tuple[str, ...]
    praise: str
    test: Callable[..., object]
    seconds: float
    requests: int
    challenge: bool


_REGISTRY: dict[str, Exercise] = {}


def exercise(
    name: str,
    *,
    defines: str | Sequence[str],
    hints: Sequence[str],
    praise: str = "",
    seconds: float = 4,
    requests: int = 60,
    challenge: bool = False,
) -> Callable[[Test], Test]:
    """Register a function, plain or async, as a check. It is stopped after `seconds` of work or so many `requests`.

    A `challenge` is optional: `progress()` and grading count it apart from the other exercises.
    """

    def register(test: Test) -> Test:
        names = (defines,) if isinstance(defines, str) else tuple(defines)
        _REGISTRY[name] = Exercise(name, names, tuple(hints), praise, test, seconds, requests, challenge)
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


def find_exercise(name: str) -> Exercise:
    """The exercise of this name. Only its own lesson's checks are imported."""
    if not isinstance(name, str):
        raise CourseError('Give the name of the exercise, in quotes, as in check("first_question").')
    if name not in _REGISTRY and (number := lesson_of(name)):
        _import_checks(number)
    if name not in _REGISTRY:
        known = [*_REGISTRY, *(each for names in catalogue().values() for each in names)]
        close = get_close_matches(name.lower(), known, n=1)
        guess = f' Did you mean "{close[0]}"?' if close else ""
        raise CourseError(f'There is no exercise called "{name}".{guess} progress() lists them all.')
    return _REGISTRY[name]


def _import_checks(number: str) -> None:
    spec = spec_from_file_location(f"{__package__}.checks.lesson_{number}", checks_file(number))
    assert spec and spec.loader
    sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
