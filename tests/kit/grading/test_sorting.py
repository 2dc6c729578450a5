"""Reading what was handed in, and deciding which row it belongs to. No kernel is started."""

import io
import json
import os
import stat
import zipfile

import pytest

from course_kit.grading import grade as grading
from course_kit.grading.results.reports import excel_csv, page_name
from course_kit.handins import entries, handins
from course_kit.handins.assignments import assignments, recognise
from course_kit.handins.entries import on_disk
from course_kit.handins.handins import read_notebook
from course_wire.errors import CourseError
from tests.kit.grading.samples import BLANK, COURSE, ROOT, SOLVED, edited, solved_in_the_first_release, write, zipped


def read_student(path):
    return handins.read_student([on_disk(path)])


def link():
    entry = zipfile.ZipInfo("02_history.ipynb")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.fixture(scope="module")
def known():
    return assignments(COURSE)


@pytest.mark.parametrize("name", ["00_start_here", "01_no_memory", "02_history", "03_sessions"])
def test_a_lesson_is_known_by_its_definitions_under_another_name(known, name):
    cells = json.loads((ROOT / "solutions" / f"{name}.ipynb").read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    bare = {"cells": [{"cell_type": "code", "source": text} for text in sources if not text.startswith("check(")]}
    assert recognise(read_notebook("05_tools.ipynb", io.BytesIO(json.dumps(bare).encode())), known) == name


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings_and_line_ends_change_nothing(encoding):
    data = BLANK.decode().replace("\n", "\r\n").encode(encoding)
    plain = read_notebook("a", io.BytesIO(BLANK))
    assert plain.cells and read_notebook("a", io.BytesIO(data)) == plain


@pytest.mark.parametrize(
    "data", [b"", b"[]", b'{"cells": [1]}', b'{"cells": 3}', b'"\xe9"', b"[" * 9999, BLANK[:500]], ids=len
)
def test_a_corrupt_notebook_is_a_problem_not_an_error(data):
    assert "not a readable notebook" in read_notebook("a", io.BytesIO(data)).problem


def test_clutter_is_passed_over_and_zips_are_opened(tmp_path):
    inner = {"é/a.ipynb": BLANK, "__MACOSX/é/a.ipynb": b"x", "é/._a.ipynb": b"x", ".ipynb_checkpoints/a.ipynb": BLANK}
    write(tmp_path, {"b.zip": zipped({"c.zip": zipped(inner)}), ".ipynb_checkpoints/d.ipynb": BLANK, "notes.txt": b""})
    assert [(each.file, each.problem) for each in read_student(tmp_path)] == [("b.zip/c.zip/é/a.ipynb", "")]


BAD_ZIPS = {
    "../a.ipynb would escape": {"../a.ipynb": BLANK},
    "/a.ipynb would escape": {"/a.ipynb": BLANK},
    "C:/a.ipynb would escape": {"C:\\a.ipynb": BLANK},
    "symbolic link": {link(): b"elsewhere"},
    "more than 1 MB": {"a.ipynb": BLANK, "zeros": bytes(2**21)},
    "zips within zips": {"a.zip": zipped({"b.zip": zipped({"a.ipynb": BLANK})})},
    "unusual compression": {"a.zip": zipped({"a.ipynb": BLANK}, zipfile.ZIP_BZIP2)},
    "not a readable zip": {"a.zip": b"PK half a download"},
}


@pytest.mark.parametrize("reason", BAD_ZIPS)
def test_a_dangerous_zip_is_refused(tmp_path, monkeypatch, reason):
    monkeypatch.setattr(entries, "ZIP_MB", 1)
    (handin,) = read_student(write(tmp_path, {"ada.zip": zipped(BAD_ZIPS[reason])}) / "ada.zip")
    assert reason in handin.problem and not handin.cells


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
def test_a_link_in_a_folder_is_not_followed(tmp_path):
    (tmp_path / "a.ipynb").symlink_to(ROOT / "solutions" / "02_history.ipynb")
    (handin,) = read_student(tmp_path)
    assert "symbolic link" in handin.problem and not handin.cells


def test_pages_are_never_shared():
    assert len({page_name(name).lower() for name in ("Ada", "ada", "a da", "a/da")}) == 4


def test_copies_missing_lessons_and_strays_each_get_a_clear_row(graded, monkeypatch):
    monkeypatch.setattr(grading, "AHEAD", 1)
    files = {
        "copies/02_history.ipynb": BLANK,
        "copies/02_history (1).ipynb": SOLVED,
        "empty/notes.txt": b"",
        "everything.zip": zipped({"my-course/02_history.ipynb": BLANK, "solutions/02_history.ipynb": SOLVED}),
        "stray/02_history.ipynb": SOLVED,
        "stray/Untitled.ipynb": b'{"cells": []}',
        "wrong.rar": b"",
    }
    rows = graded(files).rows
    expected = [
        ("copies", "02_history", 3, "2 copies were handed in. 02_history (1).ipynb counted"),
        ("empty", "02_history", 0, "No notebook for this lesson"),
        ("everything", "02_history", 0, "solutions/02_history.ipynb is the course's own solution"),
        ("stray", "02_history", 3, ""),
        ("stray", "", 0, "Untitled.ipynb matches no lesson"),
        ("wrong.rar", "02_history", 0, "not a folder, a zip or a notebook"),
    ]
    for row, (student, lesson, passed, note) in zip(rows, expected, strict=True):
        assert (row["student"], row["lesson"], row["passed"]) == (student, lesson, str(passed)) and note in row["note"]
    rows = graded({}, "--lesson", "3").rows
    assert [(row["lesson"], row["passed"]) for row in rows] == [("03_sessions", "0")] * 5


@pytest.mark.parametrize(
    "files",
    [
        {"solutions/02_history.ipynb": SOLVED},
        {"Solutions/renamed.ipynb": solved_in_the_first_release()},
        {"course/start.py": b"", "course/solutions/02_history.ipynb": edited(SOLVED, "keep_history", "mine = 1")},
        {"course_lib/a.py": b"", "notebooks/a.ipynb": BLANK, "solutions/a.ipynb": SOLVED, "tests/a.ipynb": SOLVED},
    ],
    ids=["today's", "released", "changed", "repository"],
)
def test_our_own_solutions_earn_nothing(graded, files):
    (row,) = graded({f"ada/{name}": data for name, data in files.items()}, "--lesson", "02").rows
    assert row["passed"] == "0" and "is the course's own solution" in row["note"]


def test_the_tests_in_a_zipped_checkout_are_nobodys_work(graded):
    checkout = {"course_lib/a.py": b"", "my-course/a.ipynb": BLANK, "tests/any/b.ipynb": SOLVED, "tests/c.gz": b""}
    (row,) = graded({"ada.zip": zipped(checkout)}, "--lesson", "02").rows
    assert (row["passed"], row["note"]) == ("0", "")


def test_a_students_own_folder_of_solutions_counts(graded):
    assert graded({"ada/solutions/a.ipynb": edited(SOLVED, "keep_history", "mine = 1")}).totals == {"ada": 3}


@pytest.mark.parametrize("newest", ["by number", "by date"])
def test_of_many_versions_the_newest_are_run(graded, tmp_path, newest):
    names = ["02_history.ipynb", *(f"02_history-{number}.ipynb" for number in range(1, 12))]
    right = names[-1] if newest == "by number" else names[0]
    files = {name: SOLVED if name == right else edited(BLANK, "write_a_past", f"x = {name!r}") for name in names}
    folder = write(tmp_path / "in" / "ada", files)
    for name in names:
        os.utime(folder / name, (0, 1_700_000_000 + 10 * ((name == right) == (newest == "by date"))))
    (row,) = graded({}).rows
    assert row["passed"] == row["total"] and f"{right} counted" in row["note"] and "Only the newest 5" in row["note"]


def test_saved_output_may_be_large(graded):
    notebook = json.loads(SOLVED)
    notebook["cells"][1]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "x" * 21 * 2**20}]
    assert graded({"ada/a.ipynb": json.dumps(notebook).encode()}).totals == {"ada": 3}


