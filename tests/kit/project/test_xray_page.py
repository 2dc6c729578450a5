"""`course xray`: a cassette as a page, and what is said of a file that is none."""

import json
import re
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from course_kit.cli import app
from course_kit.project.xray import cassette_page
from course_kit.project.xray.request_diff import EarlierRequests
from course_lib import CourseError
from course_lib.courses.current import standard_course
from course_model.api import completions, responses

WORDS = "<script>alert(1)</script> Zoë"
REPLY = completions.completion("The reply.", [])
ROW = {"version": 1, "key": "k", "request": {"messages": [{"role": "user", "content": WORDS}]}}
ROW |= {"response": REPLY, "provenance": {"model": "<b>big</b>"}}


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def xray(*arguments):
    return CliRunner().invoke(app, ["xray", *map(str, arguments)], catch_exceptions=False).stdout


def test_the_page_holds_every_request_as_text_and_loads_nothing(tmp_path):
    path = tmp_path / "a & b.jsonl"
    path.write_bytes(lines(*[ROW] * 8, ROW | {"request": {"input": "Hi"}, "response": responses.as_response(REPLY)}))
    for _ in range(2):
        assert f"9 requests to {path.with_suffix('.html')}" in xray(path)
    page = path.with_suffix(".html").read_text("utf-8")
    assert re.findall(r"Request (\d) of 9", page) == list("123456789") and "Responses API" in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt; Zoë" in page and "a &amp; b.jsonl" in page
    assert not re.search(r"<script|<b>big|<link|src=|url\(", page)


def test_a_lessons_recordings_make_a_page_too(tmp_path):
    path = standard_course().lesson("12").recordings
    xray(path, "--out", tmp_path)
    assert "Where is order 7?" in (tmp_path / f"{path.stem}.html").read_text("utf-8")


