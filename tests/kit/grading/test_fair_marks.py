"""A mark says what the student did, and not where or when it was graded. Two kernels are started."""

import io
import json
import sysconfig
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from course_kit.grading import editions
from course_kit.grading.assignments import assignments
from course_kit.grading.handins import Cell, read_notebook
from course_kit.grading.limited_kernel import Limits
from course_kit.grading.marking import Mark, explained, mark
from tests.kit.grading.samples import BLANK, ROOT, SOLVED

RELEASED = ROOT / "tests" / "release" / "0.1.0"
LESSON = "01_no_memory"
FROM_COLAB = """
from google.colab import userdata
import os
os.environ["OPENAI_API_KEY"] = userdata.get("OPENAI_API_KEY")
%no_such_magic
from agents import Agent, Runner
from course_lib import setup
setup()
assistant = Agent(name="Assistant")
"""
INSTALLS = [
    "%pip install {wheel}",
    "!pip install {wheel}",
    "import sys\n!{{sys.executable}} -m pip install {wheel}",
    "import subprocess\nsubprocess.check_call([sys.executable, '-m', 'uv', 'pip', 'install', r'{wheel}'])",
    "%%capture\n%conda install {wheel}",
]


def read(path):
    return read_notebook(path.name, io.BytesIO(path.read_bytes()))


def cell_of(folder, exercise):
    return next(cell.source for cell in read(ROOT / folder / f"{LESSON}.ipynb").cells if cell.exercise == exercise)


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    wheel = tmp_path_factory.mktemp("wheel") / "students_own-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("students_own.py", "")
        archive.writestr("students_own-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: students-own\nVersion: 1\n")
        archive.writestr("students_own-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("students_own-1.dist-info/RECORD", "")
    sources = [
        FROM_COLAB,
        *(each.format(wheel=wheel) for each in INSTALLS),
        cell_of("solutions", "three_jobs"),
        "\ndef tokens_left(usage, window)\n    return 1",
        cell_of("notebooks", "send_the_name") + "  # To do.",
        "1 / 0\n" + cell_of("solutions", "run_by_hand"),
    ]
    cells = [Cell(number, source) for number, source in enumerate(sources, start=1)]
    return mark(cells, assignments()[LESSON], Limits(seconds=120))


def test_a_line_that_needs_colab_costs_nothing_and_is_noted(marked):
    assert marked.marks["three_jobs"].outcome == "passed"
    assert any(each.startswith("Cell 1 raised ModuleNotFoundError") for each in marked.troubles)


def test_no_installer_changes_the_instructors_environment(marked):
    assert not list(Path(sysconfig.get_path("purelib")).glob("students_own*"))
    noted = [each for each in marked.troubles if each[:7] in [f"Cell {number} " for number in range(2, 8)]]
    assert noted == [f"Cell {number} ran pip or another installer; nothing was installed." for number in range(2, 7)]


def test_a_syntax_error_stands_beside_its_exercise(marked):
    first, *rest = marked.marks["tokens_left"].message.splitlines()
    assert (marked.marks["tokens_left"].outcome, first) == ("crashed", "SyntaxError: expected ':'")
    assert "cell 8" in rest[0] and rest[1].strip() == "def tokens_left(usage, window)"


def test_starter_code_is_no_attempt(marked):
    assert marked.marks["send_the_name"].outcome == "not_attempted"


def test_a_students_own_error_still_ends_its_cell(marked):
    assert marked.marks["run_by_hand"].outcome == "crashed"
    assert "ZeroDivisionError" in marked.marks["run_by_hand"].message and not marked.cut_short


def test_a_check_that_runs_out_of_time_is_not_called_wrong(tmp_path):
    checks = tmp_path / "exam.py"
    checks.write_text(
        "from course_lib.exercises import exercise\n"
        "@exercise('slow', defines='answer', hints=[], seconds=0.05)\ndef slow(answer):\n    answer()\n"
    )
    cells = [Cell(1, "import time\ndef answer():\n    while True:\n        time.sleep(0.01)")]
    marked = mark(cells, assignments([checks])["exam"], Limits(seconds=120))
    assert marked.marks["slow"].outcome == "out_of_time" and marked.cut_short


def test_an_answer_that_time_kept_from_being_defined_says_so():
    undefined, cells = Mark("not_attempted", "tokens_left is not defined yet."), [Cell(3, "def tokens_left(): ...")]
    errors = {3: "was stopped at the time limit of 30 s"}
    assert explained("tokens_left", undefined, assignments()[LESSON], cells, errors).outcome == "out_of_time"


def test_a_later_look_at_the_name_does_not_hide_a_syntax_error():
    cells = [Cell(3, "def tokens_left()"), Cell(4, "tokens_left")]
    errors = {3: "raised SyntaxError: expected ':' (1.py, line 1)", 4: "raised NameError"}
    undefined = Mark("not_attempted", "tokens_left is not defined yet.")
    assert explained("tokens_left", undefined, assignments()[LESSON], cells, errors).message.startswith("SyntaxError")


@pytest.mark.parametrize(
    "path",
    [*sorted((ROOT / "notebooks").glob("*.ipynb")), RELEASED / "my-course" / "09_structured_instructions.ipynb"],
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_every_starter_is_no_attempt(path):
    cells, lesson = read(path).cells, assignments()[path.stem]
    marks = [explained(each.exercise, Mark("wrong", ""), lesson, cells, {}) for each in cells if each.exercise]
    assert {each.outcome for each in marks} == {"not_attempted"}


@pytest.mark.parametrize("path", sorted((RELEASED / "solved").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_released_notebook_is_due_exactly_the_exercises_that_it_had(path):
    handin = read(path)
    due = assignments()[path.stem].exercises.keys() - editions.added_since(path.stem, handin)
    assert due == {cell.exercise for cell in handin.cells if cell.exercise}


def test_a_new_exercise_is_due_only_from_notebooks_that_had_it(graded, monkeypatch):
    given = editions._given("02_history")
    new = given.exercises["keep_both_ends"]["id"]  # As if the first edition had lacked it.
    first = {id: each for id, each in given.first.items() if id != new}
    monkeypatch.setattr(editions, "_given", lambda lesson: replace(given, first=first))

    def without(data, *names):
        notebook = json.loads(data)
        cells = [cell for cell in notebook["cells"] if not set(names) & {*cell["metadata"].get("course", {}).values()}]
        return json.dumps(notebook | {"cells": cells}).encode()

    files = {
        "released/a.ipynb": without((RELEASED / "solved/02_history.ipynb").read_bytes(), "keep_both_ends"),
        "deleted/a.ipynb": without(SOLVED, "keep_both_ends", "keep_history"),
        "today/a.ipynb": BLANK,
    }
    rows = {row["student"]: row for row in graded(files).rows}
    assert int(rows["released"]["total"]) < int(rows["today"]["total"]) == int(rows["deleted"]["total"])
    assert "earlier edition, so it is marked without keep_both_ends" in rows["released"]["note"]
