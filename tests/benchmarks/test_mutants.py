"""A weak check leaves a survivor, and a tight one leaves none."""

import pytest

from course_lib.courses.course import Lesson
from course_lib.exercises import core, exercise, expect

CELL = '''\
def is_adult(age):
    """Whether someone may vote."""
    age = abs(age)
    # BEGIN SOLUTION
    return age >= ADULT
    # STARTER
    # return True
    # END SOLUTION
'''


@pytest.fixture
def survivors_of(benchmark_module, tmp_path, monkeypatch):
    """Mutates a lesson of one exercise, whose check tries the given ages."""
    monkeypatch.setattr(core, "_REGISTRY", {})
    lesson = Lesson("ages", tmp_path, tmp_path)
    lesson.source.write_text(f'# %%\nADULT = 18\n\n# %% exercise="is_adult"\n{CELL}', encoding="utf-8")

    def survivors_of(ages):
        @exercise("is_adult", defines="is_adult", hints=[])
        def check(is_adult):
            expect({age: is_adult(age) for age in ages} == ages, "Wrong.")

        return list(benchmark_module("mutants").survivors(lesson))

    return survivors_of


def test_a_check_that_skips_the_edge_leaves_a_survivor(survivors_of):
    assert survivors_of({5: False, 40: True}) == [
        ("is_adult", 3, ["    - return age >= ADULT\n    + return age > ADULT"])
    ]


def test_a_tight_check_leaves_none(survivors_of):
    assert survivors_of({17: False, 18: True}) == [("is_adult", 3, [])]


def test_a_check_that_nothing_passes_is_not_taken_for_a_tight_one(survivors_of):
    with pytest.raises(SystemExit, match="does not pass its own check"):
        survivors_of({18: False})


@pytest.mark.parametrize(
    "line, mutant",
    [
        ("x = a.lower()", "x = a"),
        ("x = f(a, b, key=c)", "x = f(a, b)"),
        ("x = a[-2:]", "x = a[-3:]"),
        ("x = not a", "x = a"),
        ("x = a and b", "x = a or b"),
        ("x = min(a, b)", "x = max(a, b)"),
        ("try:\n    f()\nexcept KeyError:\n    g()", "try:\n    f()\nexcept Exception:\n    g()"),
    ],
)
def test_the_kinds_of_slip(benchmark_module, line, mutant):
    assert mutant in benchmark_module("mutants").mutants(f"# BEGIN SOLUTION\n{line}\n# END SOLUTION")


def test_a_sentence_is_left_alone(benchmark_module):
    assert benchmark_module("mutants").mutants("# BEGIN SOLUTION\nx = 'Be brief.'\n# END SOLUTION") == ["pass"]
