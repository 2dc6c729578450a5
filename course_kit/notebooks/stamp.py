"""A notebook's stamp: the id and a fingerprint of each cell, as the course gave it.

It stands in the notebook's metadata, and is how an update tells the learner's work from the lesson. The first edition
had none, so its stamps are in first_edition.json.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from course_lib.exercises.cells import fingerprint

VERSION = 1  # Of all that a notebook holds under "course".


def stamp_for(cells: Iterable[Mapping[str, Any]]) -> str:
    return " ".join(f"{cell['id']}:{fingerprint(cell)}" for cell in cells)


def stamp_of(notebook: Mapping[str, Any], lesson: str) -> dict[str, str]:
    """Each cell's fingerprint by its id, in the lesson's order."""
    text = notebook.get("metadata", {}).get("course", {}).get("cells") or _first_edition().get(lesson, "")
    return dict(pair.split(":") for pair in text.split())


@cache
def _first_edition() -> dict[str, str]:
    return dict(json.loads(Path(__file__).with_name("first_edition.json").read_bytes())["lessons"])
