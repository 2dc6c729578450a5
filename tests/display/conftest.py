import pytest

from course_wire import request_log


@pytest.fixture(autouse=True)
def empty_log(monkeypatch):
    monkeypatch.setattr(request_log, "LOG", request_log.Log())


@pytest.fixture(autouse=True)
def no_earlier_chats(monkeypatch):
    """`play_suggestions` plays every chat since it last ran, which could be another test's."""
    monkeypatch.setattr("course_lib.display.chat.unplayed", [])


@pytest.fixture(autouse=True)
def no_pause_after_a_click(monkeypatch):
    monkeypatch.setattr("course_lib.display.chat_box.DOUBLE_CLICK", 0)
