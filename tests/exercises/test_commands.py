from collections import Counter

import pytest
from agents import Runner

from course_lib.exercises import commands
from course_lib.exercises.core import find


@pytest.fixture
def shown(monkeypatch, tmp_path):
    texts = []
    monkeypatch.delenv("COURSE_PROGRESS")
    monkeypatch.setattr(commands, "FOLDER", tmp_path)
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


def test_under_nbgrader_only_a_pass_raises_nothing(shown, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    check_with(right)
    for answer in (wrong, ...):
        with pytest.raises(commands.NotPassed):
            check_with(answer)


def test_hints_come_one_at_a_time(shown):
    hints = find("first_question").hints
    for given in [1, 2, 3, 3]:
        commands.hint("first_question")
        assert [text in shown[-1] for text in hints] == [index < given for index in range(3)]
    assert 'solution("first_question")' in shown[-1]


def test_the_solution_shown_passes(shown):
    commands.solution("first_question")
    assert "SOLUTION" not in shown[-1]
    exec(f"{shown[-1]}\ncheck('first_question')", {"check": commands.check, "Runner": Runner})
    assert "Passed" in shown[-1]
