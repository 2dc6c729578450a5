"""docs/lesson-notes.md: what the lessons' sources say to a teacher, gathered on one page."""

import re
from collections.abc import Iterator, Sequence

from course_wire.errors import CourseError

from .sources import Lesson

PAGE = "docs/lesson-notes.md"
NOTES = {"demonstrate": "Demonstrate", "misconceptions": "Usual misconceptions", "discussion": "Discuss"}
OPENING = """# Lesson notes

<!-- `course build` makes this page from solutions/source/. Edit the lessons, not this page. -->

Notes for the teacher, to go with the [teaching plans](teaching.md). The minutes are estimates, for working through a
lesson without its optional parts; they have not been timed with a class. A lesson's challenge is optional, and is in
neither figure. Each link opens the solved edition.

| Lesson | Minutes | Exercises |
|---|---|---|"""


def notes(lessons: Sequence[Lesson]) -> str:
    """The whole page. Raises CourseError, naming each file, if a header or an opening cell lacks something."""
    if problems := [problem for lesson in lessons for problem in _header_problems(lesson)]:
        raise CourseError("\n\n".join(problems))
    rows = [f"| {_link(lesson)} | {lesson.header['minutes']} | {_exercise_count(lesson)} |" for lesson in lessons]
    minutes, exercises = sum(each.header["minutes"] for each in lessons), sum(map(_exercise_count, lessons))
    table = "\n".join([OPENING, *rows, f"| All | {minutes} | {exercises} |"])
    return "\n\n".join([table, *(part for lesson in lessons for part in _section(lesson))]) + "\n"


def _exercise_count(lesson: Lesson) -> int:
    return len(lesson.exercises) - len(lesson.challenges)


def _header_problems(lesson: Lesson) -> Iterator[str]:
    file, minutes = f"{lesson.name}.py", lesson.header.get("minutes")
    for key in sorted(lesson.header.keys() - {"minutes", *NOTES}):
        yield f'{file}, header: "{key}" is not a note. The notes are minutes, {", ".join(NOTES)}.'
    if type(minutes) is not int or minutes <= 0:
        yield f"{file}, header: the teacher's notes need a whole number of minutes, as in minutes: 40."
    for key in NOTES:
        items = lesson.header.get(key)
        if not (items and isinstance(items, list) and all(isinstance(item, str) for item in items)):
            yield f'{file}, header: the teacher\'s notes need a list of quoted sentences, as in {key}: ["..."].'
    if not _aims(lesson):
        yield f"{file}, cell 1: the teacher's notes need the aims. Add **You will learn to**, then a bullet list."


def _section(lesson: Lesson) -> Iterator[str]:
    yield f"## {_title(lesson)}"
    question = re.search(r"^\*[^*]+\*$", lesson.cells[0].solved, re.MULTILINE)
    yield f"{question[0] if question else ''} About {lesson.header['minutes']} minutes.".strip()
    lists = {"Learners learn to": _aims(lesson), "Exercises": [*_exercises(lesson)]}
    lists |= {heading: lesson.header[key] for key, heading in NOTES.items()}
    lists[NOTES["misconceptions"]] = [_quote_misconception(text) for text in lesson.header["misconceptions"]]
    for heading, items in lists.items():
        if items:
            yield f"**{heading}**\n\n" + "\n".join(f"- {_escaped(' '.join(item.split()))}" for item in items)


def _title(lesson: Lesson) -> str:
    return lesson.cells[0].solved.partition("\n")[0].removeprefix("# ")


def _link(lesson: Lesson) -> str:
    return f"[{_title(lesson)}](../solutions/{lesson.name}.ipynb)"


def _aims(lesson: Lesson) -> list[str]:
    found = re.search(r"\*\*You will learn to\*\*\s*\n- (.+?)(\n\n|\Z)", lesson.cells[0].solved, re.DOTALL)
    return found[1].split("\n- ") if found else []


def _exercises(lesson: Lesson) -> Iterator[str]:
    """Each exercise's name, after the heading that it stands under."""
    heading = ""
    for cell in lesson.cells:
        if cell.kind == "markdown":
            headings = re.findall(r"^#+ (.+)", re.sub(r"(?s)```.*?```", "", cell.solved), re.MULTILINE)
            heading = headings[-1] if headings else heading
        elif cell.exercise:
            yield f"{heading} (`{cell.exercise}`)"


def _quote_misconception(text: str) -> str:
    """Quote the first sentence, which is the mistaken belief, so that nobody skimming takes it for a fact."""
    return re.sub(r"^(.+?[.?!])\s+", r"“\1” ", text, count=1)


def _escaped(text: str) -> str:
    """Outside backticks, Markdown would take <role> for HTML and show nothing."""
    return re.sub(r"(`[^`]*`)|<", lambda match: match[1] or "&lt;", text)
