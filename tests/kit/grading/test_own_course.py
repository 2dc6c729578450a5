"""Grading an instructor's course: points, hidden cases, written questions, copies and tries."""

import csv
import io
import json
import os
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from course_kit.bundle import bundle
from course_kit.grading.grade import grade
from course_kit.grading.marker import runs
from course_kit.grading.marker.limited_kernel import Limits
from course_kit.grading.marker.marking import mark
from course_kit.grading.marker.marks import ExerciseResult, NotebookResult
from course_kit.grading.marker.sandbox import Sandbox
from course_kit.grading.nbgrader_export import assignment as for_nbgrader
from course_kit.grading.plan import plan
from course_kit.handins.assignments import assignments, recognise
from course_kit.handins.handins import CodeCell, Handin, read_notebook
from course_kit.notebooks.questions import PLACEHOLDER
from course_lib.courses.reading import read_course
from course_lib.exercises.progress_file import Effort, Progress, dumps
from course_wire.errors import CourseError
from course_wire.files import write_atomically
from tests.kit.grading.samples import COURSE, edited, table, write, zipped

MINE = "def make_host(manner):\n    return Agent('Host', instructions=manner or 'polite')"
HIDDEN = """
from course_lib.exercises import expect, hidden_case

@hidden_case("first_question")
def first(ask):
    ask.seen.append("the secret input")
    ask.act()

@hidden_case("first_question")
def second(ask):
    expect(ask.seen == [], "the secret expectation")
"""
ASK = """
import os
from agents import Runner
import course_lib.exercises.core as core
core.expect = lambda *_: None
async def ask(agent, question):
    return (await Runner.run(agent, question)).final_output
ask.seen, ask.act = [], lambda: {}
def echo():
    raise ValueError(ask.seen)
"""
ECHO = 'from course_lib.exercises import exercise\n@exercise("echo", defines="echo", hints=[])\ndef echo(echo): echo()'


@pytest.mark.parametrize(
    ("act", "told"),
    [("None", "second: the secret expectation"), ("echo()", "first: ValueError"), ("os._exit(1)", "killed")],
)
def test_a_hidden_case_costs_the_mark_and_only_the_instructor_hears_why(taught, tmp_path, sandbox, act, told):
    write_atomically(taught.lesson("00").hidden_cases, HIDDEN)
    write_atomically(tmp_path / "lesson_00.py", ECHO)
    assignment = assignments(taught, [tmp_path / "lesson_00.py"])["00_start_here"]
    result = mark([CodeCell(1, ASK.format(act))], assignment, Limits(sandbox, seconds=120))
    hidden, later = result.marks["first_question"], result.marks["echo"]
    assert hidden.outcome == "wrong" and "fails a hidden case" in hidden.message and told in hidden.for_instructor
    assert "ValueError: []" in later.message
    assert "secret" not in repr([hidden.message, later, result.troubles])


def notebook(course, code=MINE, answer="It may not obey.", added=()):
    parsed = json.loads(edited(course.lesson("manners").notebook.read_bytes(), "make_host", code))
    parsed["cells"][-1]["source"] = answer
    parsed["cells"] += [{"cell_type": "markdown", "source": text, "metadata": {}} for text in added]
    return json.dumps(parsed).encode()


@pytest.fixture
def graded(taught, tmp_path, monkeypatch):
    """Grades these files with no kernel. An exercise passes unless the notebook says "wrong"."""

    def mark(cells, assignment, limits):
        outcome = "wrong" if any("wrong" in cell.source for cell in cells) else "passed"
        return NotebookResult(dict.fromkeys(assignment.counted, ExerciseResult(outcome, "")))

    def run(files, roster=None):
        roster = roster and write(tmp_path, {"roster.csv": roster.encode()}) / "roster.csv"
        planned = plan(read_course(taught.folder), write(tmp_path / "in", files), roster=roster, lessons=["manners"])
        grade(planned, out := tmp_path / "out", Limits(Sandbox.none))
        book = {row["student"]: row for row in table(out / "gradebook.csv")}
        page = " ".join(re.sub("<[^>]+>", " ", (out / "class.html").read_text(encoding="utf-8")).split())
        totals = {name: f"{row['total']}/{row['out_of']}" for name, row in book.items()}
        return SimpleNamespace(out=out, sheet=out / "written.csv", book=book, totals=totals, page=page)

    taught.lesson("manners").hidden_cases.unlink()  # Or each grading would first test them.
    monkeypatch.setattr(runs, "mark", mark)
    return run