def test_only_an_earlier_page_is_written_over(tmp_path):
    path = tmp_path / "desk.jsonl"
    path.write_bytes(lines(ROW))
    with pytest.raises(CourseError, match="left alone"):
        xray(path, "--out", path)
    with pytest.raises(CourseError, match="cannot be written"):
        xray(path, "--out", path / "page.html")
    assert path.read_bytes() == lines(ROW)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (None, "does not exist"),
        (b"\n", "is empty"),
        (lines(ROW, ROW)[:-20], "Line 2 .* not a whole line of JSON"),
        (lines(ROW) + b"<<<<<<< HEAD\n", "Line 2 .* merge conflict"),
        (b"\x89PNG\r\n", "not UTF-8"),
        (lines(ROW).decode().encode("utf-16"), "UTF-16"),
        (lines([1]), "no recording"),
        (lines({"text": "An evaluation case"}), "no recording"),
        (lines(ROW | {"version": 2}), "format version 2"),
        (lines(ROW, ROW | {"response": {"choices": []}}), "Recording 2 .* is damaged"),
        (lines(ROW | {"provenance": {"number": "one"}}), "Recording 1 .* is damaged"),
        (lines(ROW | {"request": {"messages": ["Hi"]}}), "is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_sound_cassette_is_explained(tmp_path, content, says):
    path = tmp_path / "desk.jsonl"
    if content:
        path.write_bytes(content)
    with pytest.raises(CourseError, match=says):
        xray(path)
    assert not path.with_suffix(".html").exists()


def history(turns, name="a", numbered=True):
    """A conversation up to the user's message of its last turn."""
    roles = ["user", "assistant"]
    texts = [f"{name}{place * numbered}. {'word ' * 30}" for place in range(2 * turns - 1)]
    return [{"role": roles[place % 2], "content": text} for place, text in enumerate(texts)]


def system(text):
    return {"role": "system", "content": text}


def page_of(tmp_path, requests):
    path = tmp_path / "desk.jsonl"
    path.write_bytes(lines(*(ROW | {"request": request} for request in requests)))
    xray(path)
    return path.with_suffix(".html").read_text("utf-8")


CONVERSATIONS = {
    "plain": lambda n: {"messages": [system("Help."), *history(n)]},
    "instructions change": lambda n: {"messages": [system(f"It is turn {n}."), *history(n)]},
    "every turn alike": lambda n: {"messages": [system(f"It is turn {n}."), *history(n, numbered=False)]},
    "three take turns": lambda n: {"messages": [system("Help."), *history(n // 3 + 1, "abc"[n % 3])]},
    "old turns dropped": lambda n: {"messages": [system("Help."), *history(n)[n // 2 * 2 :]]},
    "note at the end": lambda n: {"messages": [*history(n), system(f"It is turn {n}.")]},
    "responses": lambda n: {"instructions": "Help.", "input": history(n)},
}


@pytest.mark.parametrize("request_of", CONVERSATIONS.values(), ids=CONVERSATIONS)
def test_twice_the_turns_make_twice_the_page(tmp_path, request_of):
    short, long = (len(page_of(tmp_path, map(request_of, range(1, turns + 1)))) for turns in (60, 120))
    assert long < 2.1 * short


def test_a_request_shows_what_is_new_and_says_where_the_rest_is(tmp_path):
    tools = [{"type": "function", "function": {"name": "find_book"}}]
    first, second = history(2), [*history(3)[1:], system("Be brief.")]
    page = page_of(tmp_path, [{"messages": each, "tools": tools} for each in (first, history(1, "b"), second)])
    _, one, _, three = page.split("<section ")
    assert one.startswith('id="request-1"') and "find_book" in one and "Sent again" not in one
    assert "5 messages, 3 new since request 1" in three
    assert 'Sent again: messages 2 to 3 of <a href="#request-1">' in three
    assert '1 definition sent again, as in <a href="#request-1">' in three
    shown, raw = three.split("Raw JSON")
    assert re.findall(r"a\d\.|Be brief", shown) == re.findall(r"a\d\.|Be brief", raw) == ["a3.", "a4.", "Be brief"]
    assert "(Sent again: messages 2 to 3 of request 1)" in raw


def test_instructions_on_the_responses_api_are_shown_whenever_they_are_new(tmp_path):
    page = page_of(tmp_path, [{"instructions": text, "input": "Hi"} for text in ("Help.", "Help.", "Refuse.")])
    _, one, two, three = (each.partition("Raw JSON")[0] for each in page.split("<section "))
    assert "Help." in one and "Instructions sent again" in two and "Hi" in two and "Refuse." in three


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(st.integers(0, 4), max_size=10), max_size=8))
def test_what_is_said_to_be_sent_again_really_was(requests):
    earlier = EarlierRequests()
    for ids in requests:
        overlap, done = earlier.add(ids), 0
        for run in overlap.runs if overlap else []:
            assert run.start >= done
            done = run.start + run.length
            assert ids[run.start : done] == requests[overlap.number - 1][run.earlier_start :][: run.length]


def test_a_page_takes_less_memory_than_its_cassette_has_bytes(tmp_path):
    path = tmp_path / "desk.jsonl"
    turns = [{"role": "user", "content": f"{number} {'word ' * 200}"} for number in range(200)]
    path.write_bytes(lines(*(ROW | {"request": {"messages": turns[:end]}} for end in range(1, 201))))
    tracemalloc.start()
    try:
        xray(path)
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 2
    finally:
        tracemalloc.stop()


def test_requests_are_shown_in_the_order_in_which_they_were_made(tmp_path):
    path = tmp_path / "desk.jsonl"
    rows = [ROW | {"request": {"messages": history(n)}, "provenance": {"number": n}} for n in (2, 1)]
    path.write_bytes(b"\xef\xbb\xbf" + lines(*rows).replace(b"\n", b"\r\n"))
    xray(path)
    assert "3 messages, 2 new since request 1" in path.with_suffix(".html").read_text("utf-8")


@pytest.mark.parametrize(
    ("limit", "value", "says"),
    [
        ("MAX_FILE_SIZE", 100, "is larger than"),
        ("MAX_REQUESTS", 2, "more than 2 requests"),
        ("MAX_PAGE_SIZE", 100, "different messages"),
        ("MAX_PAGE_SIZE", 3000, "would make a page"),
    ],
)
def test_a_cassette_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value, says):
    monkeypatch.setattr(cassette_page, limit, value)
    with pytest.raises(CourseError, match=f"{says}.* limit .* copy the lines"):
        page_of(tmp_path, [ROW["request"]] * 3)
    assert not (tmp_path / "desk.html").exists()
