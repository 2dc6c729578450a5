"""The benchmarks as modules, and a stand-in endpoint for them to ask."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from course_model.api import completions


@pytest.fixture
def benchmark_module(monkeypatch, tmp_path):
    """Imports a benchmark by name. COURSE_HOME is empty, so none can reach the built-in model."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    monkeypatch.setenv("COURSE_HOME", str(tmp_path / "home"))
    return import_module


@pytest.fixture
def stand_in():
    """Answers with its `replies` in order: words, a status, or a tool's name and arguments. It keeps what it `got`."""
    seen = SimpleNamespace(replies=[], got=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.got.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            reply = seen.replies.pop(0)
            calls = [{"function": {"name": reply[0], "arguments": reply[1]}}] if isinstance(reply, tuple) else []
            self.send_response(reply if isinstance(reply, int) else 200)
            self.end_headers()
            self.wfile.write(json.dumps(completions.completion(None if calls else reply, calls)).encode())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        seen.url = f"http://127.0.0.1:{server.server_port}/v1"
        yield seen
        server.shutdown()
