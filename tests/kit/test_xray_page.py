"""`course xray`: a cassette as a page, and what is said of a file that is none."""

import json
import re

import pytest
from typer.testing import CliRunner

from course_kit.cli import app
from course_lib import CourseError
from course_lib.model import recordings
from course_model import completions, responses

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
    path = next(recordings.FOLDER.glob("12_*.jsonl"))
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
