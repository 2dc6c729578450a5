"""Asking recordings again: the course's own recordings, and a stand-in for the model's server."""

import json

import pytest

from course_lib.courses.current import standard_course
from course_wire.recordings import lesson_recordings
from course_wire.recordings.files import key_of


@pytest.fixture
def bench(benchmark_module):
    return benchmark_module("ask_again")


@pytest.fixture
def forecasts(bench, monkeypatch):
    """Fifty recordings, each of one call to get_weather."""
    one = bench.candidates(["get_weather"], [], [])[0]
    monkeypatch.setattr(bench, "candidates", lambda *filters: [one] * 50)
    return one


@pytest.mark.parametrize(
    ("others", "status", "shown"),
    [
        ([], 0, "0 of 50 differ"),
        (["In words."], 0, "now:      no call"),
        ([("get_weather", '{"city": "Nowhere"}'), 400], 1, 'now:      get_weather({"city": "Nowhere"})'),
    ],
)
def test_more_than_one_in_fifty_fails(bench, forecasts, stand_in, capsys, others, status, shown):
    ((name, arguments),) = bench.recorded_calls(forecasts)
    stand_in.replies += others + [(name, json.dumps(arguments, indent=2))] * (50 - len(others))
    assert bench.main(["--url", stand_in.url]) == status
    printed = capsys.readouterr().out
    assert shown in printed and printed.count(forecasts.key) == len(others)
    assert f"adapter {forecasts.provenance['adapter']}, {forecasts.provenance['quantisation']}" in printed
    assert key_of(stand_in.got[0]) == forecasts.key


def test_a_seed_fixes_the_sample_a_tool_narrows_it_and_nothing_is_written(bench, stand_in):
    def files():
        return {path: path.read_bytes() for path in lesson_recordings.standard_files()}

    def sample(seed):
        stand_in.replies += ["In words."] * 3
        assert bench.main(["--url", stand_in.url, "--size", "3", "--seed", seed, "--tool", "get_spending"]) == 1
        return [key_of(body) for body in stand_in.got[-3:]]

    before, keys = files(), sample("1")
    assert keys == sample("1") != sample("2")
    assert all("get_spending" in dict(bench.recorded_calls(lesson_recordings.find(key))) for key in keys)
    assert files() == before


def test_a_lesson_narrows_it_to_that_lessons_file(bench):
    held = {each.key for each in lesson_recordings.read_file(standard_course().lesson("10").recordings)}
    chosen = {each.key for each in bench.candidates([], ["10"], [])}
    assert chosen and chosen == held & {each.key for each in bench.candidates([], [], [])}


def test_a_mistyped_tool_is_an_error(bench, capsys):
    with pytest.raises(SystemExit):
        bench.main(["--tool", "get_spending", "get_spendings"])
    assert "calls get_spendings" in capsys.readouterr().err
