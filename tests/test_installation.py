"""The course as a package: installed from a wheel or a git URL, in a clean environment outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LEARNER = """
import asyncio, sys
from importlib import import_module
from agents import Agent, Runner
import course_lib
from course_lib import check, hint, setup, solution, xray

assert course_lib.__file__.startswith(sys.prefix), course_lib.__file__
for name in ("lib.apps.weather", "lib.apps.ledger", "kit.asgi", "kit.grading.grade", "model.adapter.asking"):
    import_module(f"course_{name}")
setup()
assistant = Agent(name="Assistant", instructions="Answer in one short sentence.")
print(asyncio.run(Runner.run(assistant, "What is the capital of Japan?")).final_output)
print(xray().rich, check("keep_history"), hint("keep_history"), solution("keep_history"))
"""


def run(*args, cwd):
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    env |= {"PYTHONIOENCODING": "utf-8", "COURSE_HOME": str(cwd)}
    done = subprocess.run(args, cwd=cwd, env=env, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files(folder):
    found = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return {path for path in found if "__pycache__" not in path.parts}


@pytest.mark.server  # The package index.
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_course_is_whole(tmp_path, route):
    """What is installed is the last commit, with its dependencies at their locked versions."""
    home, clone, uv = tmp_path / "Zoë's files", tmp_path / "clone", [sys.executable, "-m", "uv", "--system-certs"]
    home.mkdir()
    run("git", "clone", "--quiet", ROOT, clone, cwd=home)
    source = f"git+{clone.as_uri()}"
    if route == "wheel":
        run(*uv, "build", "--wheel", "--out-dir", tmp_path, clone, cwd=home)
        (source,) = tmp_path.glob("*.whl")
    lock = (clone / "requirements.txt").read_text(encoding="utf-8")
    (home / "pins.txt").write_text(lock.replace("-e .\n", ""), encoding="utf-8")
    run(*uv, "venv", "--python", sys.executable, "venv", cwd=home)
    run(*uv, "pip", "install", "--python", "venv", "--constraints", "pins.txt", source, cwd=home)
    programs = home / "venv" / ("Scripts" if os.name == "nt" else "bin")

    (package,) = (home / "venv").glob("[Ll]ib/**/site-packages/course_lib")
    for name in ("course_kit", "course_lib", "course_model"):
        assert files(clone / name) <= files(package.with_name(name))
    assert files(clone / "solutions") == files(package / "data" / "solutions")
    run(programs / "course", "init", "my lessons", cwd=home)
    assert files(clone / "notebooks") < files(home / "my lessons")
    said = run(programs / "python", "-c", LEARNER, cwd=home / "my lessons")
    assert "Tokyo" in said and "Hint 1" in said and "async def chat_turn" in said
