"""One student's own zip or notebook as PATH. No kernel is started."""

import pytest

from course_kit.handins.entries import PROGRESS
from course_kit.learning.submit import submit
from course_wire.errors import CourseError
from tests.kit.grading.samples import BLANK, COURSE, FIRST, ROOT, SOLVED, table, within, write, zipped

WORK = {"00_start_here.ipynb": FIRST, "02_history.ipynb": SOLVED}
EVERY_LESSON = {path.name: path.read_bytes() for path in (ROOT / "notebooks").glob("0[0-4]*.ipynb")} | WORK
CANVAS = """\
Student,ID,SIS Login ID,Section
    Points Possible,,,
"Lovelace, Ada",11,ada,A
"Lovelace, Ada",12,ada2,A
"Kay, Al",13,al,A
"""
DUE = ("--lesson", "00", "--lesson", "02")
OWN = {
    "two lessons": WORK,
    "with progress": WORK | {PROGRESS: b"{}"},
    "renamed, with progress": {"start.ipynb": FIRST, "chat.ipynb": SOLVED, "talk.ipynb": BLANK, PROGRESS: b"{}"},
    "Jupyter's copy": WORK | {"02_history-Copy1.ipynb": BLANK, "Untitled.ipynb": b'{"cells": []}'},
    "an old version": WORK | {"old/02_history.ipynb": BLANK},
    "a copy among every lesson": EVERY_LESSON | {"02_history (1).ipynb": BLANK, "play/02_history.ipynb": BLANK},
    "in subfolders": {"week 1/00_start_here.ipynb": FIRST, "week 2/02_history.ipynb": SOLVED},
    "packed again": within("ada", WORK | {PROGRESS: b"{}"}),
    "the whole folder": within("my-course", WORK),
}


@pytest.mark.parametrize("form", OWN)
def test_a_students_own_zip_is_one_student(graded, form):
    assert graded({"ada.zip": zipped(OWN[form])}, *DUE, path="ada.zip").totals == {"ada": 4}


def test_what_submit_makes_is_graded_as_it_is(graded, tmp_path):
    submit(COURSE, write(tmp_path / "mine", EVERY_LESSON), "Ada Lovelace", tmp_path / "in")
    assert graded({}, *DUE, path="Ada Lovelace.zip").totals == {"Ada Lovelace": 4}


@pytest.mark.parametrize(
    "files", [{"chat.ipynb": SOLVED}, {"agents/02_history.ipynb": SOLVED}], ids=["notebook", "folder"]
)
def test_a_zip_with_one_thing_in_it_is_known_by_its_own_name(graded, files):
    assert graded({"Al Kay.zip": zipped(files)}, path="Al Kay.zip").totals == {"Al Kay": 3}
    assert graded({"al.zip": zipped(files)}, path="al.zip", roster=CANVAS).totals["Kay, Al"] == 3


def test_the_name_may_be_on_the_one_thing_in_a_zip(graded):
    files = {"Drive Download.zip": zipped({"al.ipynb": SOLVED})}
    assert graded(files, path="Drive Download.zip", roster=CANVAS).totals == {"Kay, Al": 3}


def test_an_unpacked_zip_is_known_by_its_progress(graded):
    assert graded(within("ada", OWN["with progress"]), path="ada").totals == {"ada": 4}


@pytest.mark.parametrize(
    "name", ["ada2.zip", "ada2 (1).zip", "02_history_ada2.ipynb", "lovelaceada_12_5_a.zip", "lovelaceada_12_5_a.ipynb"]
)
@pytest.mark.parametrize("options", [(), ("--layout", "one")])
def test_the_rest_of_the_class_is_left_alone(graded, name, options):
    data = zipped({"02_history.ipynb": SOLVED}) if name.endswith("zip") else SOLVED
    result = graded({name: data}, *options, path=name, roster=CANVAS)
    assert result.totals == {"Lovelace, Ada (12)": 3}
    rows = table(result.out / "canvas-import.csv")
    assert {row["ID"]: row["Lesson 02"] for row in rows if row["ID"] and row["Lesson 02"]} == {"12": "3"}


def test_a_folder_with_a_single_hand_in_gives_nobody_a_zero(graded):
    rows = table(graded({"al.zip": zipped({"a.ipynb": SOLVED})}, roster=CANVAS).out / "canvas-import.csv")
    assert {row["ID"]: row["Lesson 02"] for row in rows if row["ID"] and row["Lesson 02"]} == {"13": "3"}


@pytest.mark.parametrize(
    ("files", "totals"),
    [
        ({"ada.ipynb": FIRST, "bob.ipynb": SOLVED}, {"ada": 1, "bob": 3}),
        ({"Team 1/a.ipynb": FIRST, "Team 2/02_history.ipynb": SOLVED}, {"Team 1": 1, "Team 2": 3}),
        ({"02_history.ipynb": BLANK, "ada.zip": zipped(WORK)}, {"02_history": 0, "ada": 4}),
        ({"02_history.ipynb": BLANK, "ada/a.ipynb": SOLVED}, {"02_history": 0, "ada": 3}),
        ({PROGRESS: b"", "Al Kay.ipynb": SOLVED, "Li Wei.ipynb": BLANK}, {"Al Kay": 3, "Li Wei": 0}),
        ({PROGRESS: b"", "al/a.ipynb": SOLVED, "li/a.ipynb": BLANK}, {"al": 3, "li": 0}),
        (within("submissions", {"ada/a.ipynb": FIRST, "bob/a.ipynb": FIRST}), {"ada": 1, "bob": 1}),
    ],
    ids=lambda value: next(iter(value)),
)
def test_several_peoples_work_is_not_merged(graded, files, totals):
    assert graded({"all.zip": zipped(files)}, path="all.zip").totals == totals


@pytest.mark.parametrize(
    "files",
    [
        {"02_history.ipynb": SOLVED, "02_history(1).ipynb": BLANK},
        {"Copy of 02_history.ipynb": SOLVED, "Copy of 02_history(1).ipynb": BLANK},
        EVERY_LESSON | {"ada/a.ipynb": SOLVED, "bob/a.ipynb": BLANK},
        EVERY_LESSON | {"submissions/ada.ipynb": SOLVED, "submissions/bob.ipynb": BLANK},
    ],
    ids=lambda files: list(files)[-1],
)
def test_a_zip_that_may_be_one_persons_or_severals_stops(graded, files):
    with pytest.raises(CourseError, match="--layout one"):
        graded({"Ada Lovelace.zip": zipped(files)}, path="Ada Lovelace.zip")
