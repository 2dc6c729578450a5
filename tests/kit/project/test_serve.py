"""What `course serve` says before it starts. Nothing here starts a worker."""

import os
import socket
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from course_kit.cli import app
from course_kit.project.service import serve
from course_wire.errors import CourseError

TOKEN = "a-token-for-these-tests"


@pytest.fixture(autouse=True)
def started(monkeypatch, tmp_path):
    """The options that uvicorn would have been run with."""
    options = {}
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").touch()
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if "COURSE_SERVICE" not in k})
    monkeypatch.setattr(serve.uvicorn, "run", lambda _, **given: options.update(given))
    return options


def run(*options):
    return CliRunner().invoke(app, ["serve", "weather", "--port=0", *options], catch_exceptions=False).output


def refusal(*options):
    with pytest.raises(CourseError) as caught:
        run(*options)
    return str(caught.value)


def test_the_defaults_are_loopback_and_an_sqlite_file(started, tmp_path):
    said = run()
    assert (started["host"], started["workers"]) == ("127.0.0.1", 1)
    assert f"http://127.0.0.1:{started['port']}/" in said and started["port"]
    assert (tmp_path / "conversations.db").exists()


def test_the_option_wins_over_the_file_and_reaches_the_workers(tmp_path):
    (tmp_path / ".env").write_text("COURSE_SERVICE_DB=sqlite:///from-file.db", encoding="utf-8")
    assert serve.database_url() == "sqlite:///from-file.db"
    run("--db", "sqlite:///chosen.db")
    assert serve.database_url() == "sqlite:///chosen.db"


def test_leaving_loopback_needs_a_good_token(monkeypatch, started, tmp_path):
    listen = socket.create_server
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: listen(("127.0.0.1", 0)))  # The test stays here.
    assert "COURSE_SERVICE_TOKEN" in refusal("--host", "0.0.0.0")
    os.environ["COURSE_SERVICE_TOKEN"] = "short"
    assert "16 or more" in refusal("--host", "0.0.0.0") and not started
    (tmp_path / ".env").write_text(f"COURSE_SERVICE_TOKEN={TOKEN}", encoding="utf-8")
    assert TOKEN not in run("--host", "0.0.0.0") and started["host"] == "0.0.0.0"


def test_a_busy_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal(f"--port={taken.getsockname()[1]}")


@pytest.mark.parametrize("url", ["chats.db", "", "mysql://me:secret@localhost/x", "postgresql://me:secret@h:port/x"])
def test_a_bad_url(url):
    said = refusal("--db", url)
    assert "postgresql+asyncpg://" in said and "secret" not in said


def test_a_database_that_cannot_be_reached():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # Ours, and not listening.
        said = refusal("--db", f"postgresql+asyncpg://me:secret@127.0.0.1:{silent.getsockname()[1]}/chats")
    assert "'chats' at 127.0.0.1" in said and "server is running" in said and "secret" not in said
    assert "folder exists" in refusal("--db", "sqlite:///no/such/folder.db")


def test_a_newer_schema(tmp_path):
    run()
    with closing(sqlite3.connect(tmp_path / "conversations.db")) as db, db:
        db.execute("UPDATE conversations_schema SET version = 99")
    assert "schema version 99" in refusal()
