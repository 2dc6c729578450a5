"""Grading again never loses what a person typed. No kernel is started."""

import pytest

from course_kit.grading.results.output import MANIFEST
from course_kit.grading.results.reports import page_name
from tests.kit.grading.samples import BLANK, SOLVED

FILES = {"ada_1_11_a.ipynb": SOLVED, "bob_2_22_a.ipynb": BLANK}
CANVAS = "Student,ID,SIS Login ID,Section\n    Points Possible,,,\nAda,1,ada,A\nBob,2,bob,A\n"


def type_into(path, text):
    path.write_bytes(typed := path.read_bytes() + text)
    return typed


@pytest.mark.parametrize(
    "name", ["grades.csv", "gradebook.csv", "canvas-import.csv", "class.html", f"feedback/{page_name('Ada')}"]
)
def test_each_edit_is_kept_and_said(graded, name):
    out = graded(FILES, roster=CANVAS).out
    written, first = (out / name).read_bytes(), type_into(out / name, b"Cy,3")
    said = graded(FILES, roster=CANVAS).said
    assert f"Changed by hand since the last grading: {name}. Your versions are now in {out / 'edited-1'}." in said
    second = type_into(out / name, b"Di,2")
    graded(FILES, roster=CANVAS)
    assert [(out / folder / name).read_bytes() for folder in ("edited-1", "edited-2", "")] == [first, second, written]


def test_an_edited_import_file_is_kept_when_no_new_one_is_written(graded):
    out = graded(FILES, roster=CANVAS).out
    typed = type_into(out / "canvas-import.csv", b"Cy,3")
    graded(FILES)
    assert not (out / "canvas-import.csv").exists() and (out / "edited-1/canvas-import.csv").read_bytes() == typed


def test_files_that_nobody_changed_are_replaced(graded):
    graded(FILES, roster=CANVAS)
    result = graded(FILES | {"bob_2_22_a.ipynb": SOLVED}, roster=CANVAS)
    assert result.totals == {"Ada": 3, "Bob": 3} and not list(result.out.glob("edited-*"))


@pytest.mark.parametrize("manifest", [b"", b"[]", b'{"version": 2, "files": {}}'])
def test_without_a_readable_manifest_whatever_differs_is_kept(graded, manifest):
    out = graded(FILES).out
    (out / MANIFEST).write_bytes(manifest)
    typed = type_into(out / "gradebook.csv", b"Cy,3")
    graded(FILES)
    assert {path.name: path.read_bytes() for path in (out / "edited-1").iterdir()} == {"gradebook.csv": typed}


def test_the_page_of_a_student_who_now_has_another_name_goes(graded):
    out = graded(FILES).out
    typed = type_into(out / "feedback" / page_name("bob"), b"Well done")
    (out / "feedback" / "mine.txt").touch()
    graded(FILES, roster=CANVAS)
    assert {path.name for path in (out / "feedback").iterdir()} == {page_name("Ada"), page_name("Bob"), "mine.txt"}
    assert (out / "edited-1" / "feedback" / page_name("bob")).read_bytes() == typed
