"""`course new`. tests/test_installation.py runs the project's own tests, from an installed wheel."""

import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from course_kit.project import new
from course_wire.errors import CourseError
from course_wire.installation import checkout


def requirement(folder):
    return (folder / "requirements.txt").read_text(encoding="utf-8").splitlines()[-1]


def test_it_writes_the_project_beside_other_files_and_warns_of_a_local_source(tmp_path):
    (tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    said = new.new(tmp_path)
    assert all((tmp_path / name).is_file() for name in (".env.example", ".gitignore", ".github/workflows/tests.yml"))
    assert requirement(tmp_path) == f"agents-from-the-wire-up @ {checkout().as_uri()}"
    assert "only this computer" in said and (tmp_path / "notes.txt").read_text(encoding="utf-8") == "mine"


@pytest.mark.parametrize(("obstacle", "told"), [("README.md", "already has README.md"), ("tests", "Cannot write")])
def test_with_a_file_in_the_way_nothing_is_written(tmp_path, obstacle, told):
    (tmp_path / obstacle).write_text("mine", encoding="utf-8")
    with pytest.raises(CourseError, match=told):
        new.new(tmp_path)
    assert [path.read_text(encoding="utf-8") for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


@pytest.mark.parametrize("origin", [None, json.dumps({"url": "file:///no/such.whl"})])
def test_an_unknown_origin_is_asked_for_and_never_left_to_pypi(monkeypatch, tmp_path, origin):
    monkeypatch.setattr(new, "checkout", lambda: None)
    monkeypatch.setattr(new, "distribution", lambda _: SimpleNamespace(read_text=lambda _: origin))
    for source in (None, "no-such-folder", "https://example.com/course"):
        with pytest.raises(CourseError, match="--from"):
            new.new(tmp_path, source)
    assert "only this computer" not in new.new(tmp_path, "git+https://example.com/course.git")
    assert requirement(tmp_path).endswith(" @ git+https://example.com/course.git")


def test_the_evaluation_and_the_readmes_cassette_run_on_a_provider(tmp_path, model):
    def python(*arguments, mode=""):
        env = os.environ | {"COURSE_MODE": mode}
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    new.new(tmp_path)
    settings = f"COURSE_BASE_URL=http://127.0.0.1:{model.server_port}/v1\nCOURSE_MODEL=stand-in\n"
    (tmp_path / ".env").write_text(settings, encoding="utf-8")
    assert "2/7" in python("evaluate.py")  # The stand-in only echoes, which is right where no tool should run.
    assert len(list(tmp_path.glob("results/*.json"))) == 1

    (example,) = re.findall(r"(?s)```python\n(.*?)```", (tmp_path / "README.md").read_text(encoding="utf-8"))
    with (tmp_path / "tests" / "test_agent.py").open("a", encoding="utf-8") as tests:
        tests.write(example.replace('"Where is Middlemarch?"', """'call find_book {"title": "Emma"}'"""))
    for mode in ("", "replay"):  # At home, and then in its CI.
        assert "9 passed" in python("-m", "pytest", "-p", "course_kit.project.pytest_plugin", mode=mode)
    assert "Emma is on shelf A3." in (tmp_path / "wire" / "shelf.jsonl").read_text(encoding="utf-8")


def test_a_regression_is_reported_until_the_baseline_is_saved_again(tmp_path, model):
    def evaluate(*options):
        command, env = [sys.executable, "-B", "evaluate.py", *options], os.environ | {"COURSE_MODE": ""}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    new.new(tmp_path)
    settings = f"COURSE_BASE_URL=http://127.0.0.1:{model.server_port}/v1\nCOURSE_MODEL=stand-in\n"
    (tmp_path / ".env").write_text(settings, encoding="utf-8")
    (tmp_path / "cases.csv").write_text("text,agent\nHello,reception\n", encoding="utf-8")
    assert "1/1" in evaluate()
    baseline = (tmp_path / "baseline.json").read_bytes()

    agent = tmp_path / "agent.py"
    agent.write_text(agent.read_text("utf-8").replace("Conversation(reception", "Conversation(loans_desk"), "utf-8")
    for _ in range(2):
        assert "wrong now: Hello" in evaluate()
    (tmp_path / "cases.csv").write_text("text,agent\nGoodbye,loans\n", encoding="utf-8")
    assert "since the baseline: Goodbye" in evaluate()
    assert (tmp_path / "baseline.json").read_bytes() == baseline

    evaluate("--save-baseline")
    assert "baseline" not in evaluate()
