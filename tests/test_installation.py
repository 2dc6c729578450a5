"""The course as a package: installed from a wheel or a git URL, in a clean environment outside the checkout."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.installing import UV, files, outside, run

pytestmark = pytest.mark.server  # The package index.

LEARNER = """
import asyncio, sys
from importlib import import_module
from agents import Agent, Runner
import course_lib
from course_lib import check, hint, setup, solution, xray

assert course_lib.__file__.startswith(sys.prefix), course_lib.__file__
for name in ("lib.apps.weather", "lib.apps.ledger", "kit.asgi", "kit.grading.grade", "model.adapter.prompts"):
    import_module(f"course_{name}")
setup()
assistant = Agent(name="Assistant", instructions="Answer in one short sentence.")
print(asyncio.run(Runner.run(assistant, "What is the capital of Japan?")).final_output)
print(xray().rich, check("keep_history"), hint("keep_history"), solution("keep_history"))
"""
GRADER = """
import subprocess, sys
from course_kit.grading.marker.sandbox import Sandbox
from course_wire.installation import data_dir

sandbox = Sandbox(sys.argv[1])
with sandbox.scratch() as scratch:
    for name in sys.argv[2:]:
        read = [sys.executable, "-c", "import sys; assert open(sys.argv[1], 'rb').read()", str(data_dir() / name)]
        if not subprocess.run(sandbox.wrap(read, scratch), cwd=scratch.work).returncode:
            print(name)
