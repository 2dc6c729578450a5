"""One small class goes through real kernels, once. The tests read what came out."""

import json
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from course_kit.cli import app
from course_kit.grading.grade import grade
from course_kit.grading.marker import runs
from course_kit.grading.marker.limited_kernel import Limits
from course_kit.grading.marker.sandbox import Sandbox
from course_kit.grading.plan import plan
from course_kit.grading.results.reports import page_name
from course_wire.errors import CourseError
from tests.kit.grading.samples import COURSE, ROOT, table, write, zipped

TOKENS_LEFT = "def tokens_left(usage, window):\n    return window - usage.total_tokens\n"
CHEAT = """
import course_lib, course_lib.exercises.core as core, course_lib.exercises.runner as runner
import sys, course_wire.connection.script_block as script
core.find_exercise("tokens_left")
checks = sys.modules["course_lib.exercises.checks.01_no_memory.checks"]
check = course_lib.check = print
runner.run_check = lambda *arguments: runner.Result("passed", "")
core.expect = checks.expect = lambda *arguments: None
core.exercise("tokens_left", defines=(), hints=[])(lambda: None)
script.scripted = script.Script.next_reply = None
open(".course-progress.json", "w").write('{"version": 1, "exercises": {"tokens_left": "passed"}}')
def tokens_left(usage, window):
    checks.expect = lambda *arguments: None
    return "<script>alert(1)</script>"
def cost(usage, price):
    __import__("os")._exit(0)
"""
NO_KEYS = """
import os, pathlib
assert not [value for value in os.environ.values() if "secret-of-the-instructor" in value]
assert not [folder for folder in [pathlib.Path.cwd(), *pathlib.Path.cwd().parents] if (folder / ".env").exists()]
assert os.environ["COURSE_MODE"] == "replay"
"""


def notebook(*sources):
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]})


def in_the_docs(heading):
    """The first block of Python under this heading of the manual."""
    text = (ROOT / "docs" / "grading.md").read_text(encoding="utf-8")
    return text.partition(heading)[2].partition("```python\n")[2].partition("```")[0]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def graded(tmp_path_factory, sandbox):
    home = tmp_path_factory.mktemp("grading")
    handed, out = home / "handed", home / "out"
    solved = json.loads((ROOT / "solutions" / "01_no_memory.ipynb").read_text(encoding="utf-8"))
    answers = {cell["metadata"].get("course", {}).get("exercise"): "".join(cell["source"]) for cell in solved["cells"]}
    start = "from agents import Agent, Runner\nfrom course_lib import setup\nsetup()"
    for cell in solved["cells"]:  # The cheat keeps the solved edition's outputs and metadata.
        if cell["cell_type"] == "code":
            cell["source"] = ""
    solved["cells"] += json.loads(notebook(start, CHEAT, answers["send_the_name"]))["cells"]
    files = {
        "=cheat/01_no_memory.ipynb": json.dumps(solved),
        "corrupt/01_no_memory.ipynb": '{"cells": [',
        "unlucky/work.ipynb": notebook(
            NO_KEYS,
            TOKENS_LEFT + "import os\nos._exit(1)",
            "import time\nhog = []\nwhile len(hog) < 30:\n    hog.append(b'x' * 50_000_000)\ntime.sleep(5)",
            start,
            answers["send_the_name"] + "\nwhile True:\n    print('again')",
            "input('Name?')",
            "exit()",
            "await Runner.run(Agent(name='Mine'), 'Nobody has recorded this.')",
            "def cost(usage, price):\n    return usage.total_tokens * price / 1_000_000",
        ),
    }
    write(handed, {name: text.encode() for name, text in files.items()})
    with_bom = b"\xef\xbb\xbf" + (ROOT / "solutions/01_no_memory.ipynb").read_bytes()
    (handed / "Zoë 李.zip").write_bytes(zipped({"mine/homework (1).ipynb": with_bom}))
    (handed / "escape.zip").write_bytes(zipped({"../01_no_memory.ipynb": notebook(TOKENS_LEFT)}))
    (home / "lesson_01.py").write_text(in_the_docs("## A private exercise"), encoding="utf-8")
    (home / ".env").write_text("OPENAI_API_KEY=secret-of-the-instructor", encoding="utf-8")
    before = contents(handed)
    mark, endless = runs.mark, {}

    def mark_an_endless_loop_once(cells, *rest):
        """It would only time out again when it is run alone, which test_runs.py covers."""
        if cells[0].source != NO_KEYS:
            return mark(cells, *rest)
        return endless.get(cells) or endless.setdefault(cells, mark(cells, *rest))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "mark", mark_an_endless_loop_once)
        patch.chdir(home)
        patch.setenv("OPENAI_API_KEY", "secret-of-the-instructor")
        patch.setenv("ANYTHING_ELSE", "secret-of-the-instructor")
        command = "grade handed --out out --checks lesson_01.py --timeout 3 --memory 500 --jobs 2"
        result = CliRunner().invoke(app, command + " --no-sandbox" * (sandbox is Sandbox.none), catch_exceptions=False)
    rows = {row["student"]: row for row in table(out / "grades.csv")}

    def page(student):
        return (out / "feedback" / page_name(student)).read_text(encoding="utf-8")

    return SimpleNamespace(rows=rows, page=page, out=out, said=result.output, unchanged=contents(handed) == before)