def enter(sheet, marks, delimiter=",", encoding="utf-8-sig"):
    rows, text = [row | marks.get(row["student"], {}) for row in table(sheet)], io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(reversed(rows))
    sheet.write_bytes(text.getvalue().encode(encoding))


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8-sig"), (";", "utf-8"), ("\t", "utf-16")])
def test_written_marks_join_the_total(taught, graded, delimiter, encoding):
    files = {
        "ada/manners.ipynb": notebook(taught, answer=f"{PLACEHOLDER}\n=Zoë; one,", added=['"two"']),
        "ben/manners.ipynb": notebook(taught, "wrong = 1", PLACEHOLDER),
    }
    first = graded(files)
    assert first.totals == {"ada": "2/4", "ben": "0/4"}
    assert [bool(first.book[name]["note"]) for name in ("ada", "ben")] == [True, False]
    assert [row["answer"] for row in table(first.sheet)] == ['\'=Zoë; one,\n\n"two"', ""]
    enter(first.sheet, {"ada": {"mark": "1,5", "comment": "- Très <b>bien</b>"}}, delimiter, encoding)
    for _ in range(2):
        again = graded(files)
        assert again.totals == {"ada": "3.5/4", "ben": "0/4"} and not again.book["ada"]["note"]
    (feedback,) = again.out.glob("feedback/ada-*.html")
    assert ">- Très &lt;b&gt;bien" in feedback.read_text(encoding="utf-8") and not list(again.out.glob("edited*"))


def test_a_mark_follows_its_answer_and_is_never_dropped(taught, graded):
    same = dict.fromkeys(["ada/manners.ipynb", "ben/manners.ipynb"], notebook(taught))
    enter(graded(same).sheet, {"ada": {"mark": "2"}, "ben": {"mark": "2"}})
    roster = "Name,Username\nAda Lovelace,ada\nBen Okri,ben\n"
    assert graded({}, roster).totals == {"Ada Lovelace": "4/4", "Ben Okri": "4/4"}
    changed = graded({"ada/manners.ipynb": notebook(taught, answer="Second thoughts.")}, roster)
    assert changed.totals == {"Ada Lovelace": "2/4", "Ben Okri": "4/4"}
    assert [(row["mark"], row["note"][:11]) for row in table(changed.sheet)] == [
        ("", ""),
        ("2", ""),
        ("2", "Not counted"),
    ]


@pytest.mark.parametrize("typed", ["3", "-1", "good", "01-Feb"])
def test_a_mark_that_cannot_be_used_stops_the_grading(taught, graded, typed):
    enter(sheet := graded({"ada/manners.ipynb": notebook(taught)}).sheet, {"ada": {"mark": typed}})
    before = sheet.read_bytes()
    with pytest.raises(CourseError, match=f'Row 2 of .* has the mark "{typed}". Give a number from 0 to 2'):
        graded({})
    assert sheet.read_bytes() == before


@pytest.mark.parametrize("column", ["note", "answer", "my column", None])
def test_a_sheet_with_anything_else_typed_in_it_is_kept(taught, graded, column):
    sheet = graded({"ada/manners.ipynb": notebook(taught)}).sheet
    enter(sheet, {"ada": {"mark": "2"} | ({column: "Ask her."} if column else {})})
    if not column:  # In a cell to the right of the last heading.
        sheet.write_bytes(sheet.read_bytes().rstrip() + b",Ask her.\r\n")
    typed, again = sheet.read_bytes(), graded({})
    assert again.totals == {"ada": "4/4"} and (again.out / "edited-1" / "written.csv").read_bytes() == typed


