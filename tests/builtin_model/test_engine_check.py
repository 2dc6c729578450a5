"""A computer that cannot run llama.cpp is told so before any download. The engines here are stand-ins."""

import os
import sys

import pytest
from typer.testing import CliRunner

from course_kit.learning.model_commands import app
from course_model import engine_check, weights
from course_model.download import hub
from course_model.engine_check import engine_problem
from course_wire.errors import CourseError
from course_wire.providers import builtin
from course_wire.settings import Settings

WORKS = "def get_system_info(): pass"
NO_LIBGOMP = "raise ImportError('libgomp.so.1: cannot open shared object file: No such file or directory')"
CRASH = "os._exit(-0x3FFFFFE3)" if os.name == "nt" else "os.kill(os.getpid(), signal.SIGILL)"


@pytest.fixture(autouse=True)
def engine(tmp_path, monkeypatch):
    """The file that is imported as the engine."""
    monkeypatch.setattr(engine_check, "_engine_works", False)
    monkeypatch.delitem(sys.modules, "xllamacpp", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("COURSE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(hub, "fetch", lambda *_: pytest.fail("It began the download."))
    return tmp_path / "xllamacpp.py"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (f"import os, signal\ndef get_system_info(): {CRASH}", "AVX2"),
        (NO_LIBGOMP, "sudo apt install libgomp1"),
        ("raise ImportError('DLL load failed while importing xllamacpp')", "Visual C++ Redistributable"),
        ("raise ImportError('version GLIBCXX_3.4.26 not found')", "GLIBCXX_3.4.26 not found"),
        ("import os; os._exit(7)", "exit code 7"),
    ],
)
def test_an_engine_that_fails_is_explained(engine, source, said):
    engine.write_text(source, encoding="utf-8")
    assert said in engine_problem()


def test_a_mended_engine_is_noticed_and_then_not_tried_again(engine):
    engine.write_text(NO_LIBGOMP, encoding="utf-8")
    assert engine_problem()
    engine.write_text(WORKS, encoding="utf-8")
    assert engine_problem() is None
    engine.write_text(NO_LIBGOMP, encoding="utf-8")
    assert engine_problem() is None


def test_a_slow_computer_is_not_refused(engine, monkeypatch):
    engine.write_text("import time; time.sleep(60)", encoding="utf-8")
    monkeypatch.setattr(engine_check, "TRIAL_SECONDS", 0.1)
    assert engine_problem() is None


@pytest.mark.parametrize("arguments", [["pull"], ["pull", "--from", "stick.gguf"], ["serve"]])
def test_the_commands_say_only_that_the_engine_is_missing(monkeypatch, arguments):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    result = CliRunner().invoke(app, arguments)
    assert isinstance(result.exception, CourseError) and "is not installed" in str(result.exception)
    assert result.output == "" and not weights.home().exists()


def test_the_button_and_a_live_prompt_say_so_too(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(CourseError, match="cannot run on this computer"):
        builtin.download(print)
    with pytest.raises(CourseError, match="cannot run on this computer"):
        builtin.at_local_server(Settings(), None)
