"""Rules for every test: recordings only, loopback only, no miss, and nbval on solutions/."""

import os
import socket
import sys
import threading
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parent
NEEDS = {"model": "the built-in model", "browser": "a browser", "server": "a server program"}

collect_ignore = ["notebooks", "my-course", "lessons"]

os.environ["COURSE_MODE"] = "replay"
os.environ["COURSE_PROGRESS"] = "off"
os.environ["PYTHONSTARTUP"] = str(ROOT / "tests" / "notebooks" / "loopback_only.py")  # Every kernel runs this first.


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that need the model, a browser or a server")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    config.addinivalue_line("markers", "misses: makes a request that has no recording, on purpose")
    option = config.option
    option.allow_hosts = option.allow_hosts or "127.0.0.1,::1,localhost"
    option.allow_unix_socket = True
    option.nbval = not option.nbval_lax
    option.nbval_current_env = not (option.nbval_kernel_name or option.current_env)
    option.nbval_cell_timeout = min(option.nbval_cell_timeout, 300)
    option.loadscopereorder = False  # xdist would start with the files that have the most tests.
    if getattr(option, "dist", None) == "load":
        option.dist = "loadfile"  # A notebook's cells share a kernel, so they must share a worker.


def pytest_collection_modifyitems(config, items):
    # The slowest files go first, so that no worker is left to finish one alone.
    slow = {item.path for item in items if any(map(item.get_closest_marker, NEEDS))}
    items.sort(key=lambda item: (item.path.parent.name != "site", item.path not in slow))
    for item in [] if config.getoption("--all") else items:
        for marker, part in NEEDS.items():
            if item.get_closest_marker(marker):
                item.add_marker(pytest.mark.skip(reason=f"needs {part}; run with --all"))


_WIRE_LOG = pytest.StashKey[Path]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """nbval starts a notebook's kernel while it sets up the first cell. Give that kernel a log of its own."""
    if item.path.suffix != ".ipynb" or _WIRE_LOG in item.parent.stash:
        return (yield)
    scratch = TemporaryDirectory(prefix="course-nbval-", ignore_cleanup_errors=True)
    item.config.add_cleanup(scratch.cleanup)
    log = item.parent.stash[_WIRE_LOG] = Path(scratch.name) / "wire.jsonl"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSE_WIRE_LOG", str(log))
        patch.setenv("IPYTHONDIR", scratch.name)
        patch.delenv("MPLBACKEND", raising=False)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Fail on a request without a recording, even if the error was caught."""
    before = _misses(item)
    result = yield
    if _misses(item) > before and not item.get_closest_marker("misses"):
        raise AssertionError(
            "A request had no recording. In a lesson, run `course build --record`. "
            "In a test, script the reply, or add @pytest.mark.misses if the miss is the point."
        )
    return result


def _misses(item):
    if log := item.parent.stash.get(_WIRE_LOG, None):
        return log.read_text(encoding="utf-8").count('"outcome": "miss"') if log.exists() else 0
    return getattr(sys.modules.get("course_wire.recordings.outcome_log"), "OUTCOMES", {}).get("miss", 0)


@pytest.fixture(scope="session")
def require(pytestconfig):
    """`require(condition, reason)`: a missing part fails the test under --all, and skips it otherwise."""

    def require(condition, reason):
        if not condition:
            (pytest.fail if pytestconfig.getoption("--all") else pytest.skip)(reason)
        return condition

    return require


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def any_engine(monkeypatch):
    """For tests with a stand-in for llama.cpp, which must pass on a computer that cannot run the real one."""
    monkeypatch.setattr("course_model.engine_check._engine_works", True)


@pytest.fixture
def no_proxy(monkeypatch):
    """An environment with no proxy and no certificates of its own."""
    for name in [name for name in os.environ if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def socks_proxy(no_proxy):
    """A SOCKS5 proxy on loopback, which notes the `hosts` asked for, and takes each of them to be 127.0.0.1."""
    hosts = []

    class Handler(BaseRequestHandler):
        def handle(self):
            client = self.request
            client.recv(3)
            client.sendall(b"\x05\x00")
            asked = client.recv(300)
            hosts.append(socket.inet_ntoa(asked[4:8]) if asked[3] == 1 else asked[5:-2].decode())
            with socket.create_connection(("127.0.0.1", int.from_bytes(asked[-2:]))) as target:
                client.sendall(b"\x05\x00\x00\x01" + bytes(6))
                target.sendall(client.recv(65536))
                while data := target.recv(65536):
                    client.sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(address=f"127.0.0.1:{server.server_address[1]}", hosts=hosts)
        server.shutdown()
