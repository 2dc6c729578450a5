"""What is due, and what everyone is marked out of. No kernel is started."""

import json

import pytest

from course_kit.notebooks.stamp import stamp_for
from course_wire.errors import CourseError
from tests.kit.grading.samples import BLANK, FIRST, ROOT, SOLVED, edited, table, zipped

UNTOUCHED = {path.name: path.read_bytes() for path in (ROOT / "notebooks").glob("*.ipynb")}
CANVAS = "Student,ID,SIS Login ID,Section\n    Points Possible,,,\n" + "".join(
    f"S{n},{n},s{n},A\n" for n in range(1, 7)
)


def test_deleting_exercises_from_the_cells_and_the_stamp_shrinks_no_total(graded):
    whole = (ROOT / "solutions" / "17_memory.ipynb").read_bytes()
    notebook = json.loads(whole)
    first = next(at for at, cell in enumerate(notebook["cells"]) if "exercise" in cell["metadata"].get("course", {}))
    notebook["cells"] = notebook["cells"][: first + 1]
    notebook["metadata"]["course"]["cells"] = stamp_for(notebook["cells"][:-1])
    rows = graded({"honest/a.ipynb": whole, "shrunk/a.ipynb": json.dumps(notebook).encode()}).rows
    assert len({(row["lesson"], row["total"], row["challenges_total"]) for row in rows}) == 1 and len(rows) == 2


def test_lessons_that_nobody_has_touched_are_not_due(graded):
    result = graded({"ada.zip": zipped(UNTOUCHED | {"02_history.ipynb": SOLVED}), "bob.zip": zipped(UNTOUCHED)})
    assert [(row["lesson"], row["total"]) for row in result.rows] == [("02_history", "3")] * 2
    assert "worked on it: 02_history (1 student). Everyone is marked out of 3 points." in result.said
    assert "Not due, since nobody did: 00_start_here, 01_no_memory, 03_sessions" in result.said


def test_an_untouched_lesson_of_another_edition_is_not_due(graded):
    notebook = json.loads(edited(BLANK, "keep_history", "# As an earlier edition had it.\n..."))
    notebook["metadata"]["course"]["cells"] = stamp_for(notebook["cells"])
    result = graded({"ada/a.ipynb": json.dumps(notebook).encode(), "ada/b.ipynb": FIRST})
    assert [row["lesson"] for row in result.rows] == ["00_start_here"]


def test_a_lesson_that_is_named_is_due_whoever_touched_it(graded):
    result = graded({"ada/a.ipynb": BLANK, "ada/b.ipynb": FIRST}, "--lesson", "02")
    assert [(row["lesson"], row["passed"], row["total"]) for row in result.rows] == [("02_history", "0", "3")]
    assert "Due: 02_history. Everyone is marked out of 3 points." in result.said


def test_with_no_work_nothing_is_due(graded):
    result = graded({"ada/a.ipynb": BLANK})
    assert "Nothing is due" in result.said and result.rows[0]["note"] == "No notebook has been worked on."


def test_a_student_who_works_ahead_lowers_nobodys_imported_mark(graded):
    files = {f"s{n}_{n}_{n}0_a.ipynb": SOLVED for n in range(1, 7)} | {"s1_1_11_b.ipynb": FIRST}
    with pytest.raises(CourseError, match=r"(?s)00_start_here \(1 student\), 02_history \(6 .*: --lesson 02_history$"):
        graded(files, roster=CANVAS)
    out = graded(files, "--lesson", "02_history", roster=CANVAS).out
    assert {row["Lesson 02"] for row in table(out / "canvas-import.csv")} == {"3"}


def test_playing_with_a_lesson_does_not_make_it_due(graded):
    played = json.loads(BLANK)
    played["cells"].append({"cell_type": "code", "source": "print(first)"})
    result = graded({"ada/a.ipynb": json.dumps(played).encode(), "ada/b.ipynb": FIRST})
    assert [row["lesson"] for row in result.rows] == ["00_start_here"]


def test_a_slip_in_the_lessons_number_imports_no_zeros(graded):
    with pytest.raises(CourseError, match=r"Nobody worked on 03_sessions.* worked on 02_history \(1 student\)"):
        graded({"s1_1_10_a.ipynb": SOLVED}, "--lesson", "03", roster=CANVAS)
    assert "Nobody worked on 03_sessions." in graded({}, "--lesson", "03").said