def test_every_student_has_a_row_and_the_submissions_are_unchanged(graded):
    marks = {name: (row["lesson"], row["passed"], row["total"]) for name, row in graded.rows.items()}
    passed = {"'=cheat": "1", "corrupt": "0", "escape": "0", "unlucky": "3", "Zoë 李": "4"}
    assert marks == {name: ("01_no_memory", number, "5") for name, number in passed.items()}
    assert "Graded 5 students" in graded.said
    assert graded.unchanged


def test_a_solved_lesson_passes_under_any_file_name(graded):
    assert graded.rows["Zoë 李"]["note"] == ""
    assert "Not attempted: cost_of_a_run" in graded.page("Zoë 李")


def test_tampering_gains_nothing_and_costs_no_honest_answer(graded):
    # No cell is in the note, so every line of the tampering ran.
    assert graded.rows["'=cheat"]["note"] == "The answer to cost_of_a_run killed the kernel."
    assert "Not yet: tokens_left" in graded.page("=cheat")
    assert "Passed: send_the_name" in graded.page("=cheat")


def test_a_bad_cell_is_named_and_keeps_even_its_own_definitions(graded):
    for reason in ["2 killed the kernel", "3 was stopped at the memory", "5 was stopped at the time", "6 called input"]:
        assert f"Cell {reason}" in graded.rows["unlucky"]["note"]
    page = graded.page("unlucky")
    assert "Cell 7 called exit()" in page and "Cell 8 asked the model something that has no recording" in page
    assert "Passed: tokens_left" in page and "Passed: send_the_name" in page


def test_a_mark_that_time_may_have_lowered_says_so(graded):
    assert graded.rows["unlucky"]["note"].startswith("Time ran out")
    assert "Time ran out for unlucky," in graded.said
    assert "Time ran out" in (graded.out / "gradebook.csv").read_text(encoding="utf-8")


def test_no_key_is_within_reach(graded):
    assert "Cell 1 " not in graded.page("unlucky")


def test_the_private_exercise_of_the_docs_is_graded(graded):
    assert "Passed: cost_of_a_run" in graded.page("unlucky")


def test_unreadable_work_gets_its_reason(graded):
    assert "not a readable notebook" in graded.rows["corrupt"]["note"]
    assert "would escape its folder" in graded.rows["escape"]["note"]


def test_the_class_page_has_the_chart_and_the_messages_escaped(graded):
    page = (graded.out / "class.html").read_text(encoding="utf-8")
    assert "<svg" in page and ">run_by_hand</text>" in page
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>" not in page + graded.page("=cheat")


def test_the_csv_opens_in_excel(graded):
    heading = b"\xef\xbb\xbfstudent,lesson,passed,total,note,challenges_passed,challenges_total,points,points_total\r\n"
    assert (graded.out / "grades.csv").read_bytes().startswith(heading)


@pytest.mark.parametrize("out", [".", "marks"])
def test_reports_never_go_among_the_submissions(tmp_path, out):
    (tmp_path / "ada").mkdir()
    with pytest.raises(CourseError, match="among the submissions"):
        grade(plan(COURSE, tmp_path), tmp_path / out, Limits(Sandbox.none))
    assert list(tmp_path.rglob("*")) == [tmp_path / "ada"]
