"""A hand-in that is named for a group counts for each of its members. No kernel is started."""

import zipfile

import pytest

from course_wire.errors import CourseError
from tests.kit.grading.samples import BLANK, FIRST, SOLVED, table, within, zipped

ROSTER = "Name,ID,Group\nAda Lovelace,101,{0}\nAl Kay,102,{0}\nLi Wei,103,{1}\nZoë Müller,104,"
TEAMS = ROSTER.format("Team 1", "Team 10")
SHARED = {"Ada Lovelace": 3, "Al Kay": 3, "Li Wei": 1, "Zoë Müller": 0}
CANVAS = """\
Student,ID,SIS Login ID,Section,Group
    Points Possible,,,,
"Lovelace, Ada",11,ada,A,Team 1
"Kay, Al",12,al,A,Team 1
"Wei, Li",13,li,A,Team 10
"""
MOODLE = """\
Identifier,Full name,Status,Group,Grade,Maximum grade,Grade can be changed,Last modified (grade)
Participant 11,Ada Lovelace,Submitted for grading,Team 1,,4.00,Yes,-
Participant 12,Al Kay,Submitted for grading,Team 1,,4.00,Yes,-
Participant 13,Li Wei,Submitted for grading,Team 10,,4.00,Yes,-
"""


def marks(result, platform):
    """The imported marks of the people whose ids are 11, 12 and 13."""
    id, column = ("Identifier", "Grade") if platform == "moodle" else ("ID", "Lessons 00, 02")
    rows = {row[id][-2:]: row[column] for row in table(result.out / f"{platform}-import.csv")}
    return [rows.get(each, "") for each in ("11", "12", "13")]


@pytest.mark.parametrize("groups", [("Team 1", "Team 10"), ("Group 1", "Group 10"), ("1", "10")], ids="/".join)
@pytest.mark.parametrize(
    "form",
    [
        "Team {}.ipynb",
        "group-0{}/a.ipynb",
        "team{}_77{}_5_a.ipynb",
        "Team {}_77{}_assignsubmission_file/a.ipynb",
        "77{}-55555 - Team {} - Mar 1, 2026 930 AM/a.ipynb",
        "Week 1_Team {}_attempt_2026-03-01-09-30-00_a.ipynb",
        "Team {} (2)/a.ipynb",
    ],
)
def test_each_member_gets_the_groups_mark(graded, groups, form):
    result = graded({form.format(1, 1): SOLVED, form.format(10, 10): FIRST}, roster=ROSTER.format(*groups))
    assert result.totals == SHARED and groups[0] in result.book["Al Kay"]["note"]


@pytest.mark.parametrize(
    ("groups", "names"),
    [
        (("Team 1", "Team 10"), ("02_history - Team 1.ipynb", "Team 10 final v2.ipynb")),
        (("A", "B"), ("Team A.ipynb", "hw1 Gruppe B.ipynb")),
        (("The Rockets", "Équipe Étoile"), ("therockets_7_8_a.ipynb", "équipeétoile_9_10_a.ipynb")),
        (("Lab 1-2", "Lab 12"), ("lab_1-2.ipynb", "lab12.ipynb")),
        (("1", "2"), ("第1组.ipynb", "G2.ipynb")),
        (("1", "2"), ("Skupina 1.ipynb", "Ryhmä 2.ipynb")),
        (("Rockets", "Comets"), ("hw-3-rockets/a.ipynb", "hw-3-comets/a.ipynb")),
    ],
)
def test_a_groups_name_may_be_written_in_other_ways(graded, groups, names):
    assert graded(dict(zip(names, [SOLVED, FIRST], strict=True)), roster=ROSTER.format(*groups)).totals == SHARED


def test_the_rosters_groups_show_where_the_class_is(graded):
    files = within("all", {"Team 1.zip": zipped({"a.ipynb": SOLVED}), "Team 10/a.ipynb": BLANK})
    assert graded({"all.zip": zipped(files)}, path="all.zip", roster=TEAMS).totals == SHARED | {"Li Wei": 0}


def test_one_groups_zip_is_graded_for_its_members_only(graded):
    result = graded({"Team 1.zip": zipped({"02_history.ipynb": SOLVED})}, path="Team 1.zip", roster=TEAMS)
    assert result.totals == {"Ada Lovelace": 3, "Al Kay": 3}


@pytest.mark.parametrize("name", ["Team 100", "Team 1-0", "Team 2 v1", "hw 1", "Bob Team 1"])
def test_a_name_that_only_resembles_a_groups_is_nobodys(graded, name):
    result = graded({f"{name}/a.ipynb": SOLVED, "Li Wei/a.ipynb": FIRST}, roster=ROSTER.format("1", "10"))
    assert result.totals == {name: 3, "Ada Lovelace": 0, "Al Kay": 0, "Li Wei": 1, "Zoë Müller": 0}


@pytest.mark.parametrize(
    ("start", "roster"), [("student", ROSTER.format("1", "2")), ("team", "Name,ID\nAda Lovelace,1\nAl Kay,2")]
)
def test_a_persons_number_and_a_groups_are_not_confused(graded, start, roster):
    with pytest.raises(CourseError, match="No hand-in matches"):
        graded({f"{start}-1/a.ipynb": SOLVED, f"{start}-2/a.ipynb": BLANK}, roster=roster)


