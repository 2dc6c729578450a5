"""The library's public surface: documented, and all that the lessons and docs use."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest
from agents import Agent, Runner

from course_kit.authoring.reference import PUBLIC_PATHS, public_names, reference
from course_kit.authoring.sources import read_lesson
from course_kit.notebooks.cell_code import compiled
from course_lib import scripted
from course_lib.courses.current import standard_course

ROOT = Path(__file__).parents[1]
LESSONS = standard_course().lessons
PUBLIC = {path: import_module(path).__all__ for path in PUBLIC_PATHS}
LESSON_PATHS = set(PUBLIC_PATHS) - {"course_lib.exercises"}  # That one is for authors.
EXAMPLES = sorted(set(re.findall(r"(?s)For example:\n\n```python\n(.*?)```", reference())))
IMPORT = re.compile(r"from (course_lib[\w.]*) import (\([^)]*\)|[\w, ]+)|import (course_lib[\w.]*)")


@pytest.mark.parametrize("path", PUBLIC_PATHS)
def test_every_public_name_imports_and_has_a_docstring(path):
    described = public_names(path)
    assert sorted(described) == sorted(PUBLIC[path])
    assert [name for name in described if not described[name].docstring] == []
    modules = [name for name in described if inspect.ismodule(getattr(import_module(path), name))]
    assert modules == [name for name in described if described[name].is_module]  # None is hidden by its file.


@pytest.mark.parametrize(
    "file",
    [*(lesson.source for lesson in LESSONS), *sorted(ROOT.glob("docs/*.md"))],
    ids=lambda file: f"{file.parent.name}/{file.name}",
)
def test_lessons_and_docs_import_only_public_names(file):
    allowed = LESSON_PATHS if file.suffix == ".py" else PUBLIC_PATHS
    for path, names, whole in IMPORT.findall(file.read_text(encoding="utf-8")):
        assert (path or whole) in allowed
        assert set(re.findall(r"(\w+)(?: as \w+)?", names)) <= set(PUBLIC[path or whole])


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_a_lessons_first_cell_offers_the_exercise_helpers(lesson):
    first = next(cell for cell in read_lesson(lesson).cells if cell.kind == "code")
    offered = {node.name for node in ast.walk(ast.parse(first.solved)) if isinstance(node, ast.alias)}
    assert offered >= {"check", "hint", "solution", "progress"}


@pytest.mark.anyio
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[:30])
async def test_the_examples_run(example):
    names = {name: getattr(import_module(path), name) for path in PUBLIC for name in PUBLIC[path]}
    names |= {"Agent": Agent, "Runner": Runner, "agent": Agent(name="Helper")}
    with scripted(then="Hello."):
        running = eval(compiled(example), names)
        if inspect.iscoroutine(running):
            await running


def test_the_reference_shows_how_each_name_is_used():
    page = reference()
    assert len(EXAMPLES) >= 10
    for usage in ("with scripted(*replies, then=None)", "await experiment(arms, cases, *, sample=8", "Score(right,"):
        assert f"```python\n{usage}" in page
