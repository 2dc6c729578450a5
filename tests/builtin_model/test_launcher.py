"""Real server processes, with a stand-in for llama.cpp."""

import asyncio
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx2
import psutil
import pytest

from course_model import engine_check, weights
from course_model.adapter.prompts import STEPS
from course_model.errors import ModelError
from course_model.prompt_cache import PERSISTENT
from course_model.server import discovery, launcher, process
from course_wire.errors import CourseError
from course_wire.providers import client
from course_wire.settings import Settings

STAND_IN = """
import os
from course_model import engine, engine_check
from course_model.server import process

def load(gguf, cache_folder):
    with open("loads", "a") as loads:
        print(gguf.name, file=loads)
    if gguf.read_bytes() != b"GGUF":
        raise engine.EngineError("not a model")
    return Learner()

class Learner:
    async def render(self, messages):
        return str(messages)

    async def cache_prefix(self, prefix):
        with open("learnt", "a") as learnt:
            print(prefix.kind, file=learnt)

engine.Engine.load = load
engine_check.ENGINE = "json"  # Any module that is installed.
process.IDLE_SECONDS = float(os.environ.get("IDLE_SECONDS", 60))
process.main()
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, any_engine):
    folder = tmp_path / "Zoë's cache"
    folder.mkdir()
    monkeypatch.setenv("COURSE_HOME", str(folder))
    monkeypatch.setattr(launcher, "SERVER_ARGUMENTS", ("-c", STAND_IN))
    monkeypatch.setattr(launcher, "POLL_SECONDS", 0.02)
    weights.model_file().write_bytes(b"GGUF")
    yield folder
    launcher.stop()


def test_kernels_that_arrive_together_share_one_private_server(home):
    with ThreadPoolExecutor() as pool:
        (address,) = set(pool.map(launcher.ensure_server, [None] * 3))
    assert (home / "loads").read_text(encoding="utf-8").split() == [weights.MODEL.name]
    assert engine_check.note_file().is_file()
    assert httpx2.get(f"{address.base_url}/models", trust_env=False).status_code == 401
    assert address.key not in repr(address) + " ".join(psutil.Process(address.pid).cmdline())
    assert os.name == "nt" or (home / "server.json").stat().st_mode & 0o777 == 0o600
    with pytest.raises(ModelError, match="already running"):
        process.serve(weights.model_file(), "127.0.0.1", 0, None)
    (discovery.prompt_cache_folder() / "read").write_text("a private prompt", encoding="utf-8")
    (ours := discovery.prompt_cache_folder() / f"{PERSISTENT}choose-1").write_text("examples", encoding="utf-8")
    assert launcher.stop()
    assert not launcher.running() and not launcher.stop()
    assert list(discovery.prompt_cache_folder().iterdir()) == [ours]


def test_caching_the_examples_leaves_no_server_behind(home):
    reports = []
    launcher.cache_examples(lambda *report: reports.append(report))
    assert (home / "learnt").read_text(encoding="utf-8").split() == list(STEPS)
    assert reports[-1] == (len(STEPS), len(STEPS)) and not launcher.running()


def test_a_server_outlasts_the_caching_of_examples_and_is_replaced_when_killed(home):
    first = launcher.ensure_server()
    launcher.cache_examples(lambda *_: None)
    assert (home / "learnt").read_text(encoding="utf-8").split() == list(STEPS) and launcher.running() == first
    psutil.Process(first.pid).kill()
    assert (home / "server.json").exists()
    assert launcher.ensure_server().key != first.key


DYING = """
import asyncio
from course_model import adapter

async def answer(engine, body, on_text=None, on_step=None):
    if on_text:
        on_text("Half a")
        await asyncio.sleep(0.2)
    os._exit(9)

adapter.complete_chat = answer
"""


def test_a_server_that_dies_in_a_reply_is_explained_and_replaced(monkeypatch):
    monkeypatch.setattr(launcher, "SERVER_ARGUMENTS", ("-c", DYING + STAND_IN))
    body, keys = {"model": "any", "messages": [{"role": "user", "content": "Hi"}]}, set()

    async def streamed(settings, body):
        return [chunk async for chunk in client.parts(settings, body | {"stream": True})]

    for ask in (client.post, streamed):
        server = launcher.ensure_server()
        keys.add(server.key)
        with pytest.raises(CourseError, match=r"(?s)built-in model broke off.*Try again"):
            asyncio.run(ask(Settings(base_url=server.base_url, api_key=server.key), body))
    assert len(keys) == 2


def test_stale_state_is_not_believed(home):
    with discovery.claim(discovery.Address("127.0.0.1", 1, None, "x", os.getpid(), True, True)):
        stale = (home / "server.json").read_bytes()
    (home / "server.json").write_bytes(stale)
    assert launcher.running() is None


def test_state_from_another_version_is_explained(home):
    with discovery.claim(discovery.Address("127.0.0.1", 1, None, "x", os.getpid(), True, True)):
        (home / "server.json").write_text(json.dumps({"version": 99}), encoding="utf-8")
        with pytest.raises(ModelError, match="another version"):
            launcher.ensure_server()


def test_another_model_replaces_an_idle_server_but_not_a_foreground_one(home):
    first = launcher.ensure_server()
    other = home / "other.gguf"
    with pytest.raises(ModelError, match="no such file"):
        launcher.ensure_server(other)
    assert launcher.running() == first
    other.write_bytes(b"GGUF")
    second = launcher.ensure_server(other)
    assert second.gguf == str(other.resolve()) and second.pid != first.pid
    discovery.update(replace(second, on_demand=False))
    with pytest.raises(ModelError, match="one model runs at a time"):
        launcher.ensure_server()


def test_an_idle_server_stops_and_tidies_up(home, monkeypatch):
    monkeypatch.setenv("IDLE_SECONDS", "0")
    launcher._launch(weights.model_file()).wait(timeout=60)
    assert (home / "loads").exists() and not (home / "server.json").exists()


def test_a_model_that_is_missing_or_will_not_load_is_explained():
    weights.model_file().write_bytes(b"junk")
    with pytest.raises(ModelError, match="not a model.*model remove"):
        launcher.ensure_server()
    weights.model_file().unlink()
    with pytest.raises(ModelError, match="model pull"):
        launcher.ensure_server()


def test_a_taken_port_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ModelError, match="--port"):
        process.serve(weights.model_file(), "127.0.0.1", taken.getsockname()[1], None)
