"""Checks of a lesson's files that run none of its cells. Each message names the file and the line."""

import ast
import json
import re
import traceback
from collections.abc import Iterator
from pathlib import Path

from course_lib.courses.course import Course, Lesson
from course_lib.courses.current import using
from course_lib.courses.reading import known_lessons
from course_lib.exercises.catalogue import declared_in, exercises_of, lesson_of
from course_lib.exercises.core import find_exercise, load_hidden_cases
from course_wire.secrets.sources import known_secrets

from ..notebooks.cell_code import compiled, globals_read, globals_written, parse
from ..notebooks.links import LINK
from ..notebooks.tags import TAGS
from .lesson_notes import header_problems
from .pictures import FIGURE
from .sources import Cell, LessonSource, shown


def lint(source: LessonSource, course: Course) -> list[str]:
    """Every problem found. Of a borrowed lesson, only the hidden cases are this course's to answer for."""
    if source.lesson.is_borrowed:
        return [*_hidden_cases(source.lesson)]
    with using(course):
        found = [*_cells(source), *_exercises(source, course)] or [*_exercise_name_clashes(source)]
    return [
        *header_problems(source),
        *found,
        *_links(source, course),
        *_keys(source.lesson),
        *_hidden_cases(source.lesson),
    ]


def calls_chat(source: str) -> bool:
    calls = (node.func for node in ast.walk(parse(source)) if isinstance(node, ast.Call))
    return any(isinstance(function, ast.Name) and function.id == "chat" for function in calls)


def failure_in(path: Path, error: Exception, lesson: Lesson) -> str:
    """An error that was raised while one of the lesson's files ran, with its line there."""
    lines = [each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == str(path)]
    line = lines[-1] if lines else getattr(error, "lineno", 1)
    return f"{shown(path, lesson)}:{line}: this file cannot be run: {type(error).__name__}: {error}"


def _cells(source: LessonSource) -> Iterator[str]:
    first = source.cells[0] if source.cells else None
    if not (first and first.is_prose and re.match(r"# \S", first.solved)):
        where = first.where if first else source.excerpt.place()
        yield f'{where}: a lesson opens with a markdown cell, and that with a heading, as in "# # Title".'
    questions = [cell.question for cell in source.cells if cell.kind == "answer"]
    for cell in source.cells:
        for tag in cell.tags:
            if tag not in TAGS:
                yield f'{cell.where}: "{tag}" is not a tag. The tags are {", ".join(TAGS)}.'
        if cell.kind == "answer" and (questions.count(cell.question) > 1 or cell.question in source.exercises):
            yield f'{cell.where}: another question or exercise is called "{cell.question}". Rename one.'
        for code, what in {} if cell.is_prose else {cell.starter: "starter", cell.solved: "code"}.items():
            try:
                compiled(code)
            except SyntaxError as error:
                where = cell.excerpt.place((error.text or "").strip())
                yield f"{where}: the {what} is not valid Python: {error.msg}."


def _exercises(source: LessonSource, course: Course) -> Iterator[str]:
    lesson, checks = source.lesson, shown(source.lesson.checks, source.lesson)
    declared = declared_in(lesson.checks) if lesson.checks.exists() else ()
    for each in declared_in(lesson.checks, "hidden_case") if lesson.checks.exists() else ():
        yield f"{checks}:{each.line}: learners get this file. Move the hidden case to hidden.py, beside it."
    for each in declared:
        if each.name not in source.exercises:
            advice = f'Add # %% exercise="{each.name}" to lesson.py.'
            yield f'{checks}:{each.line}: the check "{each.name}" has no exercise. {advice}'
    names = [each.name for each in declared]
    for cell, name in ((cell, cell.exercise) for cell in source.cells if cell.exercise):
        taken = other.name if (other := lesson_of(name, course)) and other != lesson else ""
        if source.exercises[name] is not cell or names.count(name) > 1:
            yield f'{cell.where}: two exercises or two checks are called "{name}". Rename one.'
        elif name not in names:
            yield f'{cell.where}: exercise "{name}" has no check. Add @exercise("{name}", ...) to {checks}.'
        elif taken and lesson.is_standard:
            yield f'{cell.where}: lesson {taken} already has an exercise "{name}". Choose another name.'
        elif taken and not source.calls_setup:
            yield f'{cell.where}: {taken} has an exercise "{name}" too. Call setup() first, which tells them apart.'
        else:
            try:
                find_exercise(lesson.key(name))
            except Exception as error:
                yield failure_in(lesson.checks, error, lesson)
                return


