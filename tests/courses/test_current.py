"""Which course a notebook belongs to."""

import pytest

from course_lib import setup
from course_lib.courses import current
from course_wire.errors import CourseError
from course_wire.files import write_atomically


@pytest.mark.parametrize(
    ("folder", "title"),
    [("mine", "Copied"), ("mine/course-backup/old", "Copied"), ("notebooks", "Authored"), ("project", None)],
)
def test_it_is_found_from_the_notebooks_folder(tmp_path, monkeypatch, folder, title):
    write_atomically(tmp_path / "course.toml", 'title = "Authored"')
    write_atomically(tmp_path / "mine" / current.BUNDLE / "course.toml", 'title = "Copied"')
    monkeypatch.setattr(current, "FOLDER", tmp_path / folder)
    assert current.current_course().title == (title or current.standard_course().title)


def test_an_instructors_lesson_outside_its_course_gets_no_other_lessons_replies():
    with pytest.raises(CourseError, match='has no lesson "manners".*--course'):
        setup(lesson="manners")