@pytest.mark.parametrize("name", ["Copy of 02_history", "work - J. R. Smith", "a.ipynb (1)", "a.json", "a.IPYNB.txt"])
def test_a_notebook_is_known_without_its_ending(graded, name):
    colab = json.dumps({"nbformat": 4} | json.loads(SOLVED)).encode()
    files = {f"ada/{name}": SOLVED, "ada/settings.json": b'{"a": 1}', "bob.zip": zipped({name: colab})}
    result = graded(files)
    assert result.totals == {"ada": 3, "bob": 3} and [row["note"] for row in result.rows] == ["", ""]


def test_private_checks_can_be_an_assignment_of_their_own(tmp_path):
    write(tmp_path, {"exam.py": b'@exercise("own", defines="own_answer", hints=[])\ndef own(answer): ...'})
    handin = read_notebook("a", io.BytesIO(b'{"cells": [{"cell_type": "code", "source": "own_answer = 1"}]}'))
    assert recognise(handin, assignments(COURSE, [tmp_path / "exam.py"])) == "exam"


@pytest.mark.parametrize(
    ("source", "reason"),
    [(b"def (", "cannot be read"), (b"", "has no check"), (b'@exercise("keep_history")\ndef f(): ...', "is taken")],
)
def test_a_faulty_file_of_checks_is_explained(tmp_path, source, reason):
    with pytest.raises(CourseError, match=reason):
        assignments(COURSE, [write(tmp_path, {"exam.py": source}) / "exam.py"])


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", "\t=1"])
def test_a_formula_stays_text(name):
    assert excel_csv([[name, "02_history", 0, 3, name]]) == f"\ufeff'{name},02_history,0,3,'{name}\r\n"