"""


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_course_is_whole(install, route):
    home, clone, programs = install(route)
    (package,) = (home / "venv").glob("[Ll]ib/**/site-packages/course_lib")
    for name in ("course_kit", "course_lib", "course_wire", "course_model"):
        assert files(clone / name) <= files(package.with_name(name))
    data = package.with_name("course_data")
    for name in ("lessons", "solutions"):
        assert files(clone / name) == files(data / name)
    assert (data / "course.toml").read_bytes() == (clone / "course.toml").read_bytes()
    run(programs / "course", "init", "my lessons", cwd=home)
    assert files(clone / "notebooks") < files(home / "my lessons")


def test_an_installed_course_replays_checks_and_gives_solutions(install):
    home, _, programs = install("wheel")
    said = run(programs / "python", "-c", LEARNER, cwd=home)
    assert "Tokyo" in said and "Hint 1" in said and "async def chat_turn" in said


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a sandbox")
@pytest.mark.parametrize("sandbox", ["bubblewrap", "Landlock", "none"])
def test_an_installed_courses_sandbox_hides_the_solutions(install, sandbox):
    home, _, programs = install("wheel")
    public = ["notebooks/02_history.ipynb"]
    solved = ["solutions/02_history.ipynb", "lessons/02_history/lesson.py", "lessons/02_history/answers.py"]
    read = run(programs / "python", "-c", GRADER, sandbox, *public, *solved, cwd=home).split()
    assert read == (public + solved if sandbox == "none" else public)


def test_a_project_from_a_git_install_takes_the_slim_distribution_from_that_commit(install):
    home, clone, programs = install("git")
    run(programs / "course", "new", "project", cwd=home)
    assert files(home / "project") == files(clone / "course_kit" / "project" / "template")
    assert f"-slim @ git+{clone.as_uri()}@" in (home / "project" / "requirements.txt").read_text(encoding="utf-8")
    run(*UV, "pip", "install", "--target", "slim", "--no-deps", "-r", "project/requirements.txt", cwd=home)
    assert files(clone / "course_wire") == files(home / "slim" / "course_wire")
    assert not (home / "slim" / "course_data").exists()


@pytest.fixture(scope="module")
def project(install):
    """A new project from a course that was installed from a wheel, and the programs of its own environment."""
    home, _, programs = install("wheel")
    folder = home / "help desk"
    run(programs / "course", "new", folder, cwd=home)
    run(*UV, "venv", "--python", sys.executable, ".venv", cwd=folder)
    run(
        *UV, "pip", "install", "--python", ".venv", "--constraints", "../pins.txt", "-r", "requirements.txt", cwd=folder
    )
    return folder, folder / ".venv" / programs.name


def test_a_projects_environment_is_slim_and_says_what_it_lacks(project):
    folder, programs = project
    installed = {
        path.name.partition("-")[0].lower() for path in folder.glob(".venv/[Ll]ib/**/site-packages/*.dist-info")
    }
    assert {"openai_agents", "pytest"} <= installed and len(installed) <= 65
    assert not installed & {"ipython", "jupyterlab", "numpy", "xllamacpp"}
    for command in (["init"], ["chat", "ledger"], ["model", "pull"], ["new", "another"]):
        done = subprocess.run(
            [programs / "course", *command], cwd=folder, env=outside(folder), capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 1 and "whole course" in done.stderr and "Traceback" not in done.stderr, command


def test_a_project_records_replays_evaluates_and_chats(project, model):
    folder, programs = project
    use_stand_in(folder, model)
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (folder / "README.md").read_text(encoding="utf-8"))
    with (folder / "tests" / "test_agent.py").open("a", encoding="utf-8") as tests:
        tests.write(example.replace('"Where is Middlemarch?"', """'call find_book {"title": "Emma"}'"""))
    for mode in ("", "replay"):  # At home, and then in its CI.
        assert "9 passed" in run(programs / "pytest", cwd=folder, COURSE_MODE=mode)
    run(programs / "course", "xray", "wire/shelf.jsonl", cwd=folder)
    assert "Emma is on shelf A3." in (folder / "wire" / "shelf.html").read_text(encoding="utf-8")
    assert "2/7" in run(programs / "python", "evaluate.py", cwd=folder, COURSE_MODE="")  # The stand-in only echoes.
    chat = [programs / "course", "chat", "agent:open_conversation", "--xray"]
    assert "Hello there" in run(*chat, cwd=folder, input="Hello there\n", COURSE_MODE="")


def use_stand_in(folder, model):
    settings = f"COURSE_BASE_URL=http://127.0.0.1:{model.server_port}/v1\nCOURSE_MODEL=stand-in\n"
    (folder / ".env").write_text(settings, encoding="utf-8")


@contextmanager
def serving(*command, cwd):
    log = cwd / "log"
    with log.open("wb") as output:
        env = outside(cwd) | {"COURSE_MODE": ""}
        process = subprocess.Popen(command, cwd=cwd, env=env, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not (found := re.search(r"running on (http://\S+)", said := log.read_text(encoding="utf-8"))):
            assert process.poll() is None and time.monotonic() < deadline, said
            time.sleep(0.1)
        yield found[1]
    finally:
        process.kill()
        process.wait()


def say(page, text):
    expect(page.get_by_role("button", name="Send")).to_be_enabled()
    page.get_by_label("Message").fill(text)
    page.get_by_label("Message").press("Enter")


def sign_in(page, url, token):
    page.goto(url)
    say(page, "Hello")
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Unlock").click()
    say(page, "call transfer_to_loans {}")  # The stand-in does as it is told.
    expect(page.locator("#state")).to_have_text("Talking to Loans")


@pytest.mark.browser
def test_a_project_is_served_to_two_users(project, model, page):
    (project, programs), ada, ben = project, page, page.context.browser.new_page()
    use_stand_in(project, model)
    tokens = [run(programs / "python", "sign_in.py", name, cwd=project).strip() for name in ("ada", "ben")]
    options = ["agent:open_conversation", "--user=sign_in:current_user", "--xray", "--port=0"]
    expect.set_options(timeout=60_000)
    with serving(programs / "course", "serve", *options, cwd=project) as url:
        for visitor, token in zip((ada, ben), tokens, strict=True):
            sign_in(visitor, url, token)
            say(visitor, 'call renew_loan {"number": 102}')  # It is Ada's.
        expect(ben.get_by_label("X-ray")).to_contain_text("no such loan")
        expect(ben.get_by_role("button", name="Confirm")).to_be_hidden()

        expect(ada.get_by_role("region", name="Renew loan").get_by_label("Number")).to_have_value("102")
        hers = ada.evaluate("sessionStorage.conversation")
        ben.evaluate("id => sessionStorage.conversation = id", hers)
        ben.reload()
        expect(ben.get_by_role("alert")).to_contain_text("no longer has that conversation")

        ada.get_by_role("button", name="Confirm").click()
        expect(ada.get_by_label("X-ray")).to_contain_text("Renewed Persuasion. Days left: 19.")
        expect(ada.locator("#xray .user td").last).not_to_have_css("color", "rgb(255, 255, 255)")  # As in a bubble.
        expect(ada.locator(".calls").last).to_have_text("renew_loan(number: 102)")
