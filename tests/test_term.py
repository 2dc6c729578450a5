"""A whole term of an instructor's own course, as docs/your-course.md tells it, with the kit installed from a wheel."""

import csv
import io
import json
import re
import sys
import tarfile
import zipfile
from datetime import date, timedelta
from html import unescape
from importlib import import_module
from pathlib import Path

import pytest

from course_model import weights
from tests.installing import UV, run

pytestmark = [pytest.mark.server, pytest.mark.browser]

TOML = """\
title = "Agents conversationnels"

[[lessons]]
use = "02"
part = "Week 1"
solutions = {week_two}
points = {{ keep_history = 3 }}

[[lessons]]
use = "lessons/manners"

[[lessons]]
use = "05"
part = "Week 2"
opens = {week_two}

[[lessons]]
use = "01"
opens = {week_two}
"""
HIDDEN = """\
from agents import Agent

from course_lib import scripted
from course_lib.exercises import expect, hidden_case


@hidden_case("keep_history")
async def spaces_are_kept(chat_turn):
    with scripted("Yes?"):
        history = await chat_turn(Agent(name="A"), [], "  xylophone  ")
    expect(history[0]["content"] == "  xylophone  ", "The xylophone lost its spaces.")
"""
TURN = """\
async def chat_turn(agent, history, text):
    return (await Runner.run(agent, [*history, dict(role="user", content=text.strip())])).to_input_list()"""
HOST = "def make_host(manner):\n    return Agent('Host', instructions=f'Be {manner or \"polite\"}.')"
RUN_ALL = """
import sys, nbclient, nbformat
nbformat.write(nbclient.execute(nbformat.read(sys.argv[1], 4)), sys.argv[1])
"""

NEVER = ["xylophone", "no_manner_means_polite", "rude manner", "sketch the token chart", "called Guest"]
NEVER += ["Speak in a", "pull the other way"]  # The solutions of their own lesson, which stay withheld.
WEEK_TWO = ["05_tools", "01_no_memory", "three_jobs", "Tools, by hand", "return opening + last_turns("]


def texts_in(name, data):
    """A file's text, without any markup; or that of each file in an archive."""
    if name.endswith((".zip", ".whl")):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return [text for each in archive.namelist() for text in [each, *texts_in(each, archive.read(each))]]
    if name.endswith(".tar"):
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            return [text for it in archive for text in [it.name, *texts_in(it.name, archive.extractfile(it).read())]]
    text = data.decode(errors="replace")
    return [unescape(re.sub("<[^>]+>", "", text)), text] if name.endswith(".html") else [text]


def found_in(folder, phrases):
    files = [path for path in folder.rglob("*") if path.is_file()]
    texts = [text for path in files for text in [path.name, *texts_in(path.name, path.read_bytes())]]
    return [phrase for phrase in phrases if any(phrase in text for text in texts)]


