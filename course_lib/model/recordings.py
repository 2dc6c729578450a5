"""Recordings: the built-in model's own replies, one JSON Lines file for each lesson, found by the exact request."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import CourseError
from ..paths import solutions_dir, write_atomically
from .wire import Json

FOLDER = solutions_dir() / "recordings"
VERSION = 1
RELEASED = "released.json"


@dataclass(frozen=True)
class Recording:
    """`response` is a chat completion, or `{"error": text}` where the model's server refused the request."""

    key: str
    lesson: str
    request: Json
    response: Json
    provenance: Json


def matched_fields(request: Json) -> Json:
    """The request without the parts that do not change the reply."""
    return {name: value for name, value in request.items() if name not in ("model", "stream", "stream_options")}


def key_of(request: Json) -> str:
    return hashlib.sha256(json.dumps(matched_fields(request), sort_keys=True).encode()).hexdigest()[:20]


@cache
def _read(folder: Path) -> dict[str, Recording]:
    found: dict[str, Recording] = {}
    for path in sorted(folder.glob("*.jsonl")):
        for recording in read_file(path):
            found.setdefault(recording.key, recording)
    return found


def read_file(path: Path) -> list[Recording]:
    recordings = []
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], start=1):
        try:
            row = json.loads(line)
            if row["version"] != VERSION:
                raise ValueError(f"format version {row['version']}, not {VERSION}")
            recordings.append(Recording(row["key"], path.stem, row["request"], row["response"], row["provenance"]))
        except (ValueError, KeyError, TypeError) as error:
            raise CourseError(
                f"Line {number} of {path} cannot be read ({error}).\nRestore that file from the course's repository."
            ) from error
    return recordings


def loaded() -> Mapping[str, Recording]:
    """Every recording, by key. The files are read once."""
    return _read(FOLDER)


def find(key: str) -> Recording | None:
    return loaded().get(key)


def index() -> dict[str, Recording]:
    """Every recording, by key, as the files stand now."""
    _read.cache_clear()
    return dict(loaded())


def released() -> dict[str, str]:
    """The recordings that released notebooks need, which are never replaced or dropped: a digest for each key."""
    path = FOLDER / RELEASED
    return dict(json.loads(path.read_bytes())["recordings"]) if path.exists() else {}


def save(lesson: str, request: Json, response: Json, provenance: Json) -> Recording:
    """Add a recording to the lesson's file, or replace it in the file that already holds its key."""
    key = key_of(request)
    old = find(key)
    recording = Recording(key, old.lesson if old else lesson, matched_fields(request), response, provenance)
    path = FOLDER / f"{recording.lesson}.jsonl"
    write_file(path, ({each.key: each for each in read_file(path)} | {key: recording}).values())
    return recording


def write_file(path: Path, recordings: Iterable[Recording]) -> None:
    rows = (
        {"version": VERSION, "key": r.key, "request": r.request, "response": r.response, "provenance": r.provenance}
        for r in recordings
    )
    write_atomically(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    _read.cache_clear()
