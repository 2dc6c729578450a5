"""Recordings: the built-in model's own replies, one JSON Lines file for each lesson, found by the exact request."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from course_model.api.completions import Json

from ..files import write_atomically
from ..installation import data_dir
from . import files
from .files import Recording, key_of

FOLDER = data_dir() / "solutions" / "recordings"


@cache
def _read(folder: Path) -> dict[str, Recording]:
    found: dict[str, Recording] = {}
    for path in sorted(folder.glob("*.jsonl")):
        for recording in read_file(path):
            found.setdefault(recording.key, recording)
    return found


def read_file(path: Path) -> list[Recording]:
    return files.read(path, "Restore that file from the course's repository.")


def loaded() -> Mapping[str, Recording]:
    """Every recording, by key. The files are read once."""
    return _read(FOLDER)


def find(key: str) -> Recording | None:
    return loaded().get(key)


def index() -> dict[str, Recording]:
    """Every recording, by key, as the files stand now."""
    _read.cache_clear()
    return dict(loaded())


def save(lesson: str, request: Json, response: Json, provenance: Json) -> Recording:
    """Add a recording to the lesson's file, or replace it in the file that already holds its key."""
    key = key_of(request)
    old = find(key)
    recording = Recording(key, old.stem if old else lesson, files.matched_fields(request), response, provenance)
    path = FOLDER / f"{recording.stem}.jsonl"
    write_file(path, ({each.key: each for each in read_file(path)} | {key: recording}).values())
    return recording


def write_file(path: Path, recordings: Iterable[Recording]) -> None:
    write_atomically(path, b"".join(each.as_line() for each in recordings))
    _read.cache_clear()
