"""`provider` is a stand-in on loopback, on both APIs, that the course is connected to. Its replies are scripted."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from course_wire.connection import connect as connecting
from course_wire.env_file import NAMES
from course_wire.providers.known_models import ModelMemory
from tests.wire.projects import Project


class Handler(BaseHTTPRequestHandler):
    """`answer(body)` gives a message, a response, a list of chunks or events, or a status with its body.

    A server with paths of its own has a `route(path, body)`, which answers in its place, and never with a message.
    """

    def do_GET(self):
        self.server.lookups.append(self.path)
        self._send(self.server.route(self.path, None) if self.server.route else (404, "Not Found"))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(body)
        self.server.paths.append(self.path)
        if self.server.route:
            given = self.server.route(self.path, body)
        elif isinstance(given := self.server.answer(body), dict) and not given.keys() & {
            "output",
            "choices",
            "data",
            "results",
        }:
            given = _from_message(dict(given), body)
        self._send(given)

    def _send(self, given):
        status, reply = given if isinstance(given, tuple) else (200, given)
        is_stream = status == 200 and isinstance(reply, list)
        text = "".join(f"data: {json.dumps(part)}\n\n" for part in reply) if is_stream else json.dumps(reply)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


def _from_message(message, body):
    finish = message.pop("finish", "stop")
    usage = {"usage": {"prompt_tokens": 11, "completion_tokens": 3, "total_tokens": 14}}
    if not body.get("stream"):
        return {"choices": [{"index": 0, "message": message, "finish_reason": finish}]} | usage
    deltas = []
    for name, value in message.items():
        if name == "tool_calls":
            deltas += [{name: [{"index": 0} | call]} for call in value]
        else:
            deltas += [{name: piece} for piece in (value if isinstance(value, str) else [value])]
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": finish}]
    counted = [{"choices": []} | usage] if body.get("stream_options") else []
    return [*({"choices": [choice]} for choice in choices), *counted]


@pytest.fixture
def provider(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.seen, server.paths, server.waits, server.url = [], [], [], f"http://127.0.0.1:{server.server_port}/v1"
        server.lookups, server.route = [], None

        def use(**settings):
            settings = {"base_url": server.url, "model": "big"} | settings
            (tmp_path / ".env").write_text("".join(f"COURSE_{k.upper()}={v}\n" for k, v in settings.items()))
            return connecting.connect()

        def replies(*given):
            waiting = list(given)
            server.answer = lambda body: waiting.pop(0) if len(waiting) > 1 else waiting[0]

        def restart():
            patch.setattr(connecting.TRANSPORT, "memory", ModelMemory())

        async def sleep(seconds):
            server.waits.append(seconds)

        for name in NAMES:
            patch.delenv(name, raising=False)
        patch.chdir(tmp_path)
        patch.setattr("anyio.sleep", sleep)
        server.use, server.replies, server.restart = use, replies, restart
        restart()
        replies({"content": "Fine."})
        use()
        yield server
        server.shutdown()
    connecting.connect()


@pytest.fixture
def project(provider, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("agents.models.openai_provider._http_client", None)  # It belongs to one event loop.
        yield Project(provider, patch, tmp_path / "wire" / "desk.jsonl")


@pytest.fixture(params=["whole", "streamed"])
def pieces(request):
    """A list whose `on_text` collects a streamed reply, or is None for one that comes whole."""

    class Pieces(list):
        on_text = property(lambda self: self.append if request.param == "streamed" else None)

    return Pieces()
