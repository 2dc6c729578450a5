"""Each lesson from 02 on has one challenge, and its heading and its check agree that it is one."""

import re

import pytest

from course_kit.authoring.sources import read_lesson
from course_lib.exercises.catalogue import exercises_in
from course_lib.exercises.lessons import lesson_paths


@pytest.mark.parametrize("path", lesson_paths(), ids=lambda path: path.stem)
def test_a_lesson_from_02_on_has_exactly_one(path):
    lesson, heading, headed = read_lesson(path), "", []
    for cell in lesson.cells:
        if cell.kind == "markdown":
            heading = [heading, *re.findall(r"(?m)^##+ .+", cell.solved)][-1]
        elif cell.exercise and heading.startswith("### Challenge (optional): "):
            headed.append(cell.exercise)
    assert len(lesson.challenges) == (0 if lesson.number < "02" else 1)
    assert headed == lesson.challenges


def test_the_catalogue_reads_the_mark_without_running_the_file(tmp_path):
    marks = {"plain": "", "easy": ", challenge=False", "hard": ", challenge=True"}
    checks = [f"@exercise({name!r}, defines='x'{mark})\ndef check(x): ...\n" for name, mark in marks.items()]
    (path := tmp_path / "exam.py").write_text("".join(["1 / 0\n", *checks]), encoding="utf-8")
    assert [name for name, _ in exercises_in(path)] == ["plain", "easy", "hard"]
    assert exercises_in(path, only_challenges=True) == (("hard", ("x",)),)