def _hidden_cases(lesson: Lesson) -> Iterator[str]:
    if not (path := lesson.hidden_cases).exists():
        for other in path.parent.glob("[Hh]idden*.py*"):
            yield f"{shown(other, lesson)}:1: grading would not read this file. Rename it to exactly {path.name}"
        return
    cases, known, file = declared_in(path, "hidden_case"), exercises_of(lesson), shown(path, lesson)
    for each in declared_in(path):
        yield f'{file}:{each.line}: here, mark each function with @hidden_case("name") and not with @exercise.'
    if not cases:
        yield f'{file}:1: this file has no hidden case. Mark each function with @hidden_case("name").'
    for each in (each for each in cases if each.name not in known):
        yield f'{file}:{each.line}: {lesson.name} has no exercise "{each.name}". It has: {", ".join(known) or "none"}.'
    try:
        load_hidden_cases(path, path.read_bytes())
    except Exception as error:
        yield failure_in(path, error, lesson)


def _keys(lesson: Lesson) -> Iterator[str]:
    """The author's own keys, in a file that will be published."""
    secrets = known_secrets(folder=lesson.folder)
    for path in filter(Path.exists, (lesson.source, lesson.checks)):
        text = (data := path.read_bytes()).decode(json.detect_encoding(data), "replace")
        for secret in secrets:
            for line in (text.count("\n", 0, found.start()) + 1 for found in secret.find_in_text(text)):
                yield f"{shown(path, lesson)}:{line}: this holds the value of {secret.name}, which learners would get."


def _exercise_name_clashes(source: LessonSource) -> Iterator[str]:
    """Lesson cells that use an exercise's names. A lesson must run the same whatever the learner has written."""
    asked_for = {each: name for name in source.exercises for each in find_exercise(source.lesson.key(name)).defines}
    also_defined: dict[str, str] = {}
    for cell in source.cells:
        if cell.exercise:
            also_defined |= dict.fromkeys(_definitions(cell), cell.exercise)
        elif cell.kind == "code":
            code = compiled(cell.solved)
            written = globals_written(code)
            also_defined = {name: owner for name, owner in also_defined.items() if name not in written}
            owners = also_defined | asked_for
            for name in sorted((written | globals_read(code)) & owners.keys()):
                where = cell.excerpt.place(name)
                yield f'{where}: this cell uses {name}, which exercise "{owners[name]}" defines. Rename one.'


def _links(source: LessonSource, course: Course) -> Iterator[str]:
    """A link to a lesson that the course leaves out becomes plain text. One to no lesson at all is a mistake."""
    known = known_lessons(course)
    for cell in (cell for cell in source.cells if cell.is_prose):
        for target in (f"{link['lesson']}.ipynb" for link in LINK.finditer(cell.solved) if link["lesson"] not in known):
            yield f"{cell.excerpt.place(target)}: the link to {target} is broken, since there is no such lesson."
        for file in (figure["file"] for figure in FIGURE.finditer(cell.solved)):
            if not ((path := source.lesson.folder / file).is_file() and path.read_bytes().startswith(b"\x89PNG")):
                yield f"{cell.excerpt.place(file)}: {file} is not a PNG file in the lesson's folder."


def _definitions(cell: Cell) -> Iterator[str]:
    for node in parse(cell.solved).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign):
            yield from (target.id for target in node.targets if isinstance(target, ast.Name))
