"""The `course` command in a process that has neither the lessons nor the libraries that a slim install lacks."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CASSETTE = Path(__file__).parents[2] / "release" / "cassette-1" / "lessons.jsonl"
LACKING = (
    "IPython asyncpg babel dateparser gguf hatchling huggingface_hub ipykernel ipywidgets jupyter_client jupyter_core "
    "jupyterlab jupytext kanjize nbclient nbformat numpy tokenizers xllamacpp"
)
PROGRAM = f"""
import io, json, sys
from contextlib import redirect_stderr, redirect_stdout

sys.modules.update(dict.fromkeys({LACKING!r}.split()))
from course_wire import installation
installation.checkout = lambda: None
import uvicorn
uvicorn.run = lambda *_, **__: None
import course_kit.project.pytest_plugin
from course_kit.cli import main
from course_lib.testing import scripted

results = {{}}
for line in sys.argv[1:]:
    sys.argv[1:], sys.stdin = line.split(), io.StringIO("Hello\\n")
    with redirect_stdout(said := io.StringIO()), redirect_stderr(said), scripted(then="Good morning."):
        try:
            main()
        except SystemExit as end:
            results[line] = end.code, said.getvalue()
print(json.dumps(results))
"""
WORKING = {
    "--help": "Usage",
    "init --help": "Usage",
    "chat assistant --xray": "Good morning.",
    "chat weather": "Good morning.",
    "serve weather --port=0 --xray": "Starting",
    "xray lessons.jsonl": "Wrote 3 requests",
    "doctor": "No problems found.",
    "model stop": "No model server",
}
REFUSED = ["init", "lab", "update", "restore a.zip", "submit", "new a", "grade a --out b", "export nbgrader a"]
REFUSED += ["site a", "build", "model pull", "model serve", "model remove", "chat ledger", "serve --port=0 ledger"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("slim")


@pytest.fixture(scope="module")
def results(folder):
    (folder / CASSETTE.name).write_bytes(CASSETTE.read_bytes())
    command = [sys.executable, "-c", PROGRAM, *WORKING, *REFUSED]
    env = os.environ | {"COURSE_HOME": str(folder / "home"), "COURSE_MODE": ""}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("line", WORKING)
def test_a_projects_commands_work(results, line):
    code, said = results[line]
    assert code == 0 and WORKING[line] in said, said


def test_any_other_says_that_it_needs_the_whole_course_and_creates_nothing(results, folder):
    for line in REFUSED:
        code, said = results[line]
        assert code == 1 and said.startswith("This needs the whole course, not the slim distribution"), line
    made = {path.name for path in folder.iterdir() if not path.name.startswith("conversations.db")}
    assert made <= {"home", "lessons.jsonl", "lessons.html"}
