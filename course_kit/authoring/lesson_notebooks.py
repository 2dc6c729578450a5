"""Turn a lesson into notebooks: the learner's edition, and the solved one that the build then executes."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat

from course_lib.courses.course import Course, Lesson
from course_wire.installation import data_dir

from ..notebooks.links import with_links_only_to
from ..notebooks.stamp import VERSION, stamp_for
from .pictures import with_pictures
from .sources import Cell, LessonSource

Node = Any  # A notebook, a cell or an output: nbformat's dictionaries, whose keys are attributes too.

SLIDE_LINES = 16  # About what a slide holds.
OUTPUT_LINES = 4  # Room left for a code cell's output.


def editions(source: LessonSource, course: Course, executed: Node = None) -> dict[Path, bytes]:
    """A lesson's two notebooks in this course. The solved one has outputs if it is borrowed or `executed`."""
    lesson = source.lesson
    if lesson.is_borrowed:
        original = replace(lesson, course_folder=data_dir())
        learners, solved = original.notebook.read_bytes(), original.solved_notebook.read_bytes()
    else:
        made = edition(source, solved=False), executed or edition(source, solved=True)
        learners, solved = (as_text(each).encode() for each in made)
    files = {lesson.notebook: learners, lesson.solved_notebook: solved}
    return {path: with_links_only_to(course.lessons, data) for path, data in files.items()}


def edition(source: LessonSource, *, solved: bool) -> Node:
    """A notebook without outputs. It depends on the source and its pictures, so it is the same everywhere."""
    metadata = {
        "course": {"version": VERSION, "lesson": source.name, "cells": stamp_for(_cells(source, solved=False))},
        "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    cells = _cells(source, solved=solved)
    return nbformat.from_dict({"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells})


def paired_cells(source: LessonSource, *, solved: bool) -> Iterator[tuple[Cell, Node | None]]:
    """Each source cell with what it becomes: nothing for a claim, and for an exercise its cell and then its check."""
    seen: Counter[str] = Counter()
    for cell, slide in zip(source.cells, _slide_types(source), strict=True):
        if cell.kind == "claim":
            yield cell, None
            continue
        seen[cell.starter] += 1
        identity = cell.exercise or f"{seen[cell.starter]} {cell.starter}"
        metadata: dict[str, Any] = {"slideshow": {"slide_type": slide}} | ({"tags": [*cell.tags]} if cell.tags else {})
        if cell.exercise:
            metadata["course"] = {"exercise": cell.exercise}
        elif cell.kind == "answer":
            identity, metadata["course"] = f"answer {cell.question}", {"answer": cell.question}
        elif cell.question:
            metadata["course"] = {"question": cell.question, "points": cell.points}
        text = cell.solved if solved else cell.starter
        yield (
            cell,
            _prose(text, identity, metadata, source.lesson) if cell.is_prose else _code(text, identity, metadata),
        )
        if cell.exercise:
            metadata = {"slideshow": {"slide_type": "-"}, "course": {"check": cell.exercise}}
            yield cell, _code(f'check("{cell.exercise}")', f"check {identity}", metadata)


def as_text(notebook: Node) -> str:
    return str(nbformat.writes(notebook)) + "\n"


def without_outputs(notebook: Node) -> Node:
    blank: dict[str, object] = {"outputs": [], "execution_count": None}
    cells = [{**cell, **blank} if cell["cell_type"] == "code" else cell for cell in notebook["cells"]]
    return nbformat.from_dict({**notebook, "cells": cells})


def _cells(source: LessonSource, *, solved: bool) -> list[Node]:
    return [node for _, node in paired_cells(source, solved=solved) if node is not None]


def _code(text: str, identity: str, metadata: dict[str, Any]) -> Node:
    return _node(identity, cell_type="code", source=text, metadata=metadata, outputs=[], execution_count=None)


def _prose(text: str, identity: str, metadata: dict[str, Any], lesson: Lesson) -> Node:
    text, attachments = with_pictures(text, lesson)
    pictures = {"attachments": attachments} if attachments else {}
    return _node(identity, cell_type="markdown", source=text, metadata=metadata, **pictures)


def _node(identity: str, **fields: Any) -> Node:
    """A notebook cell. Its id comes from its text, so that adding one cell changes no other."""
    return nbformat.from_dict({"id": hashlib.sha256(identity.encode()).hexdigest()[:12], **fields})


def _slide_types(source: LessonSource) -> Iterator[str]:
    """Each cell's slide type: a section starts a slide, and a lesser heading or a cell too many a subslide."""
    used = 0
    for index, cell in enumerate(source.cells):
        if cell.kind == "claim":
            yield "skip"
            continue
        prose = cell.is_prose
        height = cell.solved.count("\n") + 1 + (0 if prose else OUTPUT_LINES)
        headings = re.findall(r"^(#+) ", re.sub(r"(?s)```.*?```", "", cell.solved), re.MULTILINE) if prose else []
        if index == 0 or "#" in headings or "##" in headings:
            slide = "slide"
        else:
            slide = "subslide" if headings or used + height > SLIDE_LINES else "-"
        used = used + height if slide == "-" else height
        yield slide
