import shutil
from collections import Counter
from pathlib import Path

import pytest
from agents import Runner

from course_lib.courses import current
from course_lib.exercises import commands, progress_file
from course_lib.exercises.catalogue import catalogue
from course_lib.exercises.core import find_exercise
from course_lib.exercises.progress_file import Progress


@pytest.fixture
def shown(monkeypatch, tmp_path):
    texts = []
    monkeypatch.delenv("COURSE_PROGRESS")
    monkeypatch.setattr(current, "FOLDER", tmp_path)
    monkeypatch.setattr(commands, "_hints_given", Counter())
    monkeypatch.setattr(commands, "display", lambda value, metadata: texts.append(repr(value)))
    return texts


async def right(agent, question):
    return (await Runner.run(agent, question)).final_output


async def wrong(agent, question):
    print("looking")
    return "Tokyo"


def check_with(answer):
    exec("check('first_question')", {"check": commands.check, "ask": answer})


def test_checks_move_progress_on(shown):
    check_with(wrong)
    assert all(part in shown[-1] for part in ("Not yet", "looking", 'hint("first_question")'))
    commands.progress()
    assert shown[-2].count("0 of") == 1 and "first_question (tried)" in shown[-1]
    check_with(right)
    assert "Passed" in shown[-1]
    commands.progress()
    assert "1 of" in shown[-2] and "first_question" not in shown[-1] and "Start here" in shown[-1]


def test_the_course_is_finished_without_its_challenges_and_they_add_nothing_to_the_count(shown, tmp_path):
    exercises = [each for lesson in catalogue(current.standard_course()).values() for each in lesson.values()]
    ordinary = [each.name for each in exercises if not each.challenge]
    progress_file.update(tmp_path, lambda _: Progress(dict.fromkeys(ordinary, "passed") | {"try_again": "tried"}))
    commands.progress()
    title = f"{len(ordinary)} of {len(ordinary)} exercises passed"
    assert title in shown[-2] and "That is every exercise so far." in shown[-2] and "challenges" not in shown[-2]
    assert "mind_the_gap (optional)" in shown[-1] and "try_again (tried)" in shown[-1]
    progress_file.update(tmp_path, lambda it: it.after_check("mind_the_gap", True))
    commands.progress()
    assert f"{title}, and 1 of {len(exercises) - len(ordinary)} challenges" in shown[-2]
    assert "mind_the_gap (passed)" in shown[-1]


def test_a_released_progress_file_keeps_its_totals(shown, tmp_path):
    shutil.copy(Path(__file__).parents[1] / "release" / "0.1.0" / "my-course" / progress_file.NAME, tmp_path)
    commands.progress()
    for lesson, passed in [("00 · ", "1 of 1"), ("02 · ", "0 of 3"), ("08 · ", "3 of 3")]:
        assert any(lesson in row and passed in row for row in shown[-1].splitlines())


def test_under_nbgrader_only_a_pass_raises_nothing(shown, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    check_with(right)
    for answer in (wrong, ...):
        with pytest.raises(commands.NotPassed):
            check_with(answer)


def test_hints_come_one_at_a_time(shown):
    hints = find_exercise("first_question").hints
    for given in [1, 2, 3, 3]:
        commands.hint("first_question")
        assert [text in shown[-1] for text in hints] == [index < given for index in range(3)]
    assert 'solution("first_question")' in shown[-1]


def test_the_solution_shown_passes(shown):
    commands.solution("first_question")
    assert "SOLUTION" not in shown[-1]
    exec(f"{shown[-1]}\ncheck('first_question')", {"check": commands.check, "Runner": Runner})
    assert "Passed" in shown[-1]
