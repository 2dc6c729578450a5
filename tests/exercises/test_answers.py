"""Every exercise, against its solution, its stub, and the right and wrong answers in its lesson's answers.py."""

import ast
import runpy
from functools import cache

import pytest

from course_kit.authoring.answers import namespace_after
from course_kit.authoring.sources import read_lesson
from course_kit.notebooks.cell_code import parse
from course_lib.courses.current import standard_course
from course_lib.exercises.catalogue import exercises_of, lesson_of
from course_lib.exercises.core import find_exercise
from course_lib.exercises.runner import run_check

COURSE = standard_course()
each_exercise = pytest.mark.parametrize(
    "name",
    [pytest.param(name, id=f"{lesson.name}-{name}") for lesson in COURSE.lessons for name in exercises_of(lesson)],
)


@cache
def lesson_with(name):
    return read_lesson(lesson_of(name, COURSE))


def answers_to(name):
    path = lesson_of(name, COURSE).answers
    assert path.exists(), f"Write {path}: see docs/authoring.md."
    return {"right": [], "wrong": []} | runpy.run_path(str(path))["ANSWERS"].get(name, {})


def result_of(name, *sources):
    return run_check(name, namespace_after(lesson_with(name), name, *sources))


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
    exercise = find_exercise(name)
    assert len(set(exercise.hints)) >= 2 and all(exercise.hints)
    assert exercise.praise
