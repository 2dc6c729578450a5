"""Reading a roster, matching hand-ins to it, and writing the platform's files. No kernel is started."""

import csv
import io
import zipfile

import pytest

from course_kit.grading.roster import read_roster
from course_lib.errors import CourseError
from tests.kit.grading.samples import BLANK, FIRST, SOLVED, write

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (7),Week 1 (8),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,20.00,10.00,(read only)
"Lovelace, Ada",11,00123,ada,A,18.50,,92.50
"Lovelace, Ada",12,00124,ada2,B,EX,1.00,
"Müller, Zoë",13,00125,zoe,A,,,
"Kay, Alan",14,00126,kay,A,,EX,
"Student, Test",15,,3fa9,A,,,
"""
FROM_CANVAS = {
    "lovelaceada_11_100_a.ipynb": SOLVED,
    "lovelaceada_11_101_b.ipynb": FIRST,
    "lovelaceada_LATE_12_102_a.ipynb": SOLVED,
    "droppedout_99_103_a.ipynb": SOLVED,
}
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum grade,Grade can be changed,Last modified (grade),Comments
Participant 11,Ada Lovelace,a@x.org,Submitted for grading,,100.00,Yes,-,"Two
lines"
Participant 12,Ada Lovelace,b@x.org,Submitted for grading - 2 hours late,,100.00,Yes,-,
Participant 13,Zoë Müller,z@x.org,No submission - Assignment is overdue by: 1 day,,100.00,Yes,-,
Participant 14,Alan Kay,k@x.org,Submitted for grading,,100.00,Yes,-,
"""
FROM_MOODLE = {
    "Ada Lovelace_11_assignsubmission_file/a.ipynb": SOLVED,
    "Ada Lovelace_12_assignsubmission_file/a.ipynb": FIRST,
}
LIST = 'Name,Email\n"Lovelace, Ada",ada@x.org\nZoë Müller,zoe@x.org\n'


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def saved(text, delimiter=",", above="", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, **options).writerows(cells(text))
    return above + file.getvalue()


def imported(result, platform):
    return cells((result.out / f"{platform}-import.csv").read_bytes().decode())


def with_column(text, place, values):
    return [[*row[:place], value, *row[place + 1 :]] for row, value in zip(cells(text), values, strict=True)]


