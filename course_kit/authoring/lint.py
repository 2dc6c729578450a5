"""Static checks of a lesson's source. Each message names the file and the cell."""

import ast
import re
from collections.abc import Collection, Iterator

from course_lib.exercises.catalogue import exercises_of, lesson_of
from course_lib.exercises.core import find_exercise

from ..browser.recorded_cells import NEEDS
from ..notebooks.cell_code import compiled, globals_read, globals_written, parse
from .sources import Cell, Lesson

TAGS = ("claim", "raises-exception", *NEEDS)


def lint(lesson: Lesson, all_lessons: Collection[str] | None = None) -> list[str]:
    """Every problem found. Links are followed only when the names of `all_lessons` are given."""
    found = [*_cells(lesson), *_exercises(lesson)]
    found = found or [*_exercise_name_clashes(lesson)]
    return found + ([] if all_lessons is None else [*_links(lesson, all_lessons)])


def calls_chat(source: str) -> bool:
    calls = (node.func for node in ast.walk(parse(source)) if isinstance(node, ast.Call))
    return any(isinstance(function, ast.Name) and function.id == "chat" for function in calls)


def _cells(lesson: Lesson) -> Iterator[str]:
    if not lesson.cells or not lesson.cells[0].solved.startswith(f"# {lesson.number} "):
        yield f'{lesson.name}.py, cell 1: a lesson opens with a markdown heading, "# {lesson.number} · Title".'
    for cell in lesson.cells:
        for tag in cell.tags:
            if tag not in TAGS:
                yield f'{cell.where}: "{tag}" is not a tag. The tags are {", ".join(TAGS)}.'
        if cell.kind != "markdown":
            for source, what in {cell.starter: "starter", cell.solved: "code"}.items():
                try:
                    compiled(source)
                except SyntaxError as error:
                    yield f"{cell.where}: line {error.lineno} of the {what} is not valid Python: {error.msg}."


def _exercises(lesson: Lesson) -> Iterator[str]:
    checks = f"solutions/checks/lesson_{lesson.number}.py"
    names = [name for name, _ in exercises_of(lesson.number)]
    for name in names:
        if name not in lesson.exercises:
            yield f'{checks}: the check "{name}" has no exercise. Add # %% exercise="{name}" to {lesson.name}.py.'
    for cell in lesson.cells:
        if (name := cell.exercise or "") == "":
            continue
        if lesson.exercises[name] is not cell or names.count(name) > 1:
            yield f'{cell.where}: two exercises or two checks are called "{name}". Rename one.'
        elif lesson_of(name) not in (None, lesson.number):
            yield f'{cell.where}: lesson {lesson_of(name)} already has an exercise "{name}". Choose another name.'
        elif name not in names:
            yield f'{cell.where}: exercise "{name}" has no check. Add @exercise("{name}", ...) to {checks}.'
        else:
            try:
                find_exercise(name)
            except Exception as error:
                yield f"{cell.where}: {checks} cannot be imported: {type(error).__name__}: {error}"
                return


def _exercise_name_clashes(lesson: Lesson) -> Iterator[str]:
    """Lesson cells that use an exercise's names. A lesson must run the same whatever the learner has written."""
    asked_for = {wanted: name for name in lesson.exercises for wanted in find_exercise(name).defines}
    also_defined: dict[str, str] = {}
    for cell in lesson.cells:
        if cell.exercise:
            also_defined |= dict.fromkeys(_definitions(cell), cell.exercise)
        elif cell.kind == "code":
            code = compiled(cell.solved)
            written = globals_written(code)
            also_defined = {name: owner for name, owner in also_defined.items() if name not in written}
            owners = also_defined | asked_for
            for name in sorted((written | globals_read(code)) & owners.keys()):
                yield f'{cell.where}: this cell uses {name}, which exercise "{owners[name]}" defines. Rename one.'


def _links(lesson: Lesson, all_lessons: Collection[str]) -> Iterator[str]:
    for cell in lesson.cells:
        for target in re.findall(r"\]\(([\w-]+)\.ipynb[)#]", cell.solved) if cell.kind == "markdown" else []:
            if target not in all_lessons:
                yield f"{cell.where}: the link to {target}.ipynb is broken, since there is no {target}.py."


def _definitions(cell: Cell) -> Iterator[str]:
    for node in parse(cell.solved).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign):
            yield from (target.id for target in node.targets if isinstance(target, ast.Name))
