"""Progress counts tries, hints and looks at the solution, and says where they go."""

import zipfile

import pytest
from agents import Runner

from course_kit.learning import workspace
from course_kit.learning.restore import restore
from course_kit.learning.submit import submit
from course_lib.courses import current
from course_lib.exercises import commands, progress_file
from course_lib.exercises.progress_file import Effort


async def right(agent, question):
    return (await Runner.run(agent, question)).final_output


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A learner's folder, after two wrong tries, a hint, a look at the solution, and a pass that is run twice."""
    monkeypatch.delenv("COURSE_PROGRESS")
    monkeypatch.setattr(current, "FOLDER", workspace.copy_lessons(current.standard_course(), tmp_path / "mine").folder)
    for answer in (..., len, len, right, right):
        exec("check('first_question')", {"check": commands.check, "ask": answer})
    commands.hint("first_question")
    commands.solution("first_question")
    return current.FOLDER


def test_the_learner_sees_the_counts(folder, capsys):
    assert progress_file.load(folder).efforts == {"first_question": Effort(tries=3, hints=1, looks=1)}
    commands.progress()
    said = capsys.readouterr().out
    (row,) = [line for line in said.splitlines() if line.startswith("00 ")]
    assert row.split()[-3:] == ["3", "1", "1"] and "go with your hand-in" in said


def test_they_go_with_the_hand_in_and_restoring_twice_adds_nothing(folder, tmp_path):
    course = current.standard_course()
    assert "go with your hand-in" in submit(course, folder, "Ada", tmp_path)
    with zipfile.ZipFile(tmp_path / "Ada.zip") as archive:
        handed_in = progress_file.loads(archive.read("course-progress.json"))
    for _ in range(2):
        restore(course, [tmp_path / "Ada.zip"], tmp_path / "new")
    assert handed_in == progress_file.load(folder) == progress_file.load(tmp_path / "new")