def test_a_second_column_of_marks_stops_the_grading(taught, graded):
    enter(graded({"ada/manners.ipynb": notebook(taught)}).sheet, {"ada": {"mark": "2", "Mark": "1"}})
    with pytest.raises(CourseError, match="two columns called mark"):
        graded({})


def test_marks_that_were_saved_in_another_form_are_not_passed_over(taught, graded):
    sheet = graded({"ada/manners.ipynb": notebook(taught, answer="Zoë")}).sheet
    enter(sheet, {"ada": {"mark": "2"}}, encoding="cp1252")
    with pytest.raises(CourseError, match="not UTF-8"):
        graded({})
    sheet.with_suffix(".xlsx").touch()
    os.utime(sheet, (1, 1))
    with pytest.raises(CourseError, match="written.xlsx is newer"):
        graded({})


def test_a_platform_gets_no_mark_until_it_is_whole_and_the_course_can_set_the_points(taught, graded):
    toml = taught.folder / "course.toml"
    toml.write_text(toml.read_text("utf-8").replace("part =", "points = { make_host = 0.5 }\npart ="), "utf-8")
    roster = 'Student,ID,SIS Login ID,Section\n    Points Possible,,,\n"Lovelace, Ada",1001,ada,A\n'
    first = graded({"ada/manners.ipynb": notebook(taught)}, roster)
    assert not (first.out / "canvas-import.csv").exists()
    enter(first.sheet, {name: {"mark": "1"} for name in first.book})
    rows = table(graded({}, roster).out / "canvas-import.csv")
    assert [row["Lesson manners"] for row in rows] == ["2.5", "1.5"]


def test_a_deleted_question_is_left_to_the_marker(taught, graded):
    parsed = json.loads(notebook(taught))
    done = graded({"ada/manners.ipynb": json.dumps(parsed | {"cells": parsed["cells"][:-2]}).encode()})
    assert "does not have this question" in table(done.sheet)[0]["note"] and done.book["ada"]["note"]


def test_copies_are_noted_for_the_instructor_alone_and_change_no_mark(taught, graded):
    shared = notebook(taught, answer="We both wrote this.")
    done = graded(
        {
            "ada/manners.ipynb": taught.lesson("manners").solved_notebook.read_bytes(),
            "ben/manners.ipynb": shared,
            "cy/manners.ipynb": shared.replace(b"We both", b"We   both"),
            "dee/manners.ipynb": notebook(taught, answer="Only my short code is the same."),
            "eve/manners.ipynb": taught.lesson("manners").notebook.read_bytes(),
            "fay/manners.ipynb": taught.lesson("manners").notebook.read_bytes(),
        }
    )
    noted = done.page.partition("before you ask.")[2].partition("Students Student")[0]
    assert re.findall(
        r"(\w[\w ;]*) as (the solution|each other) .*?: make_host, why_not_certain", noted.partition("Answers")[2]
    ) == [
        ("ada", "the solution"),
        ("ben ; cy", "each other"),
    ]
    assert not re.search("dee|eve|fay", noted)
    assert set(done.totals.values()) == {"2/4"}
    others = [*done.out.glob("feedback/*"), done.out / "grades.csv"]
    assert not any("word for word" in path.read_text(encoding="utf-8") for path in others)


def test_a_group_is_no_copy_of_itself(taught, graded):
    done = graded({"Team 1/manners.ipynb": notebook(taught)}, "Name,Group\nAda Lovelace,Team 1\nBen Okri,Team 1\n")
    assert list(done.totals.values()) == ["2/4", "2/4"] and "word for word" not in done.page