SAVINGS = {
    "BOM": lambda text: saved(text).encode("utf-8-sig"),
    "semicolons, Windows": lambda text: saved(text, ";").encode("cp1252"),
    "Unicode text": lambda text: saved(text, "\t").encode("utf-16"),
    "old Mac lines": lambda text: saved(text, lineterminator="\r", quoting=csv.QUOTE_ALL).encode(),
    "sep=": lambda text: saved(text, ";", "sep=;\r\n").encode(),
    "pasted in a fence": lambda text: f"```\n{saved(text)}```".encode(),
    "title and blank rows": lambda text: (saved(text, above="Students,,\n,,\n") + ",,\n\n").encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("text", [CANVAS, MOODLE, LIST], ids=["canvas", "moodle", "list"])
def test_a_roster_reads_the_same_however_it_is_saved(tmp_path, text, saving):
    write(tmp_path, {"clean": text.encode(), "saved": SAVINGS[saving](text)})
    clean, other = (read_roster(tmp_path / name) for name in ("clean", "saved"))
    assert [(each.name, each.ids) for each in other.people] == [(each.name, each.ids) for each in clean.people]
    assert (other.kind, other.header, [*other.rows.values()]) == (clean.kind, clean.header, [*clean.rows.values()])


@pytest.mark.parametrize(
    "roster",
    [
        "Ada Lovelace\nZoë Müller\nAlan Kay",
        "Lovelace, Ada\nMULLER, Zoe\n\nKay, Alan\n",
        "Students\nName\nLovelace, Ada\nMüller, Zoë\nKay, Alan\nTotal",
        "Ada\tLovelace\ta@x.org\nZoë\tMüller\tz@x.org\nAlan\tKay\tk@x.org",
        "Imię;Poczta\nAda Lovelace;a@x.org\nZoë Müller;z@x.org\nAlan Kay;k@x.org",
        "ID,Last Name, First Name \n2,Lovelace,Ada\n1,Müller,Zoë\n3,Kay,Alan\n3,Kay,Alan",
    ],
)
@pytest.mark.parametrize(
    "names",
    [
        ("lovelaceada_1_5_a.ipynb", "müllerzoë_2_6_a.ipynb"),
        ("Ada Lovelace_1_assignsubmission_file/a.ipynb", "Zoë Müller_2_assignsubmission_file/a.ipynb"),
        ("ada_lovelace (1)/a.ipynb", "02_history - Zoe Muller.ipynb"),
    ],
    ids=["canvas", "moodle", "by hand"],
)
def test_a_plain_list_matches_by_name_and_gives_the_absent_a_row(graded, roster, names):
    result = graded(dict(zip(names, [SOLVED, BLANK], strict=True)), roster=roster)
    rows = sorted((row["total"], row["note"], "Ada" in name, "Kay" in name) for name, row in result.book.items())
    assert rows == [("0", "", False, False), ("0", "Nothing was handed in.", False, True), ("3", "", True, False)]
    assert not list(result.out.glob("*import*"))


@pytest.mark.parametrize("name", ["123", "ada2", "ADA2@x.org", "Ada Lovelace 00123"])
def test_an_id_or_an_address_tells_two_of_one_name_apart(graded, name):
    roster = "Name,ID,Email\nAda Lovelace,00122,ada1@x.org\nAda Lovelace,00123,ada2@x.org"
    assert graded({f"{name}/a.ipynb": SOLVED}, roster=roster).totals == {
        "Ada Lovelace (00122)": 0,
        "Ada Lovelace (00123)": 3,
    }


def test_a_name_that_two_people_have_is_never_guessed(graded):
    with pytest.raises(CourseError, match="could be any of lines 1, 2"):
        graded({"Ada Lovelace/a.ipynb": SOLVED}, path="", roster="Ada Lovelace\nAda Lovelace")
    result = graded(FROM_MOODLE, "--layout", "moodle", roster="Ada Lovelace\nAda Lovelace")
    assert result.totals == {"Ada Lovelace": 3, "Ada Lovelace (11)": 3, "Ada Lovelace (12)": 1}
    assert "I cannot tell which" in result.said


def test_github_and_blackboard_match_by_username(graded):
    roster = (
        '"identifier","github_username","github_id","name"\n"Ada Lovelace","ada-l","4","Countess"\n"Al Kay","","",""'
    )
    assert graded({"git/hw-1-ada-l/a.ipynb": SOLVED}, path="git", roster=roster).totals == {
        "Ada Lovelace": 3,
        "Al Kay": 0,
    }
    roster = "Last Name\tFirst Name\tUsername\tWeek 1 [Total Pts: 3] |7\nKay\tAl\tak1\t\n".encode("utf-16")
    files = {"bb/Week 1_ak1_attempt_2026-03-01-09-30-00_a.ipynb": SOLVED}
    assert graded(files, path="bb", roster=roster).totals == {"Al Kay": 3}


@pytest.mark.parametrize(("roster", "files"), [(CANVAS, FROM_CANVAS), (MOODLE, FROM_MOODLE)], ids=["canvas", "moodle"])
def test_a_row_of_totals_is_nobody(graded, roster, files):
    result = graded(files, roster=roster + "Total,,,,5\n")
    assert "Total" not in result.book and "names no student, and was left out" in result.said


def test_canvas_gets_a_new_column_and_nothing_else_changes(graded):
    result = graded(FROM_CANVAS, roster=CANVAS)
    assert imported(result, "canvas") == with_column(CANVAS, 8, ["Lessons 00, 02", "", "4", "4", "3", "0", "0", ""])
    assert result.totals == {
        "droppedout": 3,
        "Kay, Alan": 0,
        "Lovelace, Ada (11)": 4,
        "Lovelace, Ada (12)": 3,
        "Müller, Zoë": 0,
    }
    assert "not on the roster: droppedout" in result.said and "Handed in nothing: Müller, Zoë" in result.said
    with zipfile.ZipFile(result.out / "canvas-feedback.zip") as archive:
        assert archive.namelist() == ["lovelaceada_11_101_feedback.html", "lovelaceada_LATE_12_102_feedback.html"]
        assert b"3 of 4" in archive.read("lovelaceada_LATE_12_102_feedback.html")


@pytest.mark.parametrize("column", ["week 1", "Week 1 (8)", "8"])
def test_a_column_of_canvas_is_scaled_and_an_excuse_is_kept(graded, column):
    roster = CANVAS.replace("10.00", '"10,00"')
    result = graded(FROM_CANVAS, "--column", column, roster=roster)
    assert imported(result, "canvas") == with_column(roster, 6, ["Week 1 (8)", "", "10,00", "10", "7.5", "0", "EX", ""])
    assert "no new mark for Kay, Alan (excused" in result.said


def test_nobody_gets_a_zero_while_a_hand_in_might_be_theirs(graded):
    result = graded({"ada2/a.ipynb": SOLVED, "zoey/a.ipynb": SOLVED}, roster=CANVAS)
    assert [row[-1] for row in imported(result, "canvas")[3:]] == ["", "3", "", "", ""]


def test_moodles_worksheet_is_filled_in(graded):
    result = graded(FROM_MOODLE, roster=MOODLE)
    assert imported(result, "moodle") == with_column(MOODLE, 4, ["Grade", "75", "25", "0", ""])
    assert [row["late"] for row in result.book.values()] == ["", "yes", "", ""]
    assert "Alan Kay (submitted, but not in this download)" in result.said
    with zipfile.ZipFile(result.out / "moodle-feedback.zip") as archive:
        assert archive.namelist() == [f"Ada Lovelace_{id}_assignsubmission_file_feedback.html" for id in (11, 12)]
    assert not list(graded({}).out.glob("moodle-*"))


@pytest.mark.parametrize(
    ("name", "roster"),
    [
        ("Participant", "Identifier,Status,Grade,Maximum Grade\nParticipant 11,,,6.00"),
        (
            "Al Kay",
            "ID;Vollständiger Name;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)\nTeilnehmer/in11;Al Kay;;6,00;-",
        ),
    ],
    ids=["blind", "German"],
)
def test_other_worksheets_of_moodle(graded, name, roster):
    assert imported(graded({f"{name}_11_assignsubmission_file/a.ipynb": SOLVED}, roster=roster), "moodle")[1][2] == "6"


def test_moodles_gradebook_gets_a_new_column(graded):
    roster = (
        "First name,Last name,Email address,Course total (Real),Last downloaded from this course\nAl,Kay,k@x.org,-,1"
    )
    result = graded({"Al Kay_5_assignsubmission_file/a.ipynb": SOLVED}, roster=roster)
    assert imported(result, "moodle") == with_column(roster, 5, ["Lesson 02", "3"])


@pytest.mark.parametrize(
    ("roster", "options", "reason"),
    [
        (b"", (), "lists no student"),
        (b"PK\x03\x04\0\0", (), "CSV UTF-8"),
        ("Name,Email\nLovelace, Ada,a@x.org", (), "Line 2 .* more cells"),
        ('Name\n"Ada Lovelace\nAlan Kay\n', (), "Line 2 .* quote"),
        ("Somebody Else", (), "No hand-in matches"),
        (CANVAS.replace(",11,", ",1.1E+14,"), (), 'Line 4 .* "1.1E.14"'),
        (CANVAS.replace(",12,", ",11,"), (), "Lines 4 and 5 .* same id"),
        (CANVAS, ("--column", "Week 9"), r'it has: "Essay \(7\)", "Week 1 \(8\)"'),
        (CANVAS.replace("10.00", '"1,000"'), ("--column", "Week 1"), 'Line 3 .* "1,000"'),
        (MOODLE.replace("Maximum grade", "Scale"), (), "Point"),
        (LIST, ("--column", "Name"), "needs a gradebook"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_roster_that_cannot_be_used_stops_everything(graded, tmp_path, roster, options, reason):
    files = {"Ada Lovelace_11_assignsubmission_file/a.ipynb": SOLVED} if "Scale" in str(roster) else FROM_CANVAS
    with pytest.raises(CourseError, match=reason):
        graded(files, *options, roster=roster)
    assert not (tmp_path / "out").exists()


def test_no_report_replaces_the_roster(graded, tmp_path):
    roster = write(tmp_path / "out", {"gradebook.csv": CANVAS.encode()}) / "gradebook.csv"
    with pytest.raises(CourseError, match="would replace"):
        graded(FROM_CANVAS, "--roster", str(roster))
    assert roster.read_bytes() == CANVAS.encode()
