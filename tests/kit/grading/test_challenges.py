"""A challenge is reported everywhere, and is in no mark unless the instructor asks. No kernel is started."""

import pytest

from course_kit.grading.results.reports import page_name
from course_kit.handins.assignments import assignments
from course_wire.errors import CourseError
from tests.kit.grading.samples import BLANK, COURSE, SOLVED, edited, solved_in_the_first_release, table

WITHOUT = edited(SOLVED, "mind_the_gap", "...  # your code here")
CLASS = {
    "all/a.ipynb": SOLVED,
    "exercises/a.ipynb": WITHOUT,
    "challenge/a.ipynb": edited(BLANK, "mind_the_gap", "def squeeze(items, room): return items"),
    "released/a.ipynb": solved_in_the_first_release(),
}
FIGURES = ("passed", "total", "challenges_passed", "challenges_total")


def figures(rows):
    return {row["student"]: tuple(int(row[column]) for column in FIGURES) for row in rows}


def test_the_tables_count_them_apart_and_an_earlier_edition_gets_no_note(graded):
    result = graded(CLASS)
    assert figures(result.rows) == {
        "all": (3, 3, 1, 1),
        "exercises": (3, 3, 0, 1),
        "challenge": (0, 3, 1, 1),
        "released": (3, 3, 0, 1),
    }
    assert not any(row["note"] for row in result.rows)
    assert [result.book["challenge"][column] for column in ("total", "out_of", "challenges_passed")] == ["0", "3", "1"]
    assert "Challenges passed: 2. They are in no mark." in result.said


def test_the_pages_show_them_apart(graded):
    out = graded(CLASS).out
    own = (out / "feedback" / page_name("exercises")).read_text("utf-8")
    marked, _, apart = own.partition("is not in your mark")
    assert "3 out of 3" in marked and "mind_the_gap" not in marked and "Not attempted: mind_the_gap" in apart
    marked, _, apart = (out / "class.html").read_text("utf-8").partition("<h2>Challenges")
    assert "mind_the_gap" not in marked and "02 · History by hand</small></td><td>2</td>" in apart


def test_a_platform_gets_the_mark_alone(graded):
    roster = "Student,ID,SIS Login ID,Section,Week 1 (7)\n    Points Possible,,,,30\nAda,1,ada,A,\nBen,2,ben,A,\n"
    files = {"ada_1_11_a.ipynb": WITHOUT, "ben_2_22_a.ipynb": CLASS["challenge/a.ipynb"]}
    out = graded(files, "--column", "Week 1", roster=roster).out
    assert [row["Week 1 (7)"] for row in table(out / "canvas-import.csv")] == ["30", "0"]


def test_a_missing_notebook_is_marked_out_of_the_exercises_alone(graded):
    assert figures(graded(CLASS, "--lesson", "03").rows)["all"] == (0, 3, 0, 1)


def test_between_copies_a_challenge_only_breaks_a_tie(graded):
    files = {"ada/1.ipynb": CLASS["challenge/a.ipynb"], "ada/2.ipynb": WITHOUT}
    files |= {"ben/1.ipynb": SOLVED, "ben/2.ipynb": WITHOUT, "cy/1.ipynb": WITHOUT, "cy/2.ipynb": SOLVED}
    rows = graded(files, "--layout", "folders").rows
    assert figures(rows) == {"ada": (3, 3, 0, 1), "ben": (3, 3, 1, 1), "cy": (3, 3, 1, 1)}


def test_an_instructor_can_make_them_count(graded):
    result = graded(CLASS, "--count-challenges")
    assert (figures(result.rows)["all"], figures(result.rows)["released"]) == ((4, 4, 0, 0), (3, 4, 0, 0))
    assert "in no mark" not in result.said


def test_a_private_test_of_challenges_alone_is_refused(tmp_path):
    (checks := tmp_path / "exam.py").write_text('@exercise("hard", challenge=True)\ndef hard(): ...', encoding="utf-8")
    with pytest.raises(CourseError, match="only challenges"):
        assignments(COURSE, [checks])