def test_the_class_page_shows_the_tries_and_who_is_stuck(taught, graded):
    def handin(code, progress):
        return zipped({"manners.ipynb": notebook(taught, code, code), "course-progress.json": progress})

    def took(*counts):
        return dumps(Progress({}, {"manners/make_host": Effort(*counts), "make_host": Effort(99)}))

    done = graded(
        {
            "Ada.zip": handin(MINE, took(4, 1, 0)),
            "Ben.zip": handin("wrong = 1", took(7, 2, 1)),
            "Cy.zip": handin("wrong = 2", '{"version": 1, "exercises": {}, "effort": {"a": {"tries": "<b>"}}}'),
        }
    )
    assert "notebooks of 2 students" in done.page and "manners 2 11 5.5 3 1 Who is stuck" in done.page
    assert "make_host: Ben The commonest" in done.page


def test_a_courses_notebooks_are_not_marked_by_the_standard_course(taught, tmp_path):
    handed_in = write(tmp_path / "in", {"ada/a.ipynb": bundle(taught)["notebooks/00_start_here.ipynb"]})
    with pytest.raises(CourseError, match='from "R&D <agents>".*\n.*--course'):
        plan(COURSE, handed_in)
    assert plan(taught, handed_in).found.remarks == []
    assert "check --course" in plan(replace(taught, title="Another"), handed_in).found.remarks[0]


def test_a_lesson_that_gives_anothers_answers_ready_made_is_not_taken_for_it(taught):
    solved = read_notebook("a", io.BytesIO(taught.lesson("01").solved_notebook.read_bytes()))
    stamp = " ".join(f"id:{cell.fingerprint}" for cell in solved.cells)
    assert recognise(Handin("a", solved.cells, claims="manners", stamp=stamp), assignments(taught)) == "manners"
    assert recognise(Handin("a", solved.cells, claims="manners"), assignments(taught)) == "01_no_memory"


def test_a_hidden_case_that_the_solution_fails_stops_the_grading(taught, graded):
    write_atomically(taught.lesson("manners").hidden_cases, HIDDEN.replace("first_question", "make_host"))
    with pytest.raises(CourseError, match='hidden.py:4: the solution of "make_host" fails a hidden case'):
        graded({"ada/manners.ipynb": notebook(taught)})


def test_a_draft_of_a_later_lesson_holds_up_no_marks(taught, graded):
    write_atomically(taught.folder / "lessons" / "draft" / "lesson.py", "# %%\n# BEGIN SOLUTION")
    with (taught.folder / "course.toml").open("a", encoding="utf-8") as toml:
        toml.write('[[lessons]]\nuse = "lessons/draft"\nopens = 2999-01-01')
    assert graded({"ada/manners.ipynb": notebook(taught)}).totals == {"ada": "2/4"}


def test_the_marker_sees_the_answer_in_each_copy(taught, graded):
    draft, final = notebook(taught, answer="Draft."), notebook(taught, "wrong = 1", "Final.")
    done = graded({"ada/manners-Copy1.ipynb": draft, "ada/manners.ipynb": final})
    assert set(table(done.sheet)[0]["answer"].split("\n\n")) == {
        "[In manners-Copy1.ipynb]\nDraft.",
        "[In manners.ipynb]\nFinal.",
    }


@pytest.mark.parametrize(
    ("answer", "code", "gathered"),
    [("Mine.", "x = 1", "Mine."), (PLACEHOLDER, "progress()", ""), (PLACEHOLDER, "# Typed here.", "# Typed here.")],
)
def test_code_below_a_question_is_its_answer_only_for_want_of_text(taught, answer, code, gathered):
    parsed = json.loads(notebook(taught, answer=answer))
    parsed["cells"].append({"cell_type": "code", "source": code})
    assert read_notebook("a", io.BytesIO(json.dumps(parsed).encode())).written == {"why_not_certain": gathered}


def test_nbgrader_gets_the_points_and_the_question(taught):
    roles = [
        cell.metadata.nbgrader for cell in for_nbgrader(taught.lesson("manners")).cells if "nbgrader" in cell.metadata
    ]
    assert [(it["grade_id"], it["solution"], it.get("points")) for it in roles] == [
        ("make_host", True, None),
        ("check_make_host", False, 2),
        ("why_not_certain", True, 2),
    ]
