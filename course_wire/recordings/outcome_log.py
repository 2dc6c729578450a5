"""What became of each request, for the build or test that names a file in COURSE_WIRE_LOG."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Literal

from filelock import FileLock

from course_model.api.completions import Json

from ..secrets.documents import hide_in
from ..secrets.sources import known_secrets
from .files import key_of

OUTCOMES: Counter[str] = Counter()  # The SDK swallows errors in places, and a test must see every miss.


def note(request: Json, outcome: Literal["hit", "recorded", "miss"]) -> None:
    OUTCOMES[outcome] += 1
    if path := os.environ.get("COURSE_WIRE_LOG"):
        last = hide_in((request.get("messages") or [None])[-1], known_secrets())
        row = {"key": key_of(request), "outcome": outcome, "last": last}
        with FileLock(f"{path}.lock"), open(path, "a", encoding="utf-8") as log:
            log.write(json.dumps(row) + "\n")


def read_log(log: Path) -> list[Json]:
    """A row for each request so far: its `key`, `outcome` and `last` message."""
    return [json.loads(line) for line in log.read_bytes().splitlines()] if log.is_file() else []


def was_just_recorded(key: str) -> bool:
    rows = read_log(Path(os.environ.get("COURSE_WIRE_LOG", "")))
    return any(row["key"] == key and row["outcome"] == "recorded" for row in rows)
