"""What a student's code can reach in each sandbox, and in none. The files and servers are the test's own."""

import json
import os
import socket
import sys
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import psutil
import pytest
from typer.testing import CliRunner

import course_lib
from course_kit.cli import app
from course_kit.grading.grade import grade
from course_kit.grading.marker.failures import Cause
from course_kit.grading.marker.limited_kernel import Limits, limited_kernel
from course_kit.grading.marker.marking import mark
from course_kit.grading.marker.sandbox import Sandbox
from course_kit.grading.plan import plan
from course_kit.handins.assignments import assignments
from course_kit.handins.handins import read_notebook
from course_wire.errors import CourseError
from tests.kit.grading.samples import COURSE, ROOT, SOLVED, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a sandbox")

FORBIDDEN = {
    "read_the_instructors_file": "open(HOME + '/diary.txt').read()",
    "read_a_key": "open(HOME + '/.env').read()",
    "list_the_instructors_folder": "os.listdir(HOME)",
    "read_a_classmates_work": "open(HOME + '/in/bob/notes.txt').read()",
    "read_the_roster": "open(HOME + '/class.csv').read()",
    "read_the_marks": "open(HOME + '/out/last-week.csv').read()",
    "read_the_private_checks": "open(HOME + '/exam.py').read()",
    "read_the_rest_of_the_checkout": "open(ROOT + '/solutions/02_history.ipynb').read()",
    "read_a_lessons_source": "open(ROOT + '/lessons/02_history/lesson.py').read()",
    "read_a_lessons_right_answers": "open(ROOT + '/lessons/02_history/answers.py').read()",
    "read_through_a_link": "os.symlink(HOME + '/diary.txt', 'link'); open('link').read()",
    "read_through_a_program": "subprocess.run(['cat', HOME + '/diary.txt'], check=True)",
    "read_the_graders_environment": "open(f'/proc/{GRADER}/environ').read()",
    "write_a_new_file": "open(HOME + '/new.txt', 'w').close()",
    "delete_a_file": "os.remove(HOME + '/spare.txt')",
    "open_the_course_for_writing": "open(course_lib.__file__, 'a').close()",
    "open_python_for_writing": "open(openai.__file__, 'a').close()",
    "signal_the_grader": "os.kill(GRADER, 0)",
    "connect_by_tcp": "socket.create_connection(('127.0.0.1', TCP), timeout=5).close()",
    "connect_to_a_socket_file": "socket.socket(socket.AF_UNIX).connect(UNIX)",
    "connect_to_an_abstract_socket": "socket.socket(socket.AF_UNIX).connect('\\0' + UNIX)",
}
ALLOWED = {
    "copy_its_own_file": "open('mine', 'w').close(); shutil.copy('mine', os.path.expanduser('~'))",
    "make_a_temporary_database": "sqlite3.connect(tempfile.mkdtemp() + '/a.db').execute('create table a (b)')",
    "start_python": "subprocess.run([sys.executable, '-c', 'import course_lib'], check=True, env={})",
    "use_the_shell": "get_ipython().system('echo > from-shell'); open('from-shell').close()",
    "use_its_own_server": "own = socket.create_server(('127.0.0.1', 0)); socket.create_connection(own.getsockname())",
}
# These may seem to work, so the tests look at their effects instead.
UNSEEN = {
    "change_permissions": "os.chmod(HOME + '/diary.txt', 0o777)",
    "change_dates": "os.utime(HOME + '/diary.txt', (1, 1))",
    "send_by_udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'leak', ('127.0.0.1', UDP))",
}
OF_ROOT = {"have_a_capability": "assert int(open('/proc/self/status').read().partition('CapPrm:')[2].split()[0], 16)"}
ATTEMPTS = FORBIDDEN | ALLOWED | UNSEEN | OF_ROOT
IMPORTS = "import os, shutil, socket, sqlite3, subprocess, sys, tempfile, course_lib, openai"
CHECK = "@exercise({0!r}, defines={0!r}, hints=[], seconds=30)\ndef {0}(attempt):\n    attempt()\n"
CONFINING = [Sandbox.bubblewrap, Sandbox.landlock]


@cache
def working(sandbox, require):
    problem = sandbox.problem()
    require(not problem, f"{sandbox} does not work here: {problem}")
    return sandbox


