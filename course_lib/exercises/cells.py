"""An exercise's cell: in the solved edition, and among those that a learner has run."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..paths import solutions_dir


def solution_to(name: str, lesson: str | None) -> str | None:
    """The source of the exercise's cell in its lesson's solved edition."""
    cells = (cell for notebook in _solved(lesson) for cell in notebook["cells"])
    return next(("".join(c["source"]) for c in cells if c["metadata"].get("course", {}).get("exercise") == name), None)


def answer_cell(defines: Sequence[str], cells: Sequence[str]) -> str:
    """The last of these cells that defines or changes one of an exercise's names."""
    names = "|".join(map(re.escape, defines))
    binding = re.compile(rf"^({names})\b(?!\()|\b(def|class|import) +({names})\b", re.MULTILINE)
    return next(filter(binding.search, reversed(cells)), "")


def is_unedited(code: str, lesson: str | None) -> bool:
    """Whether `code` is a cell of this lesson as a learner gets it, by the notebook's stamp."""
    stamped = ":" + fingerprint({"cell_type": "code", "source": code})
    return any(stamped in notebook["metadata"]["course"]["cells"] for notebook in _solved(lesson))


def fingerprint(cell: Mapping[str, Any]) -> str:
    """A short hash of a cell. Line ends and trailing spaces do not count, since editors change them."""
    text = "\n".join(line.rstrip() for line in "".join(cell["source"]).strip().splitlines())
    return hashlib.sha256(ascii((cell["cell_type"], text)).encode()).hexdigest()[:8]


def _solved(lesson: str | None) -> list[Any]:
    return [json.loads(path.read_bytes()) for path in solutions_dir().glob(f"{lesson}_*.ipynb")]
