"""Paths: where the lessons and the docs are, and a name that no file has yet."""

from itertools import count
from pathlib import Path

from course_wire.installation import data_dir


def notebooks_dir() -> Path:
    """The learner's edition of the lessons."""
    return data_dir() / "notebooks"


def solutions_dir() -> Path:
    """The solved edition, and below it each lesson's source, checks and recordings."""
    return data_dir() / "solutions"


def docs_dir() -> Path:
    return data_dir() / "docs"


def sources_dir() -> Path:
    return solutions_dir() / "source"


def next_free(path: Path) -> Path:
    """The first of `path`-1, `path`-2 and so on that does not exist."""
    return next(free for number in count(1) if not (free := path.with_name(f"{path.name}-{number}")).exists())
