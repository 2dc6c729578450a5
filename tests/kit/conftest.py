"""`taught` is an instructor's course, built: the one that `course teach` starts, with lessons 00 and 01 of ours."""

import shutil

import pytest

from course_kit.authoring.build import build
from course_kit.teaching.teach import teach
from course_lib.courses.reading import read_course

TOML = """\
title = "R&D <agents>"

[[lessons]]
use = "lessons/manners"
part = "Week 1"

[[lessons]]
use = "00"
solutions = true

[[lessons]]
use = "01"
opens = 2999-01-18
solutions = 2999-01-25
"""


@pytest.fixture(scope="session")
def taught_once(tmp_path_factory):
    teach(folder := tmp_path_factory.mktemp("taught"))
    (folder / "course.toml").write_text(TOML, encoding="utf-8")
    build(read_course(folder))
    return folder


@pytest.fixture
def taught(taught_once, tmp_path):
    return read_course(shutil.copytree(taught_once, tmp_path / "module é"))
