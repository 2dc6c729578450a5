"""Lesson 15 tells the learner how to copy patterns/ and apps/ into a project. These tests follow its very words."""

import ast
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from course_kit.building.sources import read_lesson
from course_lib.paths import sources_dir
from course_model import completions

# The course is installed in this Python, so it is put out of reach. So is the network.
WITHOUT_THE_COURSE = """
import sys
import pytest_socket
pytest_socket.socket_allow_hosts(["127.0.0.1", "::1"], allow_unix_socket=True)
sys.modules["course_lib"] = None
"""

RUN_MAIN_TWICE = """
import runpy
runpy.run_path("main.py", run_name="__main__")
runpy.run_path("main.py", run_name="__main__")
"""

USE_THE_APPS = """
import asyncio, importlib, pkgutil
import agents, assistant
from agents.testing import ScriptedModel, assistant_message, function_call

for module in pkgutil.walk_packages(assistant.__path__, "assistant."):
    importlib.import_module(module.name)
from assistant.apps import ledger, weather

model = ScriptedModel([
    [function_call("transfer_to_weather", {}, call_id="1")],
    [function_call("get_weather", {"city": "London"}, call_id="2")],
    [assistant_message("Scripted.")],
    [assistant_message('{"intent": "add_shop", "standalone": null}')],
    [function_call("add_shop", {"name": "Pan Pan"}, call_id="3")],
])
agents.set_tracing_disabled(True)
agents.MultiProvider.get_model = lambda self, name: model

async def main():
    turn = await weather.conversation().send("Weather in London?")
    print(turn.agent, turn.steps[1].result["report"])
    book = ledger.conversation()
    turn = await book.send("Remember the shop Pan Pan")
    print((await book.resolve(turn.pending.id, True)).reply)
    model.assert_complete()

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def cells():
    return [cell.solved for cell in read_lesson(sources_dir() / "15_capstone.py").cells]


def cell_with(cells, text):
    (found,) = [cell for cell in cells if text in cell]
    return found


@pytest.fixture
def copy_out(cells):
    names = {}
    exec(cell_with(cells, "def copy_out"), names)
    return names["copy_out"]


@pytest.fixture
def project(cells, copy_out, tmp_path):
    folder = tmp_path / "my-project"
    copy_out(folder)
    (program,) = re.findall(r"```python\n(.*?)```", cell_with(cells, "Save this as `main.py`"), re.DOTALL)
    (folder / "main.py").write_text(program, encoding="utf-8")
    return folder


def run_in(project, program):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "COURSE_"))}
    command = [sys.executable, "-X", "utf8", "-c", WITHOUT_THE_COURSE + program]
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def packages_imported(folder):
    """Imports inside functions count too, though no test may happen to run them."""
    nodes = [node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


@pytest.fixture
def asked(monkeypatch):
    """The path, key and model of each request to a stand-in for the provider that the lesson's variables name."""
    asked = []

    class StandIn(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked.append((self.path, self.headers["Authorization"], body["model"]))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(completions.completion("A scripted hello.", [])).encode())

    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {"URL": f"http://127.0.0.1:{server.server_port}/v1", "KEY": "k", "NAME": "Org/M"}.items():
            monkeypatch.setenv(f"MODEL_{name}", value)
        yield asked
        server.shutdown()


def test_the_patterns_alone_run_the_lessons_program_and_remember(project, asked):
    (project / "assistant" / "apps").rename(project / "set-aside")
    assert run_in(project, RUN_MAIN_TWICE) == [f"A scripted hello. Items in the history: {n}" for n in (2, 4)]
    assert asked == [("/v1/chat/completions", "Bearer k", "Org/M")] * 2


def test_every_module_imports_and_the_apps_hold_a_conversation(project):
    forecast, saved = run_in(project, USE_THE_APPS)
    assert forecast == "Weather The weather in London is cloudy, 15 °C."
    assert "Pan Pan" in saved


def test_the_lesson_names_every_package_that_the_copy_needs(cells, project):
    told = cell_with(cells, "pip install")
    come_with_the_sdk = {"agents", "openai", "pydantic", "pydantic_core", "mcp", "httpx2", "starlette"}
    named = re.findall(r"[\w-]+", re.search(r"pip install (.*)", told)[1])
    installed = {name.removesuffix("-py").replace("-", "_") for name in named}
    assert packages_imported(project / "assistant" / "patterns") - come_with_the_sdk <= installed
    mentioned = {name.replace("-", "_") for name in re.findall(r"`([\w-]+)`", told)}
    assert packages_imported(project / "assistant" / "apps") - come_with_the_sdk <= installed | mentioned


def test_a_second_copy_does_not_overwrite_the_first(copy_out, project):
    changed = project / "assistant" / "patterns" / "turns.py"
    changed.write_text("# mine", encoding="utf-8")
    with pytest.raises(FileExistsError):
        copy_out(project)
    assert changed.read_text(encoding="utf-8") == "# mine"
