import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from jupyter_client.kernelspec import KernelSpecManager
from typer.testing import CliRunner

from course_kit.cli import app
from course_kit.learning import jupyter, workspace
from course_lib.courses.course import Course, Lesson
from course_model import engine_check
from course_model.errors import ModelError
from course_model.locks import lock
from course_wire.connection.connect import describe
from course_wire.env_file import NAMES, nearest
from course_wire.errors import CourseError
from course_wire.recordings.misses import not_recorded
from course_wire.settings import load_settings


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    for name in (*NAMES, "COURSE_MODE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COURSE_HOME", str(tmp_path))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.chdir(tmp_path)


def doctor(*args):
    return CliRunner().invoke(app, ["doctor", *args])


def test_no_settings_and_no_model_is_healthy():
    result = doctor()
    assert result.exit_code == 0
    assert "not downloaded" in result.stdout


def test_only_ping_uses_the_network_and_only_the_keys_tail_shows(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
    (tmp_path / ".env").write_text(f"COURSE_BASE_URL={url}\nCOURSE_MODEL=m\nCOURSE_API_KEY=secret-5678", "utf-8")
    result = doctor("--json")
    expected = {"provider": "custom", "model": "m", "base_url": url, "key_tail": "5678", "problems": []}
    assert expected.items() <= json.loads(result.stdout).items()
    pinged = doctor("--ping")
    assert (result.exit_code, pinged.exit_code) == (0, 1)
    assert "Nothing answers" in pinged.stdout
    assert "secret-" not in result.stdout + pinged.stdout


def test_a_learners_agents_py_is_named(tmp_path):
    (tmp_path / "agents.py").touch()
    assert "agents.py hides the agents package" in doctor().stdout


def test_the_unrelated_agents_package_is_named(tmp_path, monkeypatch):
    (tmp_path / "agents-1.4.0.dist-info").mkdir()
    (tmp_path / "agents-1.4.0.dist-info" / "METADATA").write_bytes(b"Name: agents\nVersion: 1.4.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "uninstall agents" in doctor().stdout


def test_an_error_is_short_and_readable_in_an_ascii_locale(tmp_path):
    (tmp_path / ".env").write_text("COURSE_PROVIDER=天気", "utf-8")
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = subprocess.run([sys.executable, "-m", "course_kit", "chat", "assistant"], env=env, capture_output=True)
    assert result.returncode == 1
    assert result.stderr.decode().startswith("The provider '天気' is not one of")


def test_lab_warns_of_a_file_that_would_break_the_first_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(jupyter, "launch", lambda *args, **options: 0)
    folder = tmp_path / "Zoë's course"
    (folder / "openai").mkdir(parents=True)  # With no __init__.py, it hides nothing.
    (folder / "agents.py").touch()
    result = CliRunner().invoke(app, ["lab", str(folder)])
    assert result.exit_code == 0
    assert result.stderr.count("hides") == result.stderr.count("agents.py hides the agents package") == 1


def test_another_python3_kernel_is_named_and_lab_passes_it_over(tmp_path, monkeypatch):
    assert json.loads(doctor("--json").stdout)["notes"] == []
    other, spec = str(tmp_path / "anaconda" / "python"), tmp_path / "jupyter" / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": [other], "display_name": "Python 3", "language": "python"}), "utf-8")
    assert f"runs {other}, not the course's Python" in doctor().stdout
    assert sys.executable in CliRunner().invoke(app, ["init"]).stdout

    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
    assert KernelSpecManager().get_kernel_spec("python3").argv[0] == other
    monkeypatch.setenv("JUPYTER_PATH", jupyter.environment()["JUPYTER_PATH"])
    assert KernelSpecManager().get_kernel_spec("python3").argv[0] != other


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_folder_with_spaces_and_accents_in_a_narrow_locale(tmp_path, encoding):
    folder = tmp_path / "Zoë's 天気 course"
    folder.mkdir()
    (folder / ".env").write_text("COURSE_PROVIDER=ollama", "utf-8")
    narrow = {"PYTHONIOENCODING": encoding, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for args in (["init", "."], ["doctor"]):
        command = [sys.executable, "-m", "course_kit", *args]
        result = subprocess.run(command, cwd=folder, env=os.environ | narrow, capture_output=True)
        assert (result.returncode, result.stderr) == (0, b"")
        assert folder.name in result.stdout.decode()


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_a_user_who_is_not_root_is_told_what_they_may_not_touch(monkeypatch):
    """Root may touch anything, so it acts as another user, and keeps clear of folders that only root can enter."""
    me = os.geteuid()
    with TemporaryDirectory(dir=None if me else "/tmp") as name:
        folder = Path(name)
        lesson = Lesson("first", folder, folder)
        lesson.notebook.parent.mkdir()
        lesson.notebook.parent.chmod(0o755)
        lesson.notebook.touch()
        lesson.notebook.chmod(0o644)
        (folder / ".env").touch(0o000)
        folder.chmod(0o555)
        monkeypatch.setattr("course_wire.installation.checkout", lambda: None)
        monkeypatch.setenv("COURSE_HOME", str(folder / "model"))
        try:
            os.seteuid(me or 65534)
        except OSError:
            pytest.skip("this container has no user but root")
        try:
            assert "Check its permissions" in nearest(folder).problems[0]
            with pytest.raises(CourseError, match="name another folder"):
                workspace.copy_lessons(Course(folder, "One lesson", (lesson,)), folder / "mine")
            with pytest.raises(ModelError, match="Set COURSE_HOME"):
                lock("start")
        finally:
            os.seteuid(me)


@pytest.mark.misses
def test_a_missing_engine_is_named_wherever_the_download_would_be_offered(monkeypatch):
    monkeypatch.setattr(engine_check, "ENGINE", "no_such_engine")
    monkeypatch.setattr(engine_check, "_engine_works", False)
    miss = not_recorded({"messages": []}, replay_only=False)
    assert not miss.can_download and doctor().exit_code == 0
    for said in (str(miss), describe(load_settings()), doctor().stdout):
        assert "cannot run on this computer" in said and "model pull" not in said
