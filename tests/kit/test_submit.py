import zipfile

import pytest
from typer.testing import CliRunner

from course_kit.cli import app
from course_kit.grading.handins import read_student
from course_kit.submit import submit
from course_lib.errors import CourseError
from course_lib.paths import notebooks_dir


@pytest.fixture
def folder(tmp_path):
    (tmp_path / ".ipynb_checkpoints").mkdir()
    for name in ("mine é.ipynb", ".ipynb_checkpoints/mine-checkpoint.ipynb"):
        (tmp_path / name).write_bytes((notebooks_dir() / "02_history.ipynb").read_bytes())
    (tmp_path / ".env").write_text("OPENAI_API_KEY=secret", encoding="utf-8")
    return tmp_path


def test_the_zip_holds_only_notebooks_and_the_grader_reads_it(folder):
    result = CliRunner().invoke(app, ["submit", str(folder), "--name", "Zoë/B"], catch_exceptions=False)
    assert "mine é.ipynb: lesson 02" in result.output
    with zipfile.ZipFile(folder / "Zoë_B.zip") as archive:
        assert archive.namelist() == ["mine é.ipynb"]
    assert [each.claims for each in read_student(folder / "Zoë_B.zip")] == ["02_history"]


def test_an_earlier_zip_is_kept(folder):
    (folder / "Ada.zip").write_bytes(b"earlier")
    assert "Ada.zip.old-1" in submit(folder, "Ada")
    assert (folder / "Ada.zip.old-1").read_bytes() == b"earlier"


def test_a_damaged_notebook_is_pointed_out(folder):
    (folder / "broken.ipynb").write_bytes(b"{")
    assert "broken.ipynb: CANNOT BE GRADED" in submit(folder, "Ada")


def test_a_pasted_key_is_not_handed_in(folder):
    (folder / "key.ipynb").write_bytes(b'{"cells": [{"cell_type": "code", "source": "sk-' + b"a" * 40 + b'"}]}')
    with pytest.raises(CourseError, match="key.ipynb seems to hold an API key"):
        submit(folder, "Ada")
    assert not (folder / "Ada.zip").exists()


def test_a_folder_without_notebooks_is_explained(tmp_path):
    with pytest.raises(CourseError, match="no notebook"):
        submit(tmp_path / "absent", "Ada")
