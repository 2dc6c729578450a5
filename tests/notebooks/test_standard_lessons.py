"""What our own lessons all have, though the build does not ask it of a lesson."""

import re

import pytest

from course_kit.authoring.lesson_notes import NOTES
from course_kit.authoring.sources import read_lesson
from course_lib.courses.course import number_of
from course_lib.courses.current import standard_course
from course_lib.courses.reading import standard_lessons

LESSONS = standard_course().lessons


def test_every_folder_of_lessons_is_in_the_course():
    assert [lesson.name for lesson in LESSONS] == list(standard_lessons())


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_a_lesson_has_a_numbered_title_its_aims_and_every_note_for_the_teacher(lesson):
    source = read_lesson(lesson)
    opening = source.cells[0].solved
    assert opening.startswith(f"# {number_of(lesson.name)} · ")
    assert re.search(r"\*\*You will learn to\*\*\s*\n- ", opening)
    assert [note for note in ("minutes", *NOTES) if not source.header.get(note)] == []
