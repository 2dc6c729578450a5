import os

import pytest
from typer.testing import CliRunner

from course_kit.learning.model_commands import app
from course_model import installer, weights
from course_model.search.files import EMBEDDER, RERANKER, ModelFiles
from course_model.server import discovery, launcher, process
from course_wire.errors import CourseError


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


@pytest.mark.parametrize(
    ("typed", "origin"),
    [
        ("https://Class.Example/agents/run/lab/index.html?path=a", "https://class.example"),
        ("https://class.example:443/", "https://class.example"),
        (" http://192.168.1.20:8000", "http://192.168.1.20:8000"),
        ("http://[::1]:8000/", "http://[::1]:8000"),
        ("https://école.example", "https://xn--cole-9oa.example"),
    ],
)
def test_a_site_is_allowed_by_the_name_that_a_browser_gives_it(monkeypatch, typed, origin):
    given = []
    monkeypatch.setattr(process, "serve", lambda *_, origins: given.extend(origins))
    monkeypatch.setenv("COURSE_API_KEY", "class-secret")
    run("serve", "--allow-origin", typed)
    assert given == [origin]


@pytest.mark.parametrize("typed", ["*", "null", "class.example", "https://*.example", "file:///site", "http://a:b", ""])
def test_what_is_not_one_site_is_refused(served, monkeypatch, typed):
    monkeypatch.setenv("COURSE_API_KEY", "class-secret")
    with pytest.raises(CourseError, match="one site's address"):
        run("serve", "--allow-origin", typed)


def test_no_site_is_allowed_without_a_key(served):
    with pytest.raises(CourseError, match="needs a key"):
        run("serve", "--allow-origin", "https://class.example")
    assert not served


def test_serve_will_not_leave_loopback_without_a_key(monkeypatch):
    monkeypatch.setattr(process, "_listen", lambda *_: pytest.fail("It tried to listen."))
    with pytest.raises(CourseError, match="COURSE_API_KEY"):
        run("serve", "--host", "0.0.0.0")


def test_a_copy_brings_the_embedding_model_that_lies_beside_it(monkeypatch, tmp_path):
    monkeypatch.setattr(installer, "pull", lambda report, source, sha256: None)
    beside = tmp_path / "stick" / EMBEDDER.folder.name
    beside.mkdir(parents=True)
    assert "chosen less well" in run("pull", "--from", str(beside.with_name("model.gguf")))
    for file in EMBEDDER.files:
        (beside / file.name).write_text(file.name)
    assert "less well" not in run("pull", "--from", str(beside.with_name("model.gguf")))
    assert [(EMBEDDER.folder / file.name).read_text() for file in EMBEDDER.files] == [
        file.name for file in EMBEDDER.files
    ]


def test_a_copy_brings_the_reranker_too(monkeypatch, tmp_path):
    monkeypatch.setattr(installer, "pull", lambda report, source, sha256: None)
    (beside := tmp_path / "stick" / RERANKER.folder.name).mkdir(parents=True)
    assert "reranker" not in run("pull", "--from", str(beside.with_name("model.gguf")))
    for file in RERANKER.files:
        (beside / file.name).write_text(file.name)
    assert "reranker is ready" in run("pull", "--from", str(beside.with_name("model.gguf")))
    assert (RERANKER.folder / "tokenizer.json").read_text() == "tokenizer.json"


def test_pull_stop_and_remove_say_what_they_found(monkeypatch):
    monkeypatch.setattr(launcher, "cache_examples", lambda report: None)
    monkeypatch.setattr(ModelFiles, "fetch", lambda model: "its folder")
    assert "SHA-256: " in (said := run("pull")) and "embedding model is ready: its folder" in said
    assert "No model server" in run("stop")
    assert "Removed" in run("remove") and not weights.is_downloaded()
    assert "no model to remove" in run("remove")
