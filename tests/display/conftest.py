import pytest

from course_lib.model import wire


@pytest.fixture(autouse=True)
def empty_log(monkeypatch):
    monkeypatch.setattr(wire, "LOG", wire.Log())
