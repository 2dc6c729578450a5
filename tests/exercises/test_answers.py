"""Every exercise, against its solution, its stub, and the right and wrong answers in answers/lesson_NN.py."""

import ast
import asyncio
import inspect
import runpy
from functools import cache
from pathlib import Path

import pytest

from course_kit.building.sources import read_lesson
from course_kit.cell_code import globals_read, parse
from course_lib.exercises.catalogue import catalogue, lesson_of, lesson_paths
from course_lib.exercises.core import find
from course_lib.exercises.runner import run_check
from course_lib.model.connect import connect

each_exercise = pytest.mark.parametrize(
    "name",
    [pytest.param(name, id=f"lesson_{number}-{name}") for number, names in catalogue().items() for name in names],
)


@cache
def lesson_with(name):
    (path,) = [path for path in lesson_paths() if path.name.startswith(lesson_of(name))]
    return read_lesson(path)


def answers_to(name):
    path = Path(__file__).parent / "answers" / f"lesson_{lesson_of(name)}.py"
    assert path.exists(), f"Write {path}: see docs/authoring.md."
    return {"right": [], "wrong": []} | runpy.run_path(str(path))["ANSWERS"].get(name, {})


def names_in(node):
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


@cache
def read_by(node):
    """The global names that a statement reads, in its functions too."""
    return globals_read(compile(ast.Module([node], []), "<lesson>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT))


def changed_by(node):
    """The global names that a statement binds, or whose objects it changes as in `team.handoffs.append(...)`."""
    match node:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.alias(name=name, asname=asname):
            return {asname or name.partition(".")[0]}
        case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            return names_in(node)
        case ast.Expr(ast.Call(ast.Attribute(owner, "append" | "extend" | "update" | "add"))):
            return names_in(owner)
        case ast.comprehension():
            return set()
    return set().union(*map(changed_by, ast.iter_child_nodes(node)))


def result_of(name, *sources):
    """Check `sources`, after the statements of the lesson that they depend on. The rest is left out, for speed."""
    lesson = lesson_with(name)
    before = lesson.cells[: lesson.cells.index(lesson.exercises[name])]
    earlier = [node for cell in before if cell.kind in ("code", "exercise") for node in parse(cell.solved).body]
    own = [node for source in sources for node in parse(source).body]
    needed = set(own)
    while True:
        wanted = set().union(*map(read_by, needed))
        if not (more := {node for node in earlier if changed_by(node) & wanted} - needed):
            break
        needed |= more
    namespace = {"__name__": "__main__"}
    module = ast.Module([node for node in earlier if node in needed] + own, [])
    running = eval(compile(module, "<lesson>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), namespace)
    if inspect.iscoroutine(running):
        connect()
        asyncio.run(running)
    return run_check(name, namespace)


def result_of_answer(name, source):
    return result_of(name, lesson_with(name).exercises[name].starter, source)


@each_exercise
def test_the_solution_passes(name):
    result = result_of(name, lesson_with(name).exercises[name].solved)
    assert result.outcome == "passed", result.message


@each_exercise
def test_the_stub_does_not(name):
    result = result_of(name, lesson_with(name).exercises[name].starter)
    assert result.outcome != "passed"


@each_exercise
def test_a_differently_written_answer_passes(name):
    right = answers_to(name)["right"]
    solution = ast.dump(parse(lesson_with(name).exercises[name].solved))
    assert any(ast.dump(parse(source)) != solution for source in right), "Give a right answer unlike the solution."
    for source in right:
        result = result_of_answer(name, source)
        assert result.outcome == "passed", f"{source}\n\n{result.message}"


@each_exercise
def test_wrong_answers_get_their_own_messages(name):
    messages = set()
    for source, part in answers_to(name)["wrong"]:
        result = result_of_answer(name, source)
        assert result.outcome != "passed", source
        assert part and part in result.message, f"{source}\n\n{result.message}"
        messages.add(result.message)
    assert len(messages) >= 2, "Give two wrong answers that get different messages."


@each_exercise
def test_there_are_hints_and_praise(name):
    exercise = find(name)
    assert len(set(exercise.hints)) >= 2 and all(exercise.hints)
    assert exercise.praise
