"""What a file of checks declares. The files are parsed and never run, so this needs no SDK."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from course_wire.errors import CourseError

from ..courses.course import Course, Lesson
from ..courses.current import nearest_first
from ..courses.reading import is_points


@dataclass(frozen=True)
class Declared:
    """An `@exercise` or a `@hidden_case`, as its decorator describes it. `defines` are the names that it asks for."""

    name: str
    line: int
    defines: tuple[str, ...] = ()
    challenge: bool = False
    points: float = 1


class _Mistake(Exception):
    """Its arguments are a line's number, and what is wrong there."""


def exercises_of(lesson: Lesson) -> dict[str, Declared]:
    """A lesson's exercises by name, with the points that its course gives them."""
    found = declared_in(lesson.checks) if lesson.checks.exists() else ()
    return {each.name: replace(each, points=lesson.points.get(each.name, each.points)) for each in found}


def catalogue(course: Course) -> dict[Lesson, dict[str, Declared]]:
    """The exercises of each open lesson. A broken file harms no other lesson, and the build reports it."""
    found: dict[Lesson, dict[str, Declared]] = {lesson: {} for lesson in course.open_lessons}
    for lesson in found:
        with suppress(CourseError):
            found[lesson] = exercises_of(lesson)
    return found


def lesson_of(name: str, course: Course) -> Lesson | None:
    """The lesson that holds an exercise, given as its name or as its key. If two have one name, the nearer lesson."""
    for lesson in nearest_first(course):
        with suppress(CourseError):
            if any(name in (each, lesson.key(each)) for each in exercises_of(lesson)):
                return lesson
    return None


def declared_in(path: Path, decorator: str = "exercise") -> tuple[Declared, ...]:
    """Each use of the decorator at the top level of a file. Raises CourseError, with the line of a mistake."""
    try:
        return _scan(path.read_bytes(), decorator)
    except OSError as error:
        raise CourseError(f"The checks in {path} cannot be read: {error.strerror}.") from None
    except _Mistake as error:
        line, mistake = error.args
    except (SyntaxError, ValueError) as error:
        line, mistake = getattr(error, "lineno", None) or 1, f"this is not valid Python in UTF-8: {error.args[0]}"
    raise CourseError(f"{path}:{line}: the checks cannot be read: {mistake}.")


@cache
def _scan(source: bytes, decorator: str) -> tuple[Declared, ...]:
    return tuple(map(_declared, _uses(ast.parse(source, ""), decorator)))


def _uses(module: ast.Module, decorator: str) -> Iterator[ast.Call]:
    for each in (each for node in module.body for each in getattr(node, "decorator_list", ())):
        if ast.unparse(getattr(each, "func", each)).rpartition(".")[2] == decorator:
            if not isinstance(each, ast.Call):
                raise _Mistake(each.lineno, f'name the exercise, as in @{decorator}("name")')
            yield each


def _declared(call: ast.Call) -> Declared:
    given = {each.arg: each.value for each in call.keywords} | ({"name": call.args[0]} if call.args else {})

    def literal(keyword: str, default: object) -> Any:
        try:
            return ast.literal_eval(given[keyword]) if keyword in given else default
        except ValueError:
            raise _Mistake(given[keyword].lineno, f"write out the exercise's {keyword} there, as a literal") from None

    if not isinstance(name := literal("name", None), str):
        raise _Mistake(call.lineno, "write the exercise's name there, in quotes")
    if not is_points(points := literal("points", 1)):
        raise _Mistake(given["points"].lineno, "points must be a number, 0 or more")
    defines: Any = ()
    with suppress(_Mistake):  # The check still works. A hand-in is only harder to recognise.
        defines = literal("defines", ())
    names = (defines,) if isinstance(defines, str) else tuple(defines)
    return Declared(name, call.lineno, names, bool(literal("challenge", False)), points)
