"""A name that no file has yet."""

from itertools import count
from pathlib import Path


def next_free(path: Path) -> Path:
    """The first of `path`-1, `path`-2 and so on that does not exist."""
    return next(free for number in count(1) if not (free := path.with_name(f"{path.name}-{number}")).exists())
