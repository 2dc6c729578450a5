"""Shared fixtures: `page` is a Chromium tab, `lab` JupyterLab in it, `postgres_url` a database, `model` a stand-in."""

import json
import os
import queue
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest

from course_kit.learning import jupyter
from course_lib.courses import current
from course_lib.exercises import progress_file
from course_model.api import completions
from course_wire.recordings import lesson_recordings
from tests.installing import install_in

ROOT = Path(__file__).parents[1]
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},  # Every cell is in the page, seen or not.
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@contextmanager
def launch_chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@contextmanager
def new_page(browser):
    """A tab with cookies and storage of its own."""
    with browser.new_context(viewport={"width": 1100, "height": 1000}) as context:
        context.set_default_timeout(90_000)
        yield context.new_page()


@dataclass
class Lab:
    """JupyterLab serving `folder`, and the page that shows it."""

    page: Any
    folder: Path
    home: Path
    url: str
    token: str

    def configure(self, plugin, values):
        path = self.home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values), encoding="utf-8")

    def write(self, name, *cells):
        """Make a scratch notebook of code cells."""
        import nbformat

        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, self.folder / f"{name}.ipynb")

    def open(self, lesson, theme="light"):
        """Open the notebook whose name starts with `lesson`."""
        (path,) = self.folder.glob(f"{lesson}*.ipynb")
        self.configure("apputils-extension/themes", {"theme": f"JupyterLab {theme.title()}"})
        self.page.goto(f"{self.url}lab/tree/{path.name}?reset&token={self.token}")
        self.page.locator(".jp-Notebook .jp-Cell").first.wait_for()
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def command(self, name, **arguments):
        """Run one of JupyterLab's commands to its end."""
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def run_all(self):
        kernel = "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus === 'connected'")
        self.page.evaluate(f"async () => {{ await {kernel}.info }}")
        self.command("notebook:run-all-cells")

    def session(self, script):
        """Run JavaScript in which `session` is the open notebook's session context."""
        self.page.evaluate(f"async () => {{ const session = jupyterapp.shell.currentWidget.sessionContext; {script} }}")

    def errors(self):
        """The text of every traceback, and of everything written to standard error."""
        return self.page.locator(".jp-OutputArea [data-mime-type='application/vnd.jupyter.stderr']").all_inner_texts()


@contextmanager
def jupyter_lab(page, folder, home, launcher=False, data=None):
    """A server on loopback that keeps its settings and state in `home`, and which notebooks it trusts in `data`.

    With `launcher`, it has the command line and the settings of `course lab`. Otherwise it is a plain `jupyter lab`.
    """
    home.mkdir(parents=True, exist_ok=True)
    token = secrets.token_hex(16)
    places = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": data or "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    environment = os.environ | {name: str(home / place) for name, place in places.items()} | {"JUPYTER_TOKEN": token}
    plain = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    program = jupyter.arguments(folder, "00_start_here.ipynb", browser=False, port=None) if launcher else plain
    options = ["--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    options += ["--LabApp.extension_manager=readonly", "--ServerApp.jpserver_extensions=jupyter_lsp=False"]
    with (home / "log").open("wb") as log:
        server = subprocess.Popen([*program, *options], cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        lab = Lab(page, folder, home, f"http://127.0.0.1:{_port(server, home)}/", token)
        for plugin, values in () if launcher else SETTINGS.items():
            lab.configure(plugin, values)
        yield lab
    finally:
        server.terminate()
        try:
            server.wait(20)
        except subprocess.TimeoutExpired:
            server.kill()


def _port(server, home):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        for path in (home / "runtime").glob("jpserver-*.json"):
            if (text := path.read_text(encoding="utf-8")).endswith("}"):
                return json.loads(text)["port"]
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'log').read_text(encoding='utf-8')}")


@pytest.fixture(scope="module")
def chromium():
    """One browser for a module. Playwright holds the thread's event loop meanwhile, so no test there can run one."""
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def page(request):
    """A new tab: in the module's browser if it uses the `chromium` fixture, and otherwise in a browser of its own."""
    shared = request.getfixturevalue("chromium") if "chromium" in request.fixturenames else None
    with nullcontext(shared) if shared else launch_chromium() as browser, new_page(browser) as page:
        yield page