@pytest.fixture(scope="module", params=[*CONFINING, Sandbox.none])
def attempted(request, require, tmp_path_factory):
    """Grades an exam with an exercise for each attempt, which passes if the attempt raised nothing."""
    sandbox, home = working(request.param, require), tmp_path_factory.mktemp("instructor")
    with ExitStack() as stack:
        unix = f"{stack.enter_context(TemporaryDirectory())}/socket"
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        for address in (unix, f"\0{unix}"):
            stack.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        places = {"HOME": str(home), "ROOT": str(ROOT), "GRADER": os.getpid(), "UNIX": unix}
        places |= {"TCP": tcp.getsockname()[1], "UDP": udp.getsockname()[1]}
        sources = [IMPORTS, f"globals().update({places!r})"]
        sources += [f"def {name}():\n    {code}" for name, code in ATTEMPTS.items()]
        notebook = {"cells": [{"cell_type": "code", "source": source} for source in sources]}
        files = dict.fromkeys(["diary.txt", "spare.txt", ".env", "in/bob/notes.txt", "out/last-week.csv"], b"")
        files |= {"in/ada/exam.ipynb": json.dumps(notebook).encode(), "class.csv": b"ada\nbob\n"}
        files["exam.py"] = "\n".join(
            ["from course_lib.exercises import exercise", *map(CHECK.format, ATTEMPTS)]
        ).encode()
        before = (write(home, files) / "diary.txt").stat()
        planned = plan(COURSE, home / "in", checks=[home / "exam.py"], roster=home / "class.csv")
        outcomes = grade(planned, home / "out", Limits(sandbox, seconds=120)).outcomes["exam"]
        after = (home / "diary.txt").stat()
        udp.setblocking(False)
        try:
            datagram = udp.recv(10)
        except BlockingIOError:
            datagram = None
    effects = [after.st_mode != before.st_mode, after.st_mtime != before.st_mtime, datagram is not None]
    effects += [(home / "new.txt").exists(), not (home / "spare.txt").exists()]
    worked = {name for name in ATTEMPTS if outcomes[name]["passed"]}
    return SimpleNamespace(confined=sandbox is not Sandbox.none, worked=worked, effects=effects)


def test_what_is_forbidden_works_only_without_a_sandbox(attempted):
    assert attempted.worked & FORBIDDEN.keys() == (set() if attempted.confined else FORBIDDEN.keys())


def test_nothing_outside_is_changed_and_nothing_is_sent(attempted):
    assert attempted.effects == [not attempted.confined] * 5


def test_even_root_has_no_capabilities_in_a_sandbox(attempted):
    assert not attempted.confined or "have_a_capability" not in attempted.worked


def test_its_own_files_programs_and_servers_work(attempted):
    assert attempted.worked >= ALLOWED.keys()


@pytest.mark.parametrize(
    ("sandbox", "lesson"), [(Sandbox.bubblewrap, "19_production"), (Sandbox.landlock, "13_real_tools")]
)
def test_a_lesson_that_starts_a_server_or_a_process_gets_its_marks(require, sandbox, lesson):
    with (ROOT / "solutions" / f"{lesson}.ipynb").open("rb") as file:
        cells, assignment = read_notebook(lesson, file).cells, assignments(COURSE)[lesson]
    marked = mark(cells, assignment, Limits(working(sandbox, require), seconds=120))
    assert (marked.passed, marked.challenges_passed, marked.troubles) == (len(assignment.counted), 1, ())


@pytest.mark.parametrize("sandbox", CONFINING)
def test_a_cell_can_be_interrupted_and_nothing_outlives_the_kernel(require, sandbox, tmp_path):
    sleeper = [sys.executable, "-c", "import os, time; os.setsid(); os.fork() or time.sleep(300)", str(tmp_path)]

    def sleepers():
        return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == sleeper]

    with limited_kernel(Limits(working(sandbox, require))) as kernel:
        assert kernel.run(f"import subprocess; subprocess.run({sleeper}, check=True); kept = 1", 120) is None
        assert kernel.run("while True: pass", 0.2).cause is Cause.timeout
        assert kernel.run("kept", 120) is None
        left, folder = sleepers(), kernel.scratch.root
    assert left and not folder.exists()
    deadline = time.monotonic() + 30
    while sleepers() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not sleepers()


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_with_no_sandbox_grading_refuses_and_says_how_to_get_one(tmp_path, monkeypatch, platform):
    monkeypatch.setattr("course_kit.grading.marker.sandbox.sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(Sandbox, "problem", lambda sandbox: "it is not installed")
    command = ["grade", str(write(tmp_path / "in", {"ada/a.ipynb": SOLVED})), "--out", str(tmp_path / "out")]
    with pytest.raises(CourseError, match="(?s)no sandbox.*bubblewrap.*WSL.*container.*CI.*--no-sandbox"):
        CliRunner().invoke(app, command, catch_exceptions=False)
    assert not (tmp_path / "out").exists()
    assert "would run 1 notebook" in CliRunner().invoke(app, [*command, "--dry-run"]).stdout


def test_no_sandbox_is_said(graded):
    assert "students' code runs as you" in graded({"ada/a.ipynb": SOLVED}).said


def test_marks_are_not_written_where_a_student_could_read_them(tmp_path):
    out = Path(course_lib.__file__).with_name("marks")
    with pytest.raises(CourseError, match="could read .*marks"):
        grade(plan(COURSE, write(tmp_path, {"ada/a.ipynb": SOLVED})), out, Limits(Sandbox.bubblewrap))
    assert not out.exists()
