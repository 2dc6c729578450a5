"""A mark says what the student did, and not where or when it was graded. Four kernels are started."""

import io
import sysconfig
import zipfile
from pathlib import Path

import pytest

from course_kit.grading.marker.failures import Cause, CellFailure
from course_kit.grading.marker.limited_kernel import Limits, limited_kernel
from course_kit.grading.marker.marking import mark, refine_result
from course_kit.grading.marker.marks import ExerciseResult
from course_kit.grading.marker.sandbox import Sandbox
from course_kit.handins.assignments import assignments, recognise
from course_kit.handins.handins import CodeCell, read_notebook
from tests.kit.grading.samples import COURSE, RELEASED, ROOT, solved_in_the_first_release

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
PRIVATE = """
from course_lib.exercises import exercise, expect

@exercise("hard", defines="spoil", hints=[], challenge=True, seconds=0.05)
def hard(spoil):
    spoil()

@exercise("easy", defines="answers", hints=[])
def easy(answers):
    expect(answers == [42], "It has gone.")
"""


def read(path):
    return read_notebook(path.name, io.BytesIO(path.read_bytes()))


def cell_of(folder, exercise):
    return next(cell.source for cell in read(ROOT / folder / f"{LESSON}.ipynb").cells if cell.exercise == exercise)


@pytest.fixture(scope="module")
def marked(sandbox, tmp_path_factory):
    (checks := tmp_path_factory.mktemp("private") / "lesson_01.py").write_text(PRIVATE, encoding="utf-8")
    sources = [
        FROM_COLAB,
        INSTALLS + cell_of("solutions", "three_jobs"),
        "if True:\n        a = 1\n    b = 2",
        "import os\nos.listdir(os.path.abspath('missing'))",
        "\ndef tokens_left(usage, window)\n    return 1",
        cell_of("notebooks", "send_the_name") + "  # To do.",
        "1 / 0\n" + cell_of("solutions", "run_by_hand"),
        "answers = [42]\ndef spoil():\n    while True:\n        answers.clear()",
        "%reset -f",
    ]
    cells = [CodeCell(number, source) for number, source in enumerate(sources, start=1)]
    return mark(cells, assignments(COURSE, [checks])[LESSON], Limits(sandbox, seconds=120))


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
    third, fourth, fifth = (each for each in marked.troubles if each.startswith(("Cell 3 ", "Cell 4 ", "Cell 5 ")))
    assert third.startswith("Cell 3 has a syntax error on line 3 (IndentationError: unindent")
    assert fourth.startswith("Cell 4 raised FileNotFoundError") and "course-grade" not in fourth
    assert fifth == "Cell 5 has a syntax error on line 1 (SyntaxError: expected ':')."


def test_a_syntax_error_stands_beside_its_exercise(marked):
    first, *rest = marked.marks["tokens_left"].message.splitlines()
    assert (marked.marks["tokens_left"].outcome, first) == ("crashed", "SyntaxError: expected ':'")
    assert "cell 5" in rest[0] and rest[1].strip() == "def tokens_left(usage, window)"


def test_starter_code_is_no_attempt(marked):
    assert marked.marks["send_the_name"].outcome == "not_attempted"


def test_a_students_own_error_still_ends_its_cell(marked):
    assert marked.marks["run_by_hand"].outcome == "crashed"
    assert "ZeroDivisionError" in marked.marks["run_by_hand"].message and not marked.cut_short


def test_a_challenge_that_does_harm_and_never_ends_costs_nothing(marked):
    assert marked.marks["easy"].outcome == "passed" and "hard" not in marked.marks and not marked.cut_short
    assert marked.challenges["hard"].outcome == "out_of_time"


def test_a_slow_answer_and_a_faulty_check_are_not_called_wrong(tmp_path, sandbox):
    checks = tmp_path / "exam.py"
    checks.write_text(
        "from course_lib.exercises import exercise\n"
        "@exercise('slow', defines='answer', hints=[], seconds=0.05)\ndef slow(answer):\n    answer()\n"
        "@exercise('our_slip', defines='other', hints=[])\ndef our_slip(other):\n    isclose(1, 1)\n"
        "@exercise('their_slip', defines='other', hints=[])\ndef their_slip(other):\n    other()\n"
    )
    cells = [CodeCell(1, "import time\ndef answer():\n    while True:\n        time.sleep(0.01)\nother = lambda: typo")]
    marked = mark(cells, assignments(COURSE, [checks])["exam"], Limits(sandbox, seconds=120))
    assert marked.cut_short and [(each.outcome, each.reason) for each in marked.marks.values()] == [
        ("out_of_time", "timeout"),
        ("crashed", "broken_check"),
        ("crashed", None),
    ]


def test_an_answer_that_time_kept_from_being_defined_says_so():
    undefined, cells = (
        ExerciseResult("not_attempted", "Pas encore.", "undefined"),
        [CodeCell(3, "def tokens_left(): ...")],
    )
    errors = {3: CellFailure(Cause.timeout, "a été arrêtée")}
    assert refine_result("tokens_left", undefined, assignments(COURSE)[LESSON], cells, errors).outcome == "out_of_time"


def test_a_later_look_at_the_name_does_not_hide_a_syntax_error():
    cells = [CodeCell(3, "def tokens_left()"), CodeCell(4, "tokens_left")]
    errors = {
        3: CellFailure(Cause.syntax, "", "SyntaxError: expected ':'", 1),
        4: CellFailure(Cause.raised, "raised NameError"),
    }
    undefined = ExerciseResult("not_attempted", "Pas encore.", "undefined")
    assert refine_result("tokens_left", undefined, assignments(COURSE)[LESSON], cells, errors).message.startswith(
        "SyntaxError"
    )


@pytest.mark.parametrize(
    "path",
    [*sorted((ROOT / "notebooks").glob("*.ipynb")), RELEASED / "09_structured_instructions.ipynb"],
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_every_starter_is_no_attempt(path):
    cells, lesson = read(path).cells, assignments(COURSE)[path.stem]
    marks = [
        refine_result(each.exercise, ExerciseResult("wrong", ""), lesson, cells, {}) for each in cells if each.exercise
    ]
    assert {each.outcome for each in marks} == {"not_attempted"}


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_of_the_first_release_has_every_exercise_that_counts(path):
    assert set(assignments(COURSE)[path.stem].counted) == {cell.exercise for cell in read(path).cells if cell.exercise}


def test_a_notebook_of_the_first_release_gets_its_marks_whatever_is_still_recorded(sandbox):
    handin = read_notebook("mine.ipynb", io.BytesIO(solved_in_the_first_release()))
    unrecorded = CodeCell(0, "await Runner.run(Agent(name='Old'), 'Only the first release asked this.')")
    assert recognise(handin, assignments(COURSE)) == "02_history"
    cells = [handin.cells[0], unrecorded, *handin.cells[1:]]
    marked = mark(cells, assignments(COURSE)["02_history"], Limits(sandbox, 120))
    assert (marked.passed, len(marked.marks), marked.challenges_passed) == (3, 3, 0)
    assert "Cell 0 asked the model something that has no recording." in marked.troubles