@pytest.fixture
def start_lab(page, tmp_path):
    """`with start_lab() as lab` is JupyterLab on a temporary copy of the learner's notebooks, the same each time."""
    folder = tmp_path / "course"
    folder.mkdir()
    for notebook in (ROOT / "notebooks").glob("*.ipynb"):
        shutil.copy(notebook, folder)
    return partial(jupyter_lab, page, folder, tmp_path / "jupyter")


@pytest.fixture
def lab(start_lab):
    with start_lab() as lab:
        yield lab


@pytest.fixture(scope="session")
def postgres(require):
    """A PostgreSQL of our own on loopback, in a temporary folder. Gives a function that makes an empty database."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    found = require(debian[-1] if debian else shutil.which("pg_ctl"), "PostgreSQL is not installed")
    programs = Path(found).resolve().parent
    as_user = {"user": "postgres"} if os.name == "posix" and os.geteuid() == 0 else {}  # It will not run as root.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="course-postgres-") as folder:
        if as_user:
            shutil.chown(folder, **as_user)

        def run(program, *arguments):
            subprocess.run([programs / program, *arguments], cwd=folder, check=True, timeout=120, **as_user)

        def new_database():
            name = f"test_{secrets.token_hex(4)}"
            run("createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "course", name)
            return f"postgresql+asyncpg://course@127.0.0.1:{port}/{name}"

        run("initdb", "-D", "data", "-U", "course", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories="
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-w", "-o", options)
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


@pytest.fixture
def postgres_url(postgres):
    """The URL of an empty PostgreSQL database. Mark the test `server`."""
    return postgres()


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """`install("wheel")` or `install("git")`: a folder to work in, the clone, and the installed programs' folder.

    Each route is installed once, and shared. Mark the test `server`.
    """
    return cache(lambda route: install_in(tmp_path_factory.mktemp(route), route))


@pytest.fixture
def only_recordings(monkeypatch):
    """`only_recordings(*files)` puts these in place of the standard lessons' recordings."""
    monkeypatch.setattr(lesson_recordings, "standard_files", list)
    yield lambda *files: lesson_recordings.use(files)
    lesson_recordings.use([])


class StandIn(BaseHTTPRequestHandler):
    """Obeys commands: `call NAME JSON`, `fail STATUS`, `hold`, and `save and hold`. Otherwise it echoes."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        said = [message["content"] for message in body["messages"] if message["role"] == "user"]
        command, has_called = said[-1], body["messages"][-1]["role"] == "tool"
        if command.startswith("fail "):
            error = {"error": {"message": f"No: {self.headers['Authorization']}"}}
            return self.answer(int(command[5:]), json.dumps(error).encode())
        if command == "save and hold":
            command = "hold" if has_called else 'call update_username {"username": "Nobody"}'
        reply = completions.completion(f"Heard: {' | '.join(said)}", [])
        if command.startswith("call ") and not has_called:
            _, name, arguments = command.split(" ", 2)
            function = {"name": name, "arguments": arguments}
            reply = completions.completion(
                None, [{"id": f"call_{len(said)}", "type": "function", "function": function}]
            )
        parts = (
            [*map(completions.sse, completions.chunks(reply))]
            if body.get("stream")
            else [b"", json.dumps(reply).encode()]
        )
        self.answer(200, parts[0])
        if command == "hold":
            self.server.held.put((self.client_address[1], gate := threading.Event()))
            gate.wait(60)
        with suppress(OSError):  # The worker may have been killed.
            self.wfile.write(b"".join(parts[1:]))

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def model():
    """`model.held.get()` gives the caller's port for a held reply, and the event that lets it go."""
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.held, server.key = queue.Queue(), "sk-the-stand-ins-key"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def live_model(monkeypatch, tmp_path):
    """Requests with no recording go to the built-in model. Mark the test `model`."""
    from course_model.server import launcher
    from course_wire.connection.connect import connect

    was_running = launcher.running()
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        for name in [name for name in os.environ if name.startswith("COURSE_") and name != "COURSE_HOME"]:
            patch.delenv(name)
        connect("builtin")
        yield
    connect()
    if not was_running:
        launcher.stop()


@pytest.fixture(autouse=True)
def no_earlier_progress():
    """Under COURSE_PROGRESS=off, progress is kept in memory, where one test's checks would reach the next test."""
    progress_file._UNSAVED.clear()


@pytest.fixture(autouse=True)
def no_earlier_lesson():
    """`setup()` remembers its lesson, with that course's recordings and model, for as long as Python runs."""
    current._current = current._Current()
    lesson_recordings._in_use = lesson_recordings._InUse()
