"""`course.toml`, as people write and save it."""

from datetime import date

import pytest

from course_lib.courses.course import lesson_named
from course_lib.courses.current import find_course, standard_course
from course_lib.courses.reading import read_course
from course_wire.errors import CourseError
from course_wire.files import write_atomically

TOML = """\
title = "Agents conversationnels, été"
language = "fr"

[[lessons]]
use = "05"
solutions = 2027-01-25

[[lessons]]
use = "lessons/leçon"
opens = 2027-01-18
"""


@pytest.fixture
def read(tmp_path):
    write_atomically(tmp_path / "lessons" / "leçon" / "lesson.py", "")

    def read(content):
        write_atomically(tmp_path / "course.toml", content)
        return read_course(tmp_path)

    return read


def test_lessons_are_borrowed_or_own_and_keep_their_order(read, tmp_path):
    ours, theirs = read(TOML).lessons
    assert (ours.name, ours.is_borrowed, ours.key("x")) == ("05_tools", True, "x")
    assert (theirs.name, theirs.is_borrowed, theirs.key("x")) == ("leçon", False, "leçon/x")
    assert ours.source == standard_course().lesson("05").source
    assert ours.hidden_cases == tmp_path / "lessons" / "05_tools" / "hidden.py"


def test_a_copy_of_a_standard_lesson_takes_its_place(read, tmp_path):
    write_atomically(copy := tmp_path / "lessons" / "05_tools" / "lesson.py", "")
    lesson = read(TOML).lesson("05")
    assert (lesson.source, lesson.is_borrowed, lesson.key("x")) == (copy, False, "x")


@pytest.mark.parametrize(
    ("day", "opened", "solved"),
    [(17, ["05_tools"], []), (18, ["05_tools", "leçon"], []), (25, ["05_tools", "leçon"], ["05_tools"])],
)
def test_the_calendar_counts_from_the_day_itself(read, day, opened, solved):
    course = read(TOML).on(date(2027, 1, day))
    assert [lesson.name for lesson in course.open_lessons] == opened
    assert [lesson.name for lesson in course.lessons if course.shows_solutions(lesson)] == solved


@pytest.mark.parametrize(
    "saved",
    [
        TOML.encode("utf-8-sig"),
        TOML.replace("\n", "\r\n").encode("utf-16"),
        TOML.replace('"05"', "5"),
        TOML.replace('"05"', '"05_tools"'),
        TOML.replace("2027-01-18", '"2027-01-18"'),
        TOML.replace('"lessons/leçon"', "'.\\lessons\\leçon\\'"),
    ],
)
def test_other_ways_to_save_or_say_it(read, saved):
    assert read(saved) == read(TOML)


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('"05"', "05", 5, "not valid TOML"),
        ('"05"', "“05”", 5, "straight quotes"),
        ('"05"', '"55"', 5, 'no lesson "55"'),
        ('use = "05"\n', "", 4, "say which lesson"),
        ("title =", "titel =", 1, "Did you mean title"),
        ('"Agents conversationnels, été"', '" "', 1, "needs a title"),
        ('"fr"', '"French"', 2, "language's code"),
        ('language = "fr"', "opens = 2027-01-18", 2, '"opens" is not a setting here'),
        ("opens =", "open =", 10, "Did you mean opens"),
        ("2027-01-18", '"18/01/2027"', 10, "not a year, a month and a day"),
        ("2027-01-18", "2027-01-18T09:00:00", 10, "no time of day"),
        ("2027-01-18", "2027-02-30", 10, "not valid TOML"),
        ("2027-01-18", "2027-01-18\nsolutions = 2027-01-11", 11, "before the lesson opens"),
        ("2027-01-25", "2027-01-25\npoints = { a = -1 }", 7, "0 or more"),
        ("2027-01-25", "2027-01-25\npoints = 3", 7, "points = {"),
        ("lessons/leçon", "lessons/absent", 9, "no lesson.py"),
        ("lessons/leçon", "../leçon", 9, "Keep it in the course"),
        ("lessons/leçon", "leçon", 9, 'use = "lessons/leçon"'),
        ("lessons/leçon", "tools", 9, "already has a lesson called 05_tools"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, old, new, line, words):
    with pytest.raises(CourseError) as error:
        read(TOML.replace(old, new))
    assert f"course.toml:{line}: " in str(error.value) and words in str(error.value)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TOML.encode("cp1252"), "course.toml:1: this line is not UTF-8"),
        (f"version = 2\n{TOML}", "newer version"),
        ("#" * 60_000, "larger than"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused(read, content, words):
    with pytest.raises(CourseError, match=words):
        read(content)


def test_a_command_finds_the_course_that_it_is_run_in(read, tmp_path, monkeypatch):
    course = read(TOML)
    monkeypatch.chdir(tmp_path / "lessons")
    assert find_course(None) == find_course(tmp_path / "course.toml") == course
    with pytest.raises(CourseError, match="There is no course.toml"):
        find_course(tmp_path / "lessons")


def test_a_lesson_is_known_by_its_whole_name():
    names = ["02_history", "02_politesse", "poetry", "politesse", "120_more"]
    wanted = ["history", "lessons/politesse/", "poetry.ipynb", "120"]
    assert [lesson_named(each, names) for each in wanted] == ["02_history", "politesse", "poetry", "120_more"]
    with pytest.raises(CourseError, match="could be 02_history or 02_politesse"):
        lesson_named("2", names)
    with pytest.raises(CourseError, match="no lesson"):
        lesson_named("po", names)
