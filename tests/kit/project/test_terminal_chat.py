import asyncio
import io
import json
import signal
import sys
from datetime import date

import pytest

from course_kit import cli
from course_kit.project.chat import terminal
from course_lib.patterns.protocol import Turn
from course_model import installer
from course_wire.recordings.misses import NotRecorded


class Echo:
    def __init__(self):
        self.heard, self.loops, self.has_model = [], set(), False

    async def send(self, text, on_text=None):
        self.loops.add(asyncio.get_running_loop())
        if text == "fail":
            raise ValueError("broken")
        if text == "interrupt":
            signal.raise_signal(signal.SIGINT)
            await asyncio.sleep(30)
        if text == "my own" and not self.has_model:
            raise NotRecorded("No recording.", can_download=True)
        self.heard.append(text)
        return Turn("Echo", " ".join(self.heard))

    async def reset(self):
        self.heard = []


@pytest.fixture
def typed(monkeypatch):
    def feed(text, tty=False, narrow=False):
        stream = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="ascii" if narrow else "utf-8")
        stream.isatty = lambda: tty
        monkeypatch.setattr(sys, "stdin", stream)

    return feed


def test_json_is_one_object_for_each_message_in_any_locale(typed, capsys, monkeypatch):
    typed("שלום\n\nfail\n天気\n/new\nmy own\nlast", narrow=True)
    echo = Echo()
    monkeypatch.setattr(cli, "app", lambda prog_name: terminal.run(echo, as_json=True))
    cli.main()
    objects = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [each.get("reply") for each in objects] == ["שלום", None, "שלום 天気", None, "last"]
    assert objects[1] == {"error": "ValueError: broken"}
    assert len(echo.loops) == 1


def test_undo_prints_its_turn_as_json_whatever_the_variables_hold(typed, capsys):
    class Undoable:
        async def undo(self):
            return Turn("A", "Undone.", variables={"day": date(2026, 3, 1)})

    typed("/undo\n")
    terminal.run(Undoable(), as_json=True)
    assert json.loads(capsys.readouterr().out)["variables"] == {"day": "2026-03-01"}


def test_a_reply_cannot_steer_the_terminal(typed, capsys):
    typed("a\x1b[2J\n")
    terminal.run(Echo())
    assert capsys.readouterr().out == "Echo: a\\x1b[2J\n"


def test_ctrl_c_in_the_middle_of_a_reply_ends_quietly(typed, capsys):
    typed("one\ninterrupt\ntwo\n")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    try:
        terminal.run(Echo())
    finally:
        signal.signal(signal.SIGINT, before)
    assert tuple(capsys.readouterr()) == ("Echo: one\n", "")


@pytest.mark.parametrize(("answer", "printed"), [("y", "Echo: my own\n"), ("", "")])
def test_a_terminal_is_offered_the_download(typed, capsys, monkeypatch, answer, printed):
    echo = Echo()
    monkeypatch.setattr(installer, "pull", lambda report: setattr(echo, "has_model", True))
    typed(f"my own\n{answer}\n", tty=True)
    terminal.run(echo)
    out, err = capsys.readouterr()
    assert out == printed
    assert "Download the model now?" in err


@pytest.mark.parametrize(("reply", "printed"), [("Half a sen", "A: Half a sen\n"), ("", "")])
def test_notes_follow_the_reply_on_standard_error(typed, capsys, reply, printed):
    class Noted:
        async def send(self, text, on_text=None):
            return Turn("A", reply, left_out=2, notes=("2 turns were left out.", "The reply was cut off."))

    typed("Hello\n")
    terminal.run(Noted())
    assert tuple(capsys.readouterr()) == (printed, "Note: 2 turns were left out.\nNote: The reply was cut off.\n")


def test_the_words_of_a_broken_stream_are_marked_as_not_kept(typed, capsys):
    class Broken:
        async def send(self, text, on_text=None):
            on_text("Half a sen")
            raise ConnectionError("cut")

    typed("Hello\n", tty=True)
    terminal.run(Broken())
    out, err = capsys.readouterr()
    assert out == "Half a sen\n"
    assert "Neither it nor your message was kept" in err and "ConnectionError: cut" in err
