"""A mark says what the student did, and not where or when it was graded. Four kernels are started."""

import io
import sysconfig
import zipfile
from pathlib import Path

import pytest

from course_kit.grading.running.failures import Cause, Failure
from course_kit.grading.running.limited_kernel import Limits, limited_kernel
from course_kit.grading.running.marking import explained, mark
from course_kit.grading.running.marks import Mark
from course_kit.grading.running.sandbox import Sandbox
from course_kit.handins.assignments import assignments
from course_kit.handins.handins import Cell, read_notebook
from tests.kit.grading.samples import ROOT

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
INSTALLS = """
%pip install students-own
import shlex, subprocess, sys
!{shlex.quote(sys.executable)} -m pip install students-own
subprocess.check_call([sys.executable, "-m", "pip", "install", "students-own"])
open("/no/such/folder/notes.txt", "w")
"""


def read(path):
    return read_notebook(path.name, io.BytesIO(path.read_bytes()))


def cell_of(folder, exercise):
    return next(cell.source for cell in read(ROOT / folder / f"{LESSON}.ipynb").cells if cell.exercise == exercise)


@pytest.fixture(scope="module")
def marked(sandbox):
    sources = [
        FROM_COLAB,
        INSTALLS + cell_of("solutions", "three_jobs"),
        "if True:\n        a = 1\n    b = 2",
        "import os\nos.listdir(os.path.abspath('missing'))",
        "\ndef tokens_left(usage, window)\n    return 1",
        cell_of("notebooks", "send_the_name") + "  # To do.",
        "1 / 0\n" + cell_of("solutions", "run_by_hand"),
        "%reset -f",
    ]
    cells = [Cell(number, source) for number, source in enumerate(sources, start=1)]
    return mark(cells, assignments()[LESSON], Limits(sandbox, seconds=120))


def test_a_line_that_needs_colab_or_an_installer_costs_nothing_and_is_noted(marked):
    assert marked.marks["three_jobs"].outcome == "passed"
    assert any(each.startswith("Cell 1 raised ModuleNotFoundError") for each in marked.troubles)


def test_no_installer_changes_the_instructors_environment(sandbox, require):
    require(sandbox is not Sandbox.none, "needs a sandbox")
    wheel, name = io.BytesIO(), "students_own-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("students_own.py", "")
        archive.writestr("students_own-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: students-own\nVersion: 1\n")
        archive.writestr("students_own-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("students_own-1.dist-info/RECORD", "")
    pip = f"subprocess.run([sys.executable, '-m', 'pip', 'install', {name!r}], capture_output=True, text=True).stderr"
    with limited_kernel(Limits(sandbox)) as kernel:
        (kernel.scratch.work / name).write_bytes(wheel.getvalue())
        _, said = kernel.evaluate("import IPython, subprocess, sys", f"IPython.display.JSON([{pip}])", 120)
    assert "Could not install packages" in said[0]
    assert not list(Path(sysconfig.get_path("purelib")).glob("students_own*"))


def test_no_note_names_a_temporary_file(marked):
    assert marked.troubles[2].startswith("Cell 3 has a syntax error on line 3 (IndentationError: unindent")
    assert marked.troubles[3].startswith("Cell 4 raised FileNotFoundError") and "course-grade" not in marked.troubles[3]
    assert marked.troubles[4] == "Cell 5 has a syntax error on line 1 (SyntaxError: expected ':')."


def test_a_syntax_error_stands_beside_its_exercise(marked):
    first, *rest = marked.marks["tokens_left"].message.splitlines()
    assert (marked.marks["tokens_left"].outcome, first) == ("crashed", "SyntaxError: expected ':'")
    assert "cell 5" in rest[0] and rest[1].strip() == "def tokens_left(usage, window)"


def test_starter_code_is_no_attempt(marked):
    assert marked.marks["send_the_name"].outcome == "not_attempted"


def test_a_students_own_error_still_ends_its_cell(marked):
    assert marked.marks["run_by_hand"].outcome == "crashed"
    assert "ZeroDivisionError" in marked.marks["run_by_hand"].message and not marked.cut_short


def test_a_slow_answer_and_a_faulty_check_are_not_called_wrong(tmp_path, sandbox):
    checks = tmp_path / "exam.py"
    checks.write_text(
        "from course_lib.exercises import exercise\n"
        "@exercise('slow', defines='answer', hints=[], seconds=0.05)\ndef slow(answer):\n    answer()\n"
        "@exercise('our_slip', defines='other', hints=[])\ndef our_slip(other):\n    isclose(1, 1)\n"
        "@exercise('their_slip', defines='other', hints=[])\ndef their_slip(other):\n    other()\n"
    )
    cells = [Cell(1, "import time\ndef answer():\n    while True:\n        time.sleep(0.01)\nother = lambda: typo")]
    marked = mark(cells, assignments([checks])["exam"], Limits(sandbox, seconds=120))
    assert marked.cut_short and [(each.outcome, each.reason) for each in marked.marks.values()] == [
        ("out_of_time", "timeout"),
        ("crashed", "broken_check"),
        ("crashed", None),
    ]


def test_an_answer_that_time_kept_from_being_defined_says_so():
    undefined, cells = Mark("not_attempted", "Pas encore.", "undefined"), [Cell(3, "def tokens_left(): ...")]
    errors = {3: Failure(Cause.timeout, "a été arrêtée")}
    assert explained("tokens_left", undefined, assignments()[LESSON], cells, errors).outcome == "out_of_time"


def test_a_later_look_at_the_name_does_not_hide_a_syntax_error():
    cells = [Cell(3, "def tokens_left()"), Cell(4, "tokens_left")]
    errors = {
        3: Failure(Cause.syntax, "", "SyntaxError: expected ':'", 1),
        4: Failure(Cause.raised, "raised NameError"),
    }
    undefined = Mark("not_attempted", "Pas encore.", "undefined")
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
def test_a_notebook_of_the_first_release_has_every_exercise_that_counts(path):
    assert set(assignments()[path.stem].counted) == {cell.exercise for cell in read(path).cells if cell.exercise}


def test_a_notebook_of_the_first_release_gets_its_marks(sandbox):
    marked = mark(read(RELEASED / "solved/02_history.ipynb").cells, assignments()["02_history"], Limits(sandbox, 120))
    assert (marked.passed, len(marked.marks), marked.challenges_passed) == (3, 3, 0)
