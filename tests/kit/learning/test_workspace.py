import os
import sys

import pytest

from course_kit.learning import jupyter, workspace
from course_lib.courses.reading import read_course
from course_wire.errors import CourseError
from course_wire.files import write_atomically


@pytest.fixture
def course(tmp_path):
    folder = tmp_path.resolve() / "originals"
    write_atomically(folder / "course.toml", 'title = "One lesson"\n[[lessons]]\nuse = "00"\n')
    write_atomically(folder / "notebooks" / "00_start_here.ipynb", "première")
    return read_course(folder)


@pytest.fixture
def lesson(course):
    return course.lessons[0].notebook


def test_work_is_kept_and_a_changed_lesson_is_announced_until_it_is_fetched(course, lesson, tmp_path):
    folder = tmp_path / "mon cours é"
    assert workspace.copy_lessons(course, folder).new == (lesson.name,)
    mine = folder / lesson.name
    mine.write_bytes(b"my work")
    assert workspace.copy_lessons(course, folder).changed == ()
    lesson.write_bytes(b"second")
    for _ in range(2):
        assert f"new edition of {lesson.name}" in workspace.describe(workspace.copy_lessons(course, folder))
    mine.rename(folder / "old.ipynb")
    workspace.copy_lessons(course, folder)
    assert (mine.read_bytes(), (folder / "old.ipynb").read_bytes()) == (b"second", b"my work")
    assert workspace.copy_lessons(course, folder).changed == ()


@pytest.mark.parametrize("damage", [b"", b"[]", b"\xff", b'{"version": 1, "lessons": 3}'])
def test_a_damaged_manifest_is_set_aside_and_costs_no_work(course, lesson, tmp_path, damage):
    (tmp_path / workspace.MANIFEST).write_bytes(damage)
    (tmp_path / lesson.name).write_bytes(b"my work")
    workspace.copy_lessons(course, tmp_path)
    assert (tmp_path / lesson.name).read_bytes() == b"my work"
    assert [path.read_bytes() for path in tmp_path.glob("*.damaged")] == [damage]


def test_unusable_folders_are_explained(course, lesson, tmp_path):
    (tmp_path / workspace.MANIFEST).write_bytes(b'{"version": 2}')
    cases = {lesson: "is a file", lesson / "in": "could not be copied", tmp_path: "newer"}
    cases |= dict.fromkeys([course.folder, lesson.parent], "originals")
    for folder, advice in cases.items():
        with pytest.raises(CourseError, match=advice):
            workspace.copy_lessons(course, folder)


def test_the_default_folder_does_not_nest(course, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = workspace.copy_lessons(course, workspace.default_folder()).folder
    monkeypatch.chdir(folder)
    assert workspace.default_folder() == folder == tmp_path.resolve() / "my-course"


@pytest.mark.parametrize("user", [0, 1000])
def test_jupyter_opens_the_lesson_on_our_kernel(tmp_path, monkeypatch, user):
    monkeypatch.setattr(os, "geteuid", lambda: user, raising=False)
    monkeypatch.setenv("JUPYTER_PATH", "elsewhere")
    args = jupyter.arguments(tmp_path, "00_start_here.ipynb", browser=False, port=8899)
    assert {"--no-browser", "--port=8899", "--LabApp.default_url=/lab/tree/00_start_here.ipynb"} <= set(args)
    assert ("--allow-root" in args) == (user == 0)
    (settings,) = (arg.partition("=")[2] for arg in args if arg.startswith("--LabApp.app_settings_dir"))
    assert os.path.isfile(os.path.join(settings, "overrides.json"))
    assert jupyter.environment()["JUPYTER_PATH"].startswith(sys.prefix)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(lesson):
    with pytest.raises(UnicodeEncodeError):
        write_atomically(lesson, "\ud800")
    assert [path.read_text(encoding="utf-8") for path in lesson.parent.iterdir()] == ["première"]
