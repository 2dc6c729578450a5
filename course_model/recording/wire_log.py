"""What became of each request, for the build or test that names a file in COURSE_WIRE_LOG."""

import json
import os
from pathlib import Path
from typing import Literal

from filelock import FileLock

from ..completions import Json
from .files import key_of

MISSES: list[str] = []  # Kept here because the SDK swallows errors in places, and a test must see every miss.


def note(request: Json, outcome: Literal["hit", "recorded", "miss"]) -> None:
    if outcome == "miss":
        MISSES.append(key_of(request))
    if path := os.environ.get("COURSE_WIRE_LOG"):
        row = {"key": key_of(request), "outcome": outcome, "last": (request.get("messages") or [None])[-1]}
        with FileLock(f"{path}.lock"), open(path, "a", encoding="utf-8") as log:
            log.write(json.dumps(row) + "\n")


def read_log(log: Path) -> list[Json]:
    """A row for each request so far: its `key`, `outcome` and `last` message."""
    return [json.loads(line) for line in log.read_bytes().splitlines()] if log.is_file() else []


def was_just_recorded(key: str) -> bool:
    rows = read_log(Path(os.environ.get("COURSE_WIRE_LOG", "")))
    return any(row["key"] == key and row["outcome"] == "recorded" for row in rows)
