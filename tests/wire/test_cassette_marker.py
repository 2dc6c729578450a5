"""`@pytest.mark.cassette`, in a project that has no conftest and never calls `setup()`."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

PYPROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
(PLUGIN,) = PYPROJECT["project"]["entry-points"]["pytest11"].values()
TESTS = """
import os
import pytest
from agents import Agent, Runner, set_default_openai_api, set_tracing_disabled

set_tracing_disabled(True)
set_default_openai_api("chat_completions")
agent = Agent(name="A")

@pytest.fixture(scope="module")
async def anyio_loop():
    yield  # Its task is older than any cassette.

@pytest.fixture
async def greeting(anyio_loop):
    return (await Runner.run(agent, "Hello")).final_output

@pytest.mark.anyio
@pytest.mark.cassette("wire/one.jsonl")
async def test_with_a_fixture(greeting):
    assert [greeting, (await Runner.run(agent, "Hello")).final_output] == ["One.", "Two."]

@pytest.mark.anyio
@pytest.mark.cassette("wire/two.jsonl")
async def test_that_swallows():
    try:
        await Runner.run(agent, os.environ["QUESTION"])
    except Exception:
        pass

@pytest.mark.cassette
def test_with_no_path():
    pass
"""


def run_pytest(folder, *options, **variables):
    command = [sys.executable, "-m", "pytest", "-p", PLUGIN, "-p", "anyio.pytest_plugin", "--strict-markers", "-rA"]
    variables = os.environ | variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run([*command, *options], cwd=folder, env=variables, capture_output=True, encoding="utf-8").stdout


def test_the_marker_records_and_then_replays_from_any_folder(provider, tmp_path):
    (tmp_path / "pytest.ini").touch()
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "test_mine.py").write_text(TESTS)
    provider.replies(*({"role": "assistant", "content": text} for text in ("One.", "Two.")))
    said = run_pytest(tmp_path, OPENAI_BASE_URL=provider.url, OPENAI_API_KEY="key-12345", QUESTION="Why?")
    assert "2 passed, 1 error" in said and "Give the marker one path" in said
    said = run_pytest(tmp_path / "tests", OPENAI_BASE_URL=provider.url, COURSE_MODE="replay", QUESTION="How?")
    assert "1 failed, 1 passed, 1 error" in said and "recorded: (user) 'Why?'" in said
    assert len(provider.seen) == 3


def test_a_project_with_no_marker_pays_for_nothing(tmp_path):
    test = "import sys\ndef test_it():\n    assert not {'course_lib', 'agents', 'openai'} & set(sys.modules)\n"
    (tmp_path / "test_other.py").write_text(test)
    assert "1 passed" in run_pytest(tmp_path)


SHARING = """
import time
from pathlib import Path
import pytest
from agents import Agent, Runner, set_default_openai_api

set_default_openai_api("chat_completions")

@pytest.mark.anyio
@pytest.mark.cassette("shared.jsonl")
@pytest.mark.parametrize("follow_up", ["Why?", "How?"])
async def test_it(follow_up):
    Path(f"{follow_up[:3]}.began").touch()
    deadline = time.monotonic() + 60
    while len(list(Path().glob("*.began"))) < 2 and time.monotonic() < deadline:  # Both have opened the cassette.
        time.sleep(0.01)
    first = await Runner.run(Agent(name="A"), "Hello")
    await Runner.run(Agent(name="A"), [*first.to_input_list(), {"role": "user", "content": follow_up}])
"""


def test_two_workers_that_share_a_first_request_record_one_reply_to_it(provider, tmp_path):
    (tmp_path / "pytest.ini").touch()
    (tmp_path / "test_mine.py").write_text(SHARING)
    provider.answer = lambda body: {"role": "assistant", "content": f"Reply {len(provider.seen)}"}
    connection = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "key-12345", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    assert "2 passed" in run_pytest(tmp_path, "-p", "xdist.plugin", "-n", "2", **connection)
    assert "2 passed" in run_pytest(tmp_path, COURSE_MODE="replay", **connection)
    assert len(provider.seen) == 3
