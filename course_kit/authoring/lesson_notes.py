"""docs/lesson-notes.md: what the lessons' sources say to a teacher, gathered on one page."""

import re
from collections.abc import Iterator, Sequence

from .sources import LessonSource

PAGE = "docs/lesson-notes.md"
NOTES = {"demonstrate": "Demonstrate", "misconceptions": "Usual misconceptions", "discussion": "Discuss"}
OPENING = """# Lesson notes

<!-- `course build` makes this page from lessons/. Edit the lessons, not this page. -->

Notes for the teacher, which no site publishes. The minutes are the authors' estimates, for working through a lesson
without its optional parts. A lesson's challenge is optional, and is in neither figure. Each link opens the solved
edition.

| Lesson | Minutes | Exercises |
|---|---|---|"""


def notes(lessons: Sequence[LessonSource]) -> str:
    rows = [f"| {_link(each)} | {each.header.get('minutes', '')} | {_exercise_count(each)} |" for each in lessons]
    minutes, exercises = sum(each.header.get("minutes", 0) for each in lessons), sum(map(_exercise_count, lessons))
    table = "\n".join([OPENING, *rows, f"| All | {minutes} | {exercises} |"])
    return "\n\n".join([table, *filter(None, (part for lesson in lessons for part in _section(lesson)))]) + "\n"


def header_problems(lesson: LessonSource) -> Iterator[str]:
    """Every note is optional."""
    for key, value in lesson.header.items():
        where, is_list = lesson.excerpt.place(f"{key}:"), isinstance(value, list)
        if key not in ("minutes", "builds_on", *NOTES):
            yield f'{where}: "{key}" is not a note. The notes are minutes, builds_on, {", ".join(NOTES)}.'
        elif key == "minutes" and (type(value) is not int or value <= 0):
            yield f"{where}: give a whole number of minutes, as in minutes: 40."
        elif key != "minutes" and not (is_list and all(isinstance(item, str) for item in value)):
            yield f'{where}: give a list, with each item in quotes, as in {key}: ["..."].'


def _exercise_count(lesson: LessonSource) -> int:
    return len(lesson.exercises) - len(lesson.challenges)


def _section(lesson: LessonSource) -> Iterator[str]:
    yield f"## {_title(lesson)}"
    question = re.search(r"^\*[^*]+\*$", lesson.cells[0].solved, re.MULTILINE)
    time = f"About {lesson.header['minutes']} minutes." if "minutes" in lesson.header else ""
    yield f"{question[0] if question else ''} {time}".strip()
    lists = {"Learners learn to": _aims(lesson), "Exercises": [*_exercises(lesson)]}
    lists |= {heading: lesson.header.get(key, []) for key, heading in NOTES.items()}
    lists[NOTES["misconceptions"]] = [*map(_quote_misconception, lists[NOTES["misconceptions"]])]
    for heading, items in lists.items():
        if items:
            yield f"**{heading}**\n\n" + "\n".join(f"- {_escaped(' '.join(item.split()))}" for item in items)


def _title(lesson: LessonSource) -> str:
    return lesson.cells[0].solved.partition("\n")[0].removeprefix("# ")


def _link(lesson: LessonSource) -> str:
    return f"[{_title(lesson)}](../solutions/{lesson.name}.ipynb)"


def _aims(lesson: LessonSource) -> list[str]:
    """The first list of the opening cell."""
    found = re.search(r"\n- (.+?)(\n\n|\Z)", lesson.cells[0].solved, re.DOTALL)
    return found[1].split("\n- ") if found else []


def _exercises(lesson: LessonSource) -> Iterator[str]:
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
