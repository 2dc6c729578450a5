import os

import pytest
from typer.testing import CliRunner

from course_kit.model_commands import app
from course_lib.errors import CourseError
from course_model import weights
from course_model.server import discovery, launcher, process


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, any_engine):
    for name in [name for name in os.environ if name.startswith(("COURSE_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("COURSE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    weights.model_file().write_bytes(b"GGUF")


@pytest.fixture
def served(monkeypatch):
    calls = []

    def serve(gguf, host, port, key, announce, origins):
        calls.append((gguf.name, key))
        announce(discovery.Address(host, port, key, str(gguf), 0, False))

    monkeypatch.setattr(process, "serve", serve)
    return calls


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def test_serve_says_when_it_has_no_key_and_never_borrows_a_providers(served, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    output = run("serve", "--port", "9999")
    assert "no key" in output and "http://127.0.0.1:9999/v1" in output
    assert served == [(weights.MODEL.name, None)]


@pytest.mark.parametrize("others", ["", "COURSE_MODE=replay", "OPENAI_API_KEY=sk-other", "COURSE_PROVIDER=builtin"])
def test_serve_takes_its_key_from_the_settings_without_showing_it(served, tmp_path, others):
    (tmp_path / ".env").write_text(f"COURSE_API_KEY=class-secret\n{others}\n", encoding="utf-8")
    assert "class-secret" not in run("serve")
    assert served == [(weights.MODEL.name, "class-secret")]


def test_serve_takes_a_gguf_file(served, tmp_path, monkeypatch):
    (tmp_path / "mine.gguf").write_bytes(b"GGUF")
    monkeypatch.setenv("COURSE_MODEL", str(tmp_path / "mine.gguf"))
    run("serve")
    assert served == [("mine.gguf", None)]


def test_serve_will_not_leave_loopback_without_a_key(monkeypatch):
    monkeypatch.setattr(process, "_listen", lambda *_: pytest.fail("It tried to listen."))
    with pytest.raises(CourseError, match="COURSE_API_KEY"):
        run("serve", "--host", "0.0.0.0")


def test_pull_stop_and_remove_say_what_they_found(monkeypatch):
    monkeypatch.setattr(launcher, "read_examples", lambda report: None)
    assert "SHA-256: " in run("pull")
    assert "No model server" in run("stop")
    assert "Removed" in run("remove") and not weights.is_downloaded()
    assert "no model to remove" in run("remove")
