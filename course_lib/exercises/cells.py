"""An exercise's cell: in the solved edition, and among those that a learner has run."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..courses.course import Lesson


def role_of(cell: Mapping[str, Any]) -> dict[str, Any]:
    """What a cell is to the course, as in {"exercise": name}. An editor may have dropped or mangled that."""
    match cell:
        case {"metadata": {"course": dict(role)}}:
            return role
    return {}


def exercise_cells(notebook: Path) -> dict[str, Any]:
    """The cell of each exercise in one of the course's notebooks, by name. A withheld notebook has none."""
    cells = json.loads(notebook.read_bytes())["cells"] if notebook.is_file() else []
    return {name: cell for cell in cells if (name := role_of(cell).get("exercise"))}


def answer_cell(defines: Sequence[str], cells: Sequence[str]) -> str:
    """The last of these cells that defines or changes one of an exercise's names."""
    names = "|".join(map(re.escape, defines))
    binding = re.compile(rf"^({names})\b(?!\()|\b(def|class|import) +({names})\b", re.MULTILINE)
    return next(filter(binding.search, reversed(cells)), "")


def is_unedited(code: str, lesson: Lesson) -> bool:
    """Whether `code` is a cell of this lesson as a learner gets it, by the notebook's stamp."""
    stamp = json.loads(lesson.notebook.read_bytes())["metadata"]["course"]["cells"] if lesson.notebook.is_file() else ""
    return ":" + fingerprint({"cell_type": "code", "source": code}) in stamp


def fingerprint(cell: Mapping[str, Any]) -> str:
    """A short hash of a cell. Line ends and trailing spaces do not count, since editors change them."""
    text = "\n".join(line.rstrip() for line in "".join(cell["source"]).strip().splitlines())
    return hashlib.sha256(ascii((cell["cell_type"], text)).encode()).hexdigest()[:8]
