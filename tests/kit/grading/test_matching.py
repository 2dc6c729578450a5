"""Matching hand-ins to a roster by name or username, in any script. No kernel is started."""

import shutil
import subprocess

import pytest

from tests.kit.grading.samples import BLANK, FIRST, SOLVED, within, write, zipped

BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator
#101002,#ada,Lovelace,Ada,#
#101001,#aking,King-Noel,Ada,#
"""


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("山田太郎", "山田 太郎"),
        ("山田\u3000太郎", "山田太郎"),
        ("太郎 山田", "山田太郎"),
        ("ｺﾞﾄｳ ﾕｳｷ", "ゴトウ ユウキ"),
        ("スミス・ジョン", "ジョン スミス"),
        ("כהן דוד", "דָּוִד כֹּהֵן"),
        ("ПЕТРОВ_Петр", "Пётр Петров"),
        ("Soren Ostby", "Søren Østby"),
        ("Soeren Oestby", "Søren Østby"),
        ("Lukasz Strauss", "Łukasz Strauß"),
        ("Zoë Muller", "Zoë Müller"),
        ("Isik Yilmaz", "Işık Yılmaz"),
        ("सीता शर्मा (1)", "शर्मा सीता"),
        ("østbysøren_1_2_a", "Søren Østby"),
        ("петровиван_1_2_a", "Иван Петров"),
        ("obrienmaryjane_1_2_a", "Mary-Jane O'Brien"),
    ],
)
def test_a_name_matches_however_it_is_written(graded, written, name):
    files = {f"{written}.ipynb": SOLVED}
    assert graded(files, roster=f"Name\n{name}\nAl Kay").totals == {name: 3, "Al Kay": 0}


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("ゴトウ ユウキ", "コトウ ユウキ"),
        ("राम शर्मा", "रमा शर्मा"),
        ("Lê Văn Hùng", "Lê Văn Hưng"),
        ("มานี ใจดี", "มาน ใจดี"),
    ],
)
def test_a_mark_that_makes_another_name_is_not_dropped(graded, written, name):
    files = {f"{written}.ipynb": SOLVED, "Al Kay.ipynb": FIRST}
    assert graded(files, roster=f"Name\n{name}\nAl Kay").totals == {written: 3, name: 0, "Al Kay": 1}


def test_a_number_from_another_system_never_outweighs_a_name(graded):
    roster = "Name,ID\nAda Smith,1\nAda Lovelace,2\nLi Wei,3\nBob Kay,4"
    files = {"lovelaceada_1_5_a.ipynb": SOLVED, "williamsjo_3_6_a.ipynb": SOLVED, "kayrobert_4_7_a.ipynb": FIRST}
    totals = {"Ada Smith": 0, "Ada Lovelace": 3, "Li Wei": 0, "williamsjo": 3, "Bob Kay": 1}
    assert graded(files, roster=roster).totals == totals


def test_two_of_one_name_have_their_ids_wherever_they_are_named(graded):
    roster = (
        "Identifier,Full name,Grade,Maximum grade\n"
        "Participant 11,Ada Lovelace,,4\nParticipant 12,Al Kay,,4\nParticipant 13,AL KAY,,4"
    )
    result = graded({f"Ada Lovelace_{id}_assignsubmission_file/a.ipynb": SOLVED for id in (11, 99)}, roster=roster)
    assert list(result.totals) == ["Ada Lovelace (11)", "Ada Lovelace (99)", "Al Kay (12)", "AL KAY (13)"]
    assert "Handed in nothing: Al Kay (12); AL KAY (13)." in result.said


def test_words_of_a_script_without_capitals_are_not_taken_for_people(graded):
    files = {
        "山田太郎.zip": zipped({"第一週/a.ipynb": FIRST, "第二週/a.ipynb": SOLVED}),
        "鈴木花子.zip": zipped({"02_history.ipynb": BLANK, "02_history - コピー.ipynb": SOLVED}),
    }
    assert graded(files).totals == {"山田太郎": 4, "鈴木花子": 3}


@pytest.mark.parametrize(
    "date",
    [
        "Mar 1, 2026 930 AM",
        "1 March, 2026 9_30 PM",
        "1 mars 2026 09 h 30",
        "1 de mar. de 2026 0930",
        "2026-03-01 0930",
        "01-03-26 930",
        "01.03.2026 09.30",
        "2026年3月1日 上午 930",
    ],
)
@pytest.mark.parametrize("joint", ["/", " - ", " - Copy - 2026 1200 - "])
def test_brightspace_is_matched_by_name_and_not_by_its_number(graded, date, joint):
    files = {
        f"101001-55555 - Ada Lovelace - {date}{joint}a.ipynb": SOLVED,
        f"101001-55555 - Ada Lovelace - Mar 2, 2026 1005 PM{joint}b.ipynb": FIRST,
        f"101002-55555 - Ada King-Noel - {date}{joint}a.ipynb": BLANK,
    }
    result = graded(files, roster=BRIGHTSPACE)
    assert result.totals == {"Ada Lovelace": 4, "Ada King-Noel": 0} and "a Brightspace download" in result.said


def test_a_username_in_brightspaces_names_tells_two_of_one_name_apart(graded):
    files = {"7-55555 - aking - Ada Lovelace - Mar 1, 2026 930 AM/a.ipynb": SOLVED}
    roster = "Name,Username\nAda Lovelace,ada\nAda Lovelace,aking"
    totals = graded(files, "--layout", "brightspace", roster=roster).totals
    assert totals == {"Ada Lovelace (ada)": 0, "Ada Lovelace (aking)": 3}


USERNAMES = "Name,GitHub\nAda Lovelace,ada-l\nAda King,ada-k\nLi Wei,l\nAl Kay,AlKay"
CLONED = {"Ada Lovelace": 3, "Ada King": 0, "Li Wei": 0, "Al Kay": 1}


@pytest.mark.parametrize("form", ["{}", "agents-2026-{}", "agents_{}", "{}-agents-course", "cs1-{}-hw"])
@pytest.mark.parametrize("git", [".git/HEAD", ".git"])
@pytest.mark.parametrize("packed", [False, True])
def test_any_folder_of_clones_is_matched_by_username(graded, form, git, packed):
    files = {"repos/usernames.txt": b""}
    for user, data in {"ada-l": SOLVED, "ada-k": BLANK, "alkay": FIRST}.items():
        files |= within(f"repos/{form.format(user)}", {git: b"", "my-course/a.ipynb": data})
    result = graded({"all.zip": zipped(files)} if packed else files, roster=USERNAMES)
    assert result.totals == CLONED and "a cloned repository for each student" in result.said


def test_usernames_that_begin_alike_are_not_cut_short(graded):
    files = {"ada-l/.git": b"", "ada-l/a.ipynb": SOLVED, "ada-k/.git": b""}
    assert graded(files, roster=USERNAMES).totals == CLONED | {"Al Kay": 0}


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_real_clones_are_graded(graded, tmp_path):
    def git(*arguments, cwd=tmp_path):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@x.org", *arguments], cwd=cwd, check=True)

    for user, data in {"ada-l": SOLVED, "alkay": FIRST}.items():
        remote = write(tmp_path / user, {"my-course/02_history.ipynb": data})
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Hand in"]):
            git(*command, cwd=remote)
        git("clone", "-q", "--depth", "1", remote.as_uri(), f"in/{user}")
    assert graded({}, roster=USERNAMES).totals == CLONED


@pytest.mark.parametrize("headings", ["Apellido 1,Apellido 2,Nombre", "Apellido paterno,Apellido materno,Nombre"])
def test_a_second_surname_is_not_taken_for_the_first(graded, headings):
    roster = f"{headings}\nGarcía,López,Ana\nLópez,Ruiz,Ana\n"
    result = graded({"Ana García/a.ipynb": BLANK, "Ana López/a.ipynb": SOLVED}, roster=roster)
    assert result.totals == {"Ana García López": 0, "Ana López": 3, "Ana López Ruiz": 0}
    assert "Ana García was taken for Ana García López" in result.said and "not on the roster: Ana López." in result.said


@pytest.mark.parametrize(
    ("roster", "folder", "student"),
    [
        ("Voornaam,Tussenvoegsel,Achternaam\nJan,de,Vries\nEls,,Bakker", "Jan de Vries", "Jan de Vries"),
        ("ФИО\nПетров Иван Сергеевич\nСмирнова Анна Ивановна", "Анна Смирнова", "Смирнова Анна Ивановна"),
        ("Nom,Matricule\nAl Kay,2.0061234E+07\nBo Li,2.0061235E+07", "20061234", "Al Kay"),
        ("Name,GitHub\nAl Kay,@ak1\nBo Li,bl2", "ak1", "Al Kay"),
        ("Name,GitHub\nAl Kay,https://github.com/ak1/\nBo Li,bl2", "ak1", "Al Kay"),
    ],
)
def test_other_ways_to_write_one_person(graded, roster, folder, student):
    assert graded({f"{folder}/a.ipynb": SOLVED}, roster=roster).totals[student] == 3


def test_part_of_a_name_never_adds_to_someone_who_has_handed_in(graded):
    files = {"Ana López Ruiz/a.ipynb": BLANK, "Ana Ruiz/a.ipynb": SOLVED}
    assert graded(files, roster="Ana López Ruiz").totals == {"Ana López Ruiz": 0, "Ana Ruiz": 3}


def test_an_unmatched_hand_in_with_a_students_name_keeps_them_from_a_zero(graded):
    roster = "Student,ID,SIS Login ID,Section\nPoints Possible,,,\nAda Lovelace,1,a,A\nAlan Turing,555,b,A\n"
    result = graded({"lovelaceada_1_11_a.ipynb": SOLVED, "turingalan_2_22_a.ipynb": SOLVED}, roster=roster)
    assert "no new mark for Alan Turing" in result.said
