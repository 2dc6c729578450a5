import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from course_lib.exercises.progress_file import NAME, Progress, load, update


@pytest.fixture(autouse=True)
def saving(monkeypatch):
    monkeypatch.delenv("COURSE_PROGRESS")


def add(folder, states):
    return update(folder, lambda it: it.joined(Progress(states)))


def test_progress_is_versioned_and_a_pass_stays(tmp_path):
    add(tmp_path, {"a": "passed"})
    add(tmp_path, {"a": "tried", "b": "tried"})
    assert json.loads((tmp_path / NAME).read_bytes()) == {"version": 1, "exercises": {"a": "passed", "b": "tried"}}


def test_writers_at_once_lose_nothing(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: add(tmp_path, {str(number): "passed"}), range(20)))
    assert len(load(tmp_path).states) == 20


@pytest.mark.parametrize("damage", [b"", b'{"version": 1, "exer', b"\xff\xfe", b"[]", b'{"version":1,"exercises":[]}'])
def test_each_damaged_file_is_set_aside(tmp_path, damage):
    for number in (1, 2):
        (tmp_path / NAME).write_bytes(damage)
        assert f"damaged-{number}" in add(tmp_path, {"a": "passed"}).note
    assert [path.read_bytes() for path in tmp_path.glob("*.damaged-*")] == [damage, damage]
    assert load(tmp_path).states == {"a": "passed"}


def test_a_newer_file_is_left_alone(tmp_path):
    (tmp_path / NAME).write_bytes(b'{"version": 2}')
    assert "newer version" in add(tmp_path, {"a": "passed"}).note
    assert (tmp_path / NAME).read_bytes() == b'{"version": 2}'


def test_a_file_that_cannot_be_written_gives_a_note(tmp_path):
    (tmp_path / NAME).mkdir()
    assert "cannot be kept" in add(tmp_path, {"a": "passed"}).note


def test_reading_or_building_leaves_no_file(tmp_path, monkeypatch):
    load(tmp_path)
    monkeypatch.setenv("COURSE_PROGRESS", "off")
    assert add(tmp_path, {"a": "passed"}).states["a"] == "passed"
    assert list(tmp_path.iterdir()) == []
