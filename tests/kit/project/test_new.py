"""`course new`. tests/test_installation.py runs the project's own tests, from an installed wheel."""

import io
import os
import subprocess
import sys
import tomllib
import zipfile

import pytest

from course_kit.project import new, slim
from course_wire import installation
from course_wire.errors import CourseError
from course_wire.installation import PACKAGES, ROOT

ELSEWHERE = "git+https://example.com/course.git"  # With a source, no wheel is built.


@pytest.fixture(autouse=True)
def own_model_folder(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("COURSE_HOME", str(tmp_path_factory.mktemp("model")))


def requirement(folder):
    return (folder / "requirements.txt").read_text(encoding="utf-8").splitlines()[-2]


def test_it_writes_the_project_beside_other_files_with_a_wheel_of_the_library(tmp_path):
    (tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    said = new.new(tmp_path)
    assert all((tmp_path / name).is_file() for name in (".env.example", ".gitignore", ".github/workflows/tests.yml"))
    assert "only this computer" not in said and (tmp_path / "notes.txt").read_text(encoding="utf-8") == "mine"
    with zipfile.ZipFile(tmp_path / requirement(tmp_path)) as wheel:
        folders = {name.partition("/")[0] for name in wheel.namelist()}
        assert any(name.endswith("/LICENSE") for name in wheel.namelist())
    assert folders == {*PACKAGES, "agents_from_the_wire_up_slim-0.1.0.dist-info"}


def test_a_key_that_was_left_among_the_code_stays_out_of_the_wheel(tmp_path, monkeypatch):
    for package in PACKAGES:
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").touch()
        (tmp_path / package / ".env").write_text("OPENAI_API_KEY=mine", encoding="utf-8")
    monkeypatch.setattr(installation, "data_dir", lambda root=installation.ROOT: root)
    monkeypatch.setattr(installation, "ROOT", tmp_path)
    names = zipfile.ZipFile(io.BytesIO(slim.build_wheel()[1])).namelist()
    assert "course_lib/__init__.py" in names and not [name for name in names if ".env" in name]


def test_the_slim_distribution_asks_only_for_what_the_whole_one_does():
    whole, part = (
        tomllib.loads((path / "pyproject.toml").read_text("utf-8"))["project"] for path in (ROOT, ROOT / "slim")
    )
    assert set(part["dependencies"]) <= {each.replace("[asyncio]", "") for each in whole["dependencies"]}
    assert all(whole[key] == part[key] for key in ("version", "requires-python", "scripts", "entry-points"))


@pytest.mark.parametrize(("obstacle", "told"), [("README.md", "already has README.md"), ("tests", "Cannot write")])
def test_with_a_file_in_the_way_nothing_is_written(tmp_path, obstacle, told):
    (tmp_path / obstacle).write_text("mine", encoding="utf-8")
    with pytest.raises(CourseError, match=told):
        new.new(tmp_path, ELSEWHERE)
    assert [path.read_text(encoding="utf-8") for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


@pytest.mark.parametrize("source", ["no-such-folder", "https://example.com/course", "agents-from-the-wire-up"])
def test_a_source_that_pip_would_misread_is_refused(tmp_path, source):
    with pytest.raises(CourseError, match="--from"):
        new.new(tmp_path, source)


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("git+https://a.test/c.git@1", "-slim @ git+https://a.test/c.git@1#subdirectory=slim"),
        ("git+https://a.test/c.git#subdirectory=ours", "-slim @ git+https://a.test/c.git#subdirectory=ours/slim"),
        ("git+https://a.test/c.git#subdirectory=slim", "-slim @ git+https://a.test/c.git#subdirectory=slim"),
        ("https://a.test/main.zip", "-slim @ https://a.test/main.zip#subdirectory=slim"),
        ("https://a.test/agents_from_the_wire_up-1.whl", " @ https://a.test/agents_from_the_wire_up-1.whl"),
        ("file:///agents_from_the_wire_up_slim-1.whl", "-slim @ file:///agents_from_the_wire_up_slim-1.whl"),
        (str(ROOT), f"-slim @ {ROOT.as_uri()}#subdirectory=slim"),
        (str(ROOT / "slim"), f"-slim @ {ROOT.as_uri()}/slim"),
    ],
)
def test_a_named_source_is_used_and_a_local_one_is_warned_of(tmp_path, source, line):
    said = new.new(tmp_path, source)
    assert requirement(tmp_path) == f"agents-from-the-wire-up{line}"
    assert ("only this computer" in said) == ("file:" in line)


def test_a_regression_is_reported_until_the_baseline_is_saved_again(tmp_path, model):
    def evaluate(*options):
        command, env = [sys.executable, "-B", "evaluate.py", *options], os.environ | {"COURSE_MODE": ""}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    new.new(tmp_path, ELSEWHERE)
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
