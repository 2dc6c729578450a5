"""Turn a lesson into notebooks: the learner's edition, and the solved one that the build then executes."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import nbformat

from ..notebooks.stamp import VERSION, stamp_for
from .pictures import with_pictures
from .sources import Cell, Lesson

Node = Any  # A notebook, a cell or an output: nbformat's dictionaries, whose keys are attributes too.

SLIDE_LINES = 16  # About what a slide holds.
OUTPUT_LINES = 4  # Room left for a code cell's output.


def edition(lesson: Lesson, *, solved: bool) -> Node:
    """A notebook without outputs. It depends on the source and its pictures, so it is the same everywhere."""
    metadata = {
        "course": {"version": VERSION, "lesson": lesson.name, "cells": stamp_for(_cells(lesson, solved=False))},
        "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    cells = _cells(lesson, solved=solved)
    return nbformat.from_dict({"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells})


def paired_cells(lesson: Lesson, *, solved: bool) -> Iterator[tuple[Cell, Node | None]]:
    """Each source cell with what it becomes: nothing for a claim, and for an exercise its cell and then its check."""
    seen: Counter[str] = Counter()
    for cell, slide in zip(lesson.cells, _slide_types(lesson), strict=True):
        if cell.kind == "claim":
            yield cell, None
            continue
        seen[cell.starter] += 1
        identity = cell.exercise or f"{seen[cell.starter]} {cell.starter}"
        metadata: dict[str, Any] = {"slideshow": {"slide_type": slide}} | ({"tags": [*cell.tags]} if cell.tags else {})
        if cell.exercise:
            metadata["course"] = {"exercise": cell.exercise}
        yield cell, _node(cell.kind, cell.solved if solved else cell.starter, identity, metadata)
        if cell.exercise:
            metadata = {"slideshow": {"slide_type": "-"}, "course": {"check": cell.exercise}}
            yield cell, _node("code", f'check("{cell.exercise}")', f"check {identity}", metadata)


def as_text(notebook: Node) -> str:
    return str(nbformat.writes(notebook)) + "\n"


def without_outputs(notebook: Node) -> Node:
    blank: dict[str, object] = {"outputs": [], "execution_count": None}
    cells = [{**cell, **blank} if cell["cell_type"] == "code" else cell for cell in notebook["cells"]]
    return nbformat.from_dict({**notebook, "cells": cells})


def _cells(lesson: Lesson, *, solved: bool) -> list[Node]:
    return [node for _, node in paired_cells(lesson, solved=solved) if node is not None]


def _node(kind: str, source: str, identity: str, metadata: dict[str, Any]) -> Node:
    """A notebook cell. Its id comes from its text, so that adding one cell changes no other."""
    node = {"id": hashlib.sha256(identity.encode()).hexdigest()[:12], "source": source, "metadata": metadata}
    if kind == "markdown":
        text, attachments = with_pictures(source)
        pictures = {"attachments": attachments} if attachments else {}
        return nbformat.from_dict(node | {"cell_type": "markdown", "source": text} | pictures)
    return nbformat.from_dict(node | {"cell_type": "code", "outputs": [], "execution_count": None})


def _slide_types(lesson: Lesson) -> Iterator[str]:
    """Each cell's slide type: a section starts a slide, and a lesser heading or a cell too many a subslide."""
    used = 0
    for index, cell in enumerate(lesson.cells):
        if cell.kind == "claim":
            yield "skip"
            continue
        prose = cell.kind == "markdown"
        height = cell.solved.count("\n") + 1 + (0 if prose else OUTPUT_LINES)
        headings = re.findall(r"^(#+) ", re.sub(r"(?s)```.*?```", "", cell.solved), re.MULTILINE) if prose else []
        if index == 0 or "#" in headings or "##" in headings:
            slide = "slide"
        else:
            slide = "subslide" if headings or used + height > SLIDE_LINES else "-"
        used = used + height if slide == "-" else height
        yield slide
