"""Who handed in what, in each platform's download. No kernel is started."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from course_kit.grading.results.reports import page_name
from course_wire.errors import CourseError
from tests.kit.grading.samples import BLANK, FIRST, ROOT, SOLVED, table, within, write, zipped

WHEN = "attempt_2026-03-01-09-30-00"
REPOSITORY = {"start.py": b"", "notebooks/02_history.ipynb": BLANK, "solutions/02_history.ipynb": SOLVED}
# Each download, and each student's total. Lesson 00 has one exercise, and lesson 02 has three.
DOWNLOADS = {
    "canvas": (
        {
            "lovelaceada_12345_67890_00_start_here.ipynb": FIRST,
            "lovelaceada_12345_67891_02_history-1.ipynb": SOLVED,
            "lovelaceada_777_67892_02_history.ipynb": BLANK,
            "hoppergrace_LATE_222_333_Grace Hopper.zip": zipped({"02_history.ipynb": SOLVED}),
            "kayalan_555_link.html": b"",
            "李伟_9_10_10_20_work.ipynb": FIRST,
        },
        {"lovelaceada (12345)": 4, "lovelaceada (777)": 0, "hoppergrace": 3, "kayalan": 0, "李伟": 1},
    ),
    "canvas, anonymous": (
        {"anon_aB3dE_5_a.ipynb": FIRST, "LATE_anon_aB3dE_6_b.ipynb": SOLVED, "anon_12345_text.html": b""},
        {"anon_aB3dE": 4, "anon_12345": 0},
    ),
    "moodle": (
        {
            "Ada Lovelace_123_assignsubmission_file_/02_history.ipynb": SOLVED,
            "Ada Lovelace_123_assignsubmission_onlinetext_/onlinetext.html": b"",
            "Ada Lovelace_124_assignsubmission_file/Ada.zip": zipped({"02_history.ipynb": BLANK}),
        },
        {"Ada Lovelace (123)": 3, "Ada Lovelace (124)": 0},
    ),
    "moodle, without folders": (
        {
            "Zoë B_1_assignsubmission_file_00_start_here.ipynb": FIRST,
            "Zoë B_1_assignsubmission_file_02_history.ipynb": SOLVED,
            "Alan Kay_2_assignsubmission_onlinetext_onlinetext.html": b"",
        },
        {"Zoë B": 4, "Alan Kay": 0},
    ),
    "blackboard": (
        {
            f"Week_1_ada_l_{WHEN}.txt": b"Name: Ada Lovelace (ada_l)\r\nAssignment: Week_1",
            f"Week_1_ada_l_{WHEN}_02_history.ipynb": BLANK,
            "Week_1_ada_l_attempt_2026-03-02-09-30-00_02_history.ipynb": SOLVED,
            f"Week_1_bob_l_{WHEN}_work.zip": zipped({"a.ipynb": FIRST}),
            "Week_1_kay_Versuch_2026-03-01-09-30-00.txt": b"Name: Alan Kay (kay)\n",
        },
        {"Ada Lovelace": 3, "bob_l": 1, "Alan Kay": 0},
    ),
    "brightspace": (
        {
            "101001-55555 - Ada Lovelace - Mar 1, 2026 930 AM/02_history.ipynb": BLANK,
            "101001-55555 - Ada Lovelace - Mar 2, 2026 1015 PM/Ada.zip": zipped({"02_history.ipynb": SOLVED}),
            "101002-55555 - Ada Lovelace - Mar 1, 2026 931 AM - 00_start_here.ipynb": FIRST,
            "101003-55555 - Mary-Jane Kay - Mar 1, 2026 932 AM - notes - final.pdf": b"",
            "index.html": b"",
        },
        {"Ada Lovelace (101001)": 3, "Ada Lovelace (101002)": 1, "Mary-Jane Kay": 0},
    ),
    "google": (
        {
            "Copy of 00_start_here - Ada Lovelace": FIRST,
            "Agents Intro - Ada Lovelace.ipynb": SOLVED,
            "Grace Hopper - 02_history.ipynb": BLANK,
            "02_history.ipynb - Grace Hopper(1)": SOLVED,
            "Alan Kay - Alan Kay.zip": zipped({"02_history.ipynb": BLANK}),
        },
        {"Ada Lovelace": 4, "Grace Hopper": 3, "Alan Kay": 0},
    ),
    "github": (
        within("week-1-submissions/week-1-ada-l", REPOSITORY | {"my-course/02_history.ipynb": SOLVED})
        | within("week-1-submissions/week-1-ada-k", REPOSITORY),
        {"ada-l": 3, "ada-k": 0},
    ),
    "a folder or zip each": (
        {"ada/02_history.ipynb": SOLVED, "bob.zip": zipped({"02_history.ipynb": BLANK}), "bob.zip.old-1": b""},
        {"ada": 3, "bob": 0},
    ),
    "a notebook each": ({"Ada Lovelace.ipynb": SOLVED, "Alan Kay.ipynb": BLANK}, {"Ada Lovelace": 3, "Alan Kay": 0}),
}
PACKINGS = {
    "unzipped": lambda files: (files, ""),
    "zipped": lambda files: ({"all.zip": zipped(files)}, "all.zip"),
    "moved into a folder": lambda files: ({"all.zip": zipped(files), "export.csv": b""}, ""),
    "wrapped twice": lambda files: (within("Downloads/all", files), ""),
    "zipped again": lambda files: ({"a.zip": zipped({"b/c.zip": zipped(within("d", files)), "__MACOSX/b/x": b""})}, ""),
    "beside its zip": lambda files: (within("all", files) | {"all.zip": zipped(files)}, ""),
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("platform", DOWNLOADS)
def test_a_download_gives_its_students_however_it_is_packed(graded, platform, packing):
    files, totals = DOWNLOADS[platform]
    files, path = PACKINGS[packing](files)
    assert graded(files, path=path).totals == totals


@pytest.mark.parametrize(
    ("files", "totals"),
    [
        ({"ada/00_start_here.ipynb": FIRST, "ada/02_history - solved.ipynb": SOLVED}, {"ada": 4}),
        ({"ada/week1/a.ipynb": FIRST, "ada/week 2/b.ipynb": SOLVED}, {"ada": 4}),
        ({"ada/laptop/a.ipynb": BLANK, "ada/desk/a.ipynb": SOLVED, "bob/a.ipynb": BLANK}, {"ada": 3, "bob": 0}),
        ({"ada/lovelaceada_1_2_a.ipynb": SOLVED, "bob/a.ipynb": BLANK}, {"ada": 3, "bob": 0}),
        ({"al-submissions/al-00.ipynb": FIRST, "al-submissions/al-02.ipynb": SOLVED}, {"al-submissions": 4}),
        ({"ada.zip.old-2": zipped({"a.ipynb": SOLVED})}, {"ada": 3}),
        ({"ada_2026_10_05.ipynb": SOLVED, "bob_2026_10_05.ipynb": BLANK}, {"ada_2026_10_05": 3, "bob_2026_10_05": 0}),
        ({"101 - Al Kay.ipynb": SOLVED, "102 - Al Kay.ipynb": BLANK}, {"101 - Al Kay": 3, "102 - Al Kay": 0}),
        ({"ada/a.ipynb": SOLVED, "ada.zip": b"", "Zoe\u0308.zip": b""}, {"ada": 3, "ada.zip": 0, "Zo\u00eb": 0}),
        ({"hw-ada/.git/HEAD": b"", "hw-bob/.git/HEAD": b"", "hw-bob/a.ipynb": SOLVED}, {"ada": 0, "bob": 3}),
    ],
    ids=lambda value: next(iter(value)),
)
def test_nobody_is_split_or_merged(graded, files, totals):
    assert graded(files).totals == totals


CANVAS, MOODLE = DOWNLOADS["canvas"][0], DOWNLOADS["moodle"][0]
PAIR = {"ada/a.ipynb": SOLVED, "bob/a.ipynb": BLANK}


@pytest.mark.parametrize(
    ("files", "seen", "layout", "students"),
    [
        (CANVAS | {"Emailed.zip": zipped({"a.ipynb": FIRST})}, "other: Emailed.zip", "canvas", 6),
        (CANVAS | MOODLE, "moodle: Ada Lovelace_123", "folders", 9),
        ({"a.zip": zipped(CANVAS), "b.zip": zipped(MOODLE)}, "a.zip holds hoppergrace", "folders", 2),
        (within("monday", PAIR) | within("friday", PAIR), "friday holds ada, bob", "folders", 2),
        (PAIR | {"late/Al Kay/a.ipynb": BLANK, "late/Li Wei/a.ipynb": BLANK}, "late holds Al Kay", "folders", 3),
        ({"all/team1/a.ipynb": SOLVED, "all/team2/a.ipynb": BLANK}, "all holds team1, team2", "folders", 1),
        ({"00_start_here.ipynb": FIRST, "02_history (1).ipynb": SOLVED}, "do not say whose", "one", 1),
        (REPOSITORY, "a copy of the course", "one", 1),
        ({"hw_1_101_ada.zip": b"", "hw_1_102_bob.zip": b""}, "share one id", "folders", 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_layout_stops_and_names_the_option_that_settles_it(
    graded, tmp_path, files, seen, layout, students
):
    with pytest.raises(CourseError, match=f"(?s){seen}.*--layout {layout}"):
        graded(files)
    assert not (tmp_path / "out").exists()
    assert len(graded({}, "--layout", layout).totals) == students


def test_what_is_left_out_or_in_doubt_is_said(graded):
    said = graded({"Ada.zip": b"", "Ada (1).zip": b"", "Ada.zip.old-1": b"", "class.xlsx": b""}).said
    assert "Ada.zip.old-1, class.xlsx" in said and "Graded as different people: Ada, Ada (1)." in said


def test_one_bad_file_in_a_download_costs_only_its_owner(graded):
    files = {"a_1_2_a.zip": zipped({"../a.ipynb": SOLVED}), "b_3_4_b.zip": b"half", "c_5_6_c.ipynb": SOLVED}
    assert graded({"all.zip": zipped(files)}, path="all.zip").totals == {"a": 0, "b": 0, "c": 3}


def test_a_broken_download_is_explained(graded):
    with pytest.raises(CourseError, match="all.zip is not a readable zip"):
        graded({"all.zip": zipped(CANVAS)[:999]}, path="all.zip")


def test_the_gradebook_has_a_row_for_each_student(graded):
    book = graded(CANVAS | {"=1+1_4_5_a.ipynb": FIRST}).book
    columns = ["student", "id", "00_start_here", "02_history", "total", "out_of", "late", "note"]
    row = dict(zip(columns, ["hoppergrace", "222", "0", "3", "3", "4", "yes", ""], strict=True))
    assert book["hoppergrace"] == row | {"challenges_passed": "1", "challenges_total": "1"}
    assert book["'=1+1"]["late"] == "" and book["kayalan"]["note"] == "No notebook of theirs could be graded."


def test_a_dry_run_lists_students_files_and_lessons_and_writes_nothing(graded):
    result = graded(CANVAS, "--dry-run")
    lines = [" ".join(line.split()) for line in result.said.splitlines()]
    assert "hoppergrace 222 late 02_history hoppergrace_LATE_222_333_Grace Hopper.zip/02_history.ipynb" in lines
    assert "kayalan 555 - kayalan_555_link.html is not a folder, a zip or a notebook." in lines
    assert "Read as a Canvas download: 5 students" in result.said and not result.out.exists()


def test_a_dry_run_shows_a_long_name_whole_and_as_it_is(graded):
    name = "[red] " + "long " * 30 + "name"
    assert f"{name}  " in graded({f"{name}/a.ipynb": SOLVED}, "--dry-run").said


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_guides_recipe_gets_ignored_work_committed_and_no_key(tmp_path):
    files = {"my-course/02_history.ipynb": SOLVED, "my-course/.env": b"", "my-course/.ipynb_checkpoints/02.ipynb": b""}
    write(tmp_path, files | {".gitignore": (ROOT / ".gitignore").read_bytes()})
    guide = (ROOT / "docs" / "grading.md").read_text(encoding="utf-8")
    (add,) = [line for line in guide.splitlines() if line.startswith("    git add")]
    for command in ("git init -q", add):
        subprocess.run(shlex.split(command), cwd=tmp_path, check=True)
    assert subprocess.check_output(["git", "ls-files"], cwd=tmp_path).split() == [b"my-course/02_history.ipynb"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no ASCII locale")
def test_accents_survive_an_ascii_locale(tmp_path):
    write(tmp_path, {"in/Zoë/é.ipynb": b""})
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run(
        [sys.executable, "-m", "course_kit", "grade", "in", "--out=out", "--no-sandbox"],
        cwd=tmp_path,
        env=plain,
        check=True,
    )
    (row,) = table(tmp_path / "out" / "grades.csv")
    assert row["student"] == "Zoë" and row["note"].startswith("é.ipynb")
    assert (tmp_path / "out" / "feedback" / page_name("Zoë")).exists()
