"""Each lesson from 02 on has one challenge, and its heading and its check agree that it is one."""

import re

import pytest

from course_kit.authoring.sources import read_lesson
from course_lib.courses.current import standard_course
from course_lib.exercises.catalogue import declared_in


@pytest.mark.parametrize("lesson", standard_course().lessons, ids=lambda lesson: lesson.name)
def test_a_lesson_from_02_on_has_exactly_one(lesson):
    source, heading, headed = read_lesson(lesson), "", []
    for cell in source.cells:
        if cell.kind == "markdown":
            heading = [heading, *re.findall(r"(?m)^##+ .+", cell.solved)][-1]
        elif cell.exercise and heading.startswith("### Challenge (optional): "):
            headed.append(cell.exercise)
    assert len(source.challenges) == (0 if lesson.name < "02" else 1)
    assert headed == source.challenges


def test_the_catalogue_reads_the_mark_without_running_the_file(tmp_path):
    marks = {"plain": "", "easy": ", challenge=False", "hard": ", challenge=True"}
    checks = [f"@exercise({name!r}, defines='x'{mark})\ndef check(x): ...\n" for name, mark in marks.items()]
    (path := tmp_path / "exam.py").write_text("".join(["1 / 0\n", *checks]), encoding="utf-8")
    declared = [(each.name, each.defines, each.challenge) for each in declared_in(path)]
    assert declared == [("plain", ("x",), False), ("easy", ("x",), False), ("hard", ("x",), True)]
