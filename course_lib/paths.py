"""Where the lessons and the docs are, in a checkout or in an installed course."""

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