def test_a_members_own_hand_in_is_theirs_alone_and_adds_to_the_groups(graded):
    result = graded({"Team 1/a.ipynb": FIRST, "Al Kay/a.ipynb": SOLVED, "Zoë Müller/a.ipynb": BLANK}, roster=TEAMS)
    assert result.totals == {"Ada Lovelace": 1, "Al Kay": 4, "Li Wei": 0, "Zoë Müller": 0}
    assert "best counts for each lesson: Al Kay." in result.said


def test_a_person_in_two_groups_has_the_work_of_both(graded):
    roster = "Name,Group,Team\nAda Lovelace,Red,Blue\nAl Kay,Red,\nLi Wei,,Blue"
    result = graded({"Red/a.ipynb": FIRST, "Blue/a.ipynb": SOLVED}, roster=roster)
    assert result.totals == {"Ada Lovelace": 4, "Al Kay": 1, "Li Wei": 3}


@pytest.mark.parametrize(
    ("name", "groups"),
    [
        ("103", ("103", "2")),
        ("Li Wei", ("Li Wei", "2")),
        ("Gruppe 1", ("Team 1", "Group 1")),
        ("hw2 103", ("hw2 103", "2")),
        ("Li Wei final", ("Li Wei", "2")),
    ],
)
def test_a_name_with_two_meanings_is_never_guessed(graded, name, groups):
    with pytest.raises(CourseError, match=f'{name} could belong to the group "{groups[0]}" or to'):
        graded({f"{name}/a.ipynb": SOLVED}, roster=ROSTER.format(*groups))


def test_a_group_of_one_may_have_its_members_name(graded):
    assert graded({"Li Wei/a.ipynb": SOLVED}, roster=ROSTER.format("1", "Li Wei")).totals["Li Wei"] == 3


def test_canvas_marks_every_member_and_takes_feedback_for_the_one_whose_id_it_gave(graded):
    result = graded({"team1_LATE_11_5_a.ipynb": SOLVED, "team10_13_6_a.ipynb": FIRST}, roster=CANVAS)
    assert marks(result, "canvas") == ["3", "3", "1"] and result.book["Kay, Al"]["late"] == "yes"
    with zipfile.ZipFile(result.out / "canvas-feedback.zip") as archive:
        assert b"Lovelace, Ada" in archive.read("team1_LATE_11_5_feedback.html") and len(archive.namelist()) == 2


@pytest.mark.parametrize("name", ["rockets", "teamlovelace"])
def test_with_no_group_column_the_other_members_get_no_zero(graded, name):
    roster = "\n".join(line.rpartition(",")[0] for line in CANVAS.splitlines())
    result = graded({f"{name}_11_5_a.ipynb": SOLVED, "weili_13_6_a.ipynb": FIRST}, roster=roster)
    assert marks(result, "canvas") == ["3", "", "1"] and "Group column" in result.said


@pytest.mark.parametrize(
    "names",
    [
        {"Team 1_13": SOLVED, "Team 10_11": FIRST},
        {"Team 1-Ada Lovelace_11": SOLVED, "Team 1-Al Kay_12": SOLVED, "Team 10-Li Wei_13": FIRST},
    ],
    ids=["a group's number is not a participant's", "a copy for each member"],
)
def test_moodles_team_submissions(graded, names):
    files = {f"{name}_assignsubmission_file/a.ipynb": data for name, data in names.items()}
    assert marks(graded(files, roster=MOODLE), "moodle") == ["3", "3", "1"]
    assert graded({}, roster=TEAMS).totals == SHARED


def test_brightspace_may_name_the_member_who_handed_in(graded):
    files = {
        "7-55555 - Team 1 - Ada Lovelace - Mar 1, 2026 930 AM/a.ipynb": BLANK,
        "7-55555 - Team 1 - Al Kay - Mar 2, 2026 930 AM/a.ipynb": SOLVED,
        "8-55555 - Team 10 - Li Wei - Mar 2, 2026 930 AM/a.ipynb": FIRST,
    }
    assert graded(files, roster=TEAMS).totals == SHARED
    assert "counts only for Li Wei" in graded({}, roster="Ada Lovelace\nAl Kay\nLi Wei").said


@pytest.mark.parametrize("headings", ["Tutorial group,Project team", "Group,Team"])
def test_tutorial_group_1_is_not_project_team_1(graded, headings):
    roster = f"Name,{headings}\nAda,1,2\nAlan,1,1\nNed,2,1\nBo,2,2\n"
    result = graded({"Team 1/a.ipynb": SOLVED, "Team 2/a.ipynb": BLANK}, roster=roster)
    assert result.totals == {"Ada": 0, "Alan": 3, "Ned": 3, "Bo": 0}


def test_a_group_column_may_follow_the_assignments_of_an_export(graded):
    roster = "Student,ID,SIS Login ID,Section,Team work (5),Team Current Score,Group\nPoints Possible,,,,1,,\n"
    roster += "Ada,1,a,A,1,2,Team 1\nAlan,2,b,A,1,1,Team 1\nBo,3,c,A,1,1,Team 2\n"
    assert graded({"team1_1_11_a.ipynb": SOLVED}, roster=roster).totals == {"Ada": 3, "Alan": 3, "Bo": 0}
