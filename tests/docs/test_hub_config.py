"""docs/jupyterhub_config.py, read as JupyterHub reads it. JupyterHub is no dependency, so a stand-in is launched."""

import os
import subprocess
from pathlib import Path

import pytest
from traitlets.config.loader import PyFileConfigLoader

ROOT = Path(__file__).parents[2]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return PyFileConfigLoader("jupyterhub_config.py", path=str(ROOT / "docs")).load_config


def test_it_will_not_start_without_students(load):
    with pytest.raises(SystemExit, match="students.txt is missing or empty"):
        load()


def test_students_get_the_class_settings_and_no_other_key(load, monkeypatch):
    Path("students.txt").write_bytes(b"\xef\xbb\xbfstudent1\r\n\r\nstudent2\r\n")
    monkeypatch.setenv("COURSE_API_KEY", "for-the-class")
    monkeypatch.setenv("OPENAI_API_KEY", "my-own")
    config = load()
    assert config.Authenticator.allowed_users == {"student1", "student2"}
    assert config.Spawner.environment["COURSE_API_KEY"] == "for-the-class"
    assert "my-own" not in str(config)


@pytest.mark.skipif(os.name == "nt", reason="JupyterHub does not run on Windows")
def test_a_server_starts_after_its_workspace_is_made(load, tmp_path):
    Path("students.txt").write_text("student1", encoding="utf-8")
    Path("jupyterhub").mkdir()
    Path("jupyterhub/__init__.py").touch()
    Path("jupyterhub/singleuser.py").write_text("import sys; print('launched', sys.argv[1:])", encoding="utf-8")
    env = os.environ | {"HOME": str(tmp_path / "a home"), "PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    said = subprocess.check_output([*load().Spawner.cmd, "--an-option"], env=env, encoding="utf-8")
    assert said.endswith("launched ['--an-option']\n")
    assert (tmp_path / "a home" / "my-course" / "00_start_here.ipynb").is_file()
