"""The rules in conftest.py can fail. One pytest run, on a small project made here, shows each doing so."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from nbformat import v4, write

CAUGHT_MISS = """
from course_wire.connection import connect
connect.connect()
try:
    await connect.client().chat.completions.create(model="m", messages=[{"role": "user", "content": "unrecorded"}])
except Exception:
    pass
"""

# The guard must be in place. No connection is attempted.
GUARDED = "import socket; assert socket.socket.connect.__module__ == 'pytest_socket'"

TESTS = f"""
import pytest
from course_wire.recordings import outcome_log

@pytest.mark.model
def test_marked(): assert False
def test_required(require): require(False, "no such part")
def test_miss(): outcome_log.note({{}}, "miss")
def test_guarded(): {GUARDED}
"""


def printing(source, saved):
    return v4.new_code_cell(source, execution_count=1, outputs=[v4.new_output("stream", text=saved)])


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "--junitxml=report.xml", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", timeout=300)
    assert done.returncode == 1, done.stdout + done.stderr
    cases = ElementTree.parse(folder / "report.xml").iter("testcase")
    return {case.get("name"): " ".join(f"{each.tag} {each.get('message')}" for each in case) for case in cases}


@pytest.fixture(scope="module")
def project(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("project")
    for name in ("conftest.py", "pyproject.toml", "tests/notebooks/loopback_only.py"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(pytestconfig.rootpath / name, folder / name)
    (folder / "tests" / "test_some.py").write_text(TESTS, encoding="utf-8")
    cells = [printing("print(6 * 7)", "42\n"), printing("print(6 * 7)", "41\n")]
    cells += [v4.new_code_cell(source, execution_count=1) for source in (CAUGHT_MISS, GUARDED)]
    (folder / "solutions").mkdir()
    write(v4.new_notebook(cells=cells), folder / "solutions" / "lesson.ipynb")
    return folder


@pytest.fixture(scope="module")
def report(project):
    return run_pytest(project)


def test_a_changed_output_fails_nbval(report):
    assert report["Cell 0"] == ""
    assert "Cell outputs differ" in report["Cell 1"]


def test_a_caught_miss_fails_a_notebook_or_a_test(report):
    assert "had no recording" in report["Cell 2"]
    assert "had no recording" in report["test_miss"]


def test_sockets_are_guarded_in_kernels_and_tests(report):
    assert report["Cell 3"] == report["test_guarded"] == ""


def test_a_missing_part_is_skipped_with_a_reason(report):
    assert report["test_marked"] == "skipped needs the built-in model; run with --all"
    assert report["test_required"] == "skipped no such part"


def test_with_all_a_missing_part_fails(project):
    report = run_pytest(project, "--all", "tests")
    assert report["test_marked"].startswith("failure")
    assert report["test_required"] == "failure Failed: no such part"
