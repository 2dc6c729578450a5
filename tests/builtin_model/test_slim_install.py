"""A project with no engine uses that of the whole course. Here the whole course is a folder of stand-ins."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from course_model import engine_check, weights
from course_model.errors import ModelError
from course_model.server import launcher, process
from course_wire.errors import CourseError
from course_wire.providers.builtin import as_course_errors

ABSENT = ("xllamacpp", "numpy", "gguf", "safetensors", "tokenizers", "huggingface_hub")
SERVER = """
import json, os, sys
from pathlib import Path
Path("started").write_text(json.dumps([sys.executable, __file__, os.environ["PYTHONPATH"]]))
"""
WITHOUT_LIBRARIES = f"""
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys({ABSENT}))
import course_model
for module in pkgutil.walk_packages(course_model.__path__, "course_model."):
    if not module.name.endswith(("convert", "quantise", "bert")):
        importlib.import_module(module.name)

from course_model import engine_check, errors, installer
from course_model.search import embeddings
engine_check._engine_works = True
for action in (lambda: embeddings.answer(dict(input="Hi")), lambda: installer.pull(print)):
    try:
        action()
    except errors.ModelError as error:
        print(error)
"""


@pytest.fixture(autouse=True)
def slim(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(engine_check, "_engine_works", False)
    for name in ABSENT:
        monkeypatch.setitem(sys.modules, name, None)


@pytest.fixture
def whole(tmp_path, monkeypatch):
    """A whole course that has noted itself, with a Python of its own."""
    root = tmp_path / "Zoë's course"
    (server := root / "course_model" / "server").mkdir(parents=True)
    (server.parent / "__init__.py").touch()
    (server / "process.py").write_text(SERVER, encoding="utf-8")
    (root / "xllamacpp.py").write_text("def get_system_info(): pass", encoding="utf-8")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / "env"], check=True)
    python = root / "env" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    whole = engine_check.Installation(str(python), str(root))
    with monkeypatch.context() as patch:
        patch.setattr(engine_check, "THIS_INSTALLATION", whole)
        patch.setattr(engine_check, "ENGINE", "json")  # Any module that is installed.
        engine_check.register_python()
    return whole


def test_the_server_starts_on_the_whole_courses_python_and_code(whole, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", engine_check.THIS_INSTALLATION.root)
    engine_check.register_python()  # With no engine, it must leave the note alone.
    assert engine_check.is_installed() and engine_check.engine_problem() is None
    weights.model_file().write_bytes(b"GGUF")
    with pytest.raises(ModelError, match="exit code 0"):  # The stand-in only says how it was started.
        launcher.ensure_server()
    python, code, path = json.loads((weights.home() / "started").read_bytes())
    assert (python, path) == (whole.python, whole.root) and Path(code).is_relative_to(whole.root)


def test_it_is_the_whole_courses_engine_that_is_tried(whole):
    Path(whole.root, "xllamacpp.py").write_text("raise ImportError('libgomp.so.1')", encoding="utf-8")
    assert "install libgomp1" in engine_check.engine_problem()


def test_without_a_usable_note_it_says_how_to_go_on(whole):
    file = engine_check.note_file()
    note = json.loads(file.read_bytes())
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600
    changes = [{"python": whole.python + "-gone"}, {"root": whole.root + "-gone"}, {"version": 99}, {"python": None}]
    for text in [*(json.dumps(note | change) for change in changes), "[]", "{", None]:
        file.write_text(text, encoding="utf-8") if text else file.unlink()
        assert not engine_check.is_installed()
        with pytest.raises(CourseError, match='"course model pull" in the whole course.*.env'), as_course_errors():
            launcher.ensure_server()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no user ids")
def test_another_users_note_is_not_run(whole, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: engine_check.note_file().stat().st_uid + 1)
    assert not engine_check.is_installed()


def test_a_folder_that_cannot_be_written_to_is_no_error(monkeypatch):
    monkeypatch.setattr(engine_check, "ENGINE", "json")
    weights.home().write_bytes(b"")
    engine_check.register_python()


def test_serving_in_the_foreground_is_left_to_the_whole_course():
    with pytest.raises(ModelError, match="in the whole course"):
        process.serve(weights.model_file(), "127.0.0.1", 0, None)


def test_the_package_imports_without_its_libraries_and_explains_what_needs_them():
    said = subprocess.check_output([sys.executable, "-c", WITHOUT_LIBRARIES], encoding="utf-8").splitlines()
    assert "needs numpy, safetensors and tokenizers" in said[0] and said[1] == engine_check.NEEDS_WHOLE_COURSE