def answer(path, **answers):
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        role = cell["metadata"].get("course", {})
        cell["source"] = answers.get(role.get("exercise") or role.get("answer"), cell["source"])
    path.write_text(json.dumps(notebook), encoding="utf-8")


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def visit(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return import_module("site_visit")


def test_a_term(install, model, visit, tmp_path):
    home, _, programs = install("wheel")
    module, site, ada, today = tmp_path / "mon module", tmp_path / "site", tmp_path / "ada", date.today()
    settings = {"COURSE_MODE": "", "COURSE_PROGRESS": "", "COURSE_HOME": str(weights.home()), "NO_PROXY": "127.0.0.1"}

    def course(*arguments, cwd=module):
        return run(programs / "course", *arguments, cwd=cwd, **settings)

    def schedule(week_two):
        (module / "course.toml").write_text(TOML.format(week_two=week_two), encoding="utf-8")

    # The instructor starts a course, and records their lesson on their own provider.
    course("teach", module, cwd=tmp_path)
    run(*UV, "pip", "install", "--python", "venv", "-c", "pins.txt", "-r", module / "requirements.txt", cwd=home)
    schedule(today + timedelta(days=7))
    (module / "lessons" / "02_history").mkdir()
    (module / "lessons" / "02_history" / "hidden.py").write_text(HIDDEN, encoding="utf-8")
    provider = (
        f"COURSE_BASE_URL=http://127.0.0.1:{model.server_port}/v1\nCOURSE_MODEL=stand-in\nCOURSE_API_KEY={model.key}"
    )
    (module / ".env").write_text(provider, encoding="utf-8")
    said = course("build", "--record")
    assert "02_history builds on 01_no_memory, which comes later" in said and "Recording manners on stand-in" in said

    # Week one is published, and holds nothing that it should not.
    secrets = [*NEVER, model.key, *WEEK_TWO]
    assert found_in(module, secrets) == secrets
    course("site", site)
    assert found_in(site, [*secrets, "make_host"]) == ["make_host"]
    assert "Agents conversationnels" in (site / "index.html").read_text(encoding="utf-8")

    with visit.Site(site) as served, visit.browser(tmp_path / "profile") as browser:
        # Ada has installed the kit, and Ben works on the site.
        course("init", ada, "--course", served.url(), cwd=tmp_path)
        answer(ada / "02_history.ipynb", keep_history=TURN)
        answer(ada / "manners.ipynb", make_host=HOST, why_not_certain="Instructions are only words.")
        for name in ("02_history.ipynb", "manners.ipynb"):
            run(programs / "python", "-c", RUN_ALL, name, cwd=ada, **settings)
        ran = ["Passed: keep_history", "Passed: make_host", "recordings of stand-in", "Heard: What is the capital"]
        assert found_in(ada, [*ran, *secrets]) == ran

        visit.open_notebook(page := browser.new_page(), served.url(), "manners")
        code = [at for at, cell in enumerate(visit.cells(page)) if cell["cell_type"] == "code"]
        said = [
            visit.run_cell(page, at, source) for at, source in zip(code, [None, None, None, HOST, None], strict=True)
        ]
        assert "stand-in" in said[0] and "Heard: What is" in said[1] and "Passed" in said[4]
        assert "No solution yet" in visit.run_cell(page, code[2], 'solution("keep_history")')
        visit.command(page, "docmanager:save")

        # Week two arrives, with the work of both kept.
        schedule(today)
        course("site", site)
        assert found_in(site, secrets) == WEEK_TWO
        assert "Added: 05_tools.ipynb, 01_no_memory.ipynb" in course("update", cwd=ada)
        assert found_in(ada, [*ran, *secrets]) == [*ran, *WEEK_TWO]

        visit.open_notebook(page, served.url(), "manners")
        assert visit.cells(page)[code[3]]["source"] == HOST
        said = visit.run_cell(page, code[2], 'from course_lib import *; progress(); solution("keep_history")')
        assert "Tools, by hand" in said and "1 of 12 exercises passed" in said and "to_input_list" in said
        visit.open_notebook(page, served.url(), "05_tools")

    # A hidden case costs Ada three points, and her written answer earns one.
    course("submit", "--name", "Ada Lovelace", "--out", handed_in := tmp_path / "handed in", cwd=ada)
    grade = ["grade", handed_in, "--out", marks := tmp_path / "marks", *["--no-sandbox"] * (sys.platform != "linux")]
    assert "Written answers with no mark yet: 1" in course(*grade)
    sheet = (marks / "written.csv").read_text(encoding="utf-8")
    (marks / "written.csv").write_text(sheet.replace("only words.,,", "only words.,1,"), encoding="utf-8")
    course(*grade)
    points = {row["lesson"]: f"{row['points']} of {row['points_total']}" for row in rows(marks / "grades.csv")}
    assert points == {"02_history": "0 of 5", "manners": "3 of 4"}
    assert found_in(marks / "feedback", ["fails a hidden case", *NEVER]) == ["fails a hidden case"]
    on_the_class_page = ["The xylophone lost its spaces", "notebooks of 1 student"]
    assert found_in(marks, on_the_class_page) == on_the_class_page
