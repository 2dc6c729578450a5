"""A notebook's stamp: the id and a fingerprint of each cell, as the course gave it.

It stands in the notebook's metadata, and is how an update tells the learner's work from the lesson. A lesson whose
first edition had none keeps that edition's stamp in its folder.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from course_lib.courses.course import Lesson
from course_lib.exercises.cells import fingerprint

VERSION = 1  # Of all that a notebook holds under "course".


def stamp_for(cells: Iterable[Mapping[str, Any]]) -> str:
    return " ".join(f"{cell['id']}:{fingerprint(cell)}" for cell in cells)


def stamp_of(notebook: Mapping[str, Any], lesson: Lesson | None) -> dict[str, str]:
    """Each cell's fingerprint by its id, in the lesson's order."""
    text = notebook.get("metadata", {}).get("course", {}).get("cells") or first_edition(lesson).get("cells", "")
    return dict(pair.split(":") for pair in text.split())


def first_edition(lesson: Lesson | None) -> dict[str, str]:
    """That edition's stamp as `cells`, and the fingerprints of its `solutions`; or nothing."""
    return dict(json.loads(lesson.first_edition.read_bytes())) if lesson and lesson.first_edition.is_file() else {}
