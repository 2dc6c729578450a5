"""The lessons' recordings: a model's own replies, in a JSON Lines file for each lesson, found by the exact request."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from course_model import search, weights
from course_model.api.completions import Json

from ..files import write_atomically
from ..installation import data_dir
from . import files
from .files import Recording, key_of

FILE = "recordings.jsonl"
# `course build --record` sets these for a lesson's kernel: the file to add to, and the model to ask.
FILE_VARIABLE, MODEL_VARIABLE = "COURSE_RECORD_IN", "COURSE_RECORD_ON"

Index = dict[tuple[str, str], Recording]  # By model and key.


@dataclass
class _InUse:
    files: tuple[Path, ...] = ()
    model: str = weights.NAME


_in_use = _InUse()


def use(course_files: Sequence[Path], model: str | None = None) -> None:
    """Search these files, in order, before the standard lessons'. Only `model`'s replies will be replayed."""
    _in_use.files, _in_use.model = tuple(course_files), model or weights.NAME
    _read.cache_clear()


def model() -> str:
    """The model whose replies are replayed, or recorded."""
    return os.environ.get(MODEL_VARIABLE) or _in_use.model


def model_of(path: Path) -> str:
    """The model that a lesson was recorded on."""
    models = (maker(each) for each in read_file(path) if not search.api_of(each.request))
    return next((name for name in models if name != weights.NAME), weights.NAME)


def maker(recording: Recording) -> str:
    return str(recording.provenance.get("model", weights.NAME))


def find(key: str, made_by: str | None = None) -> Recording | None:
    return _read(_in_use.files).get((made_by or model(), key))


def loaded() -> list[Recording]:
    """Every recording in use. The files are read once."""
    return list(_read(_in_use.files).values())


def standard_files() -> list[Path]:
    return sorted(data_dir().glob(f"lessons/*/{FILE}"))


def index(paths: Iterable[Path]) -> Index:
    """The recordings of these files as they stand now. Where two have the same request, the first counts."""
    found: Index = {}
    for path in dict.fromkeys(paths):
        for recording in read_file(path):
            found.setdefault((maker(recording), recording.key), recording)
    return found


@cache
def _read(course_files: tuple[Path, ...]) -> Index:
    return index([*course_files, *standard_files()])


def read_file(path: Path) -> list[Recording]:
    return files.read(path, "Restore that file from the course's repository.")


def save(path: Path, request: Json, response: Json, provenance: Json) -> Recording:
    """Put a recording in a lesson's file. The lessons beside it that hold the same request get the new reply too."""
    recording = Recording(key_of(request), files.matched_fields(request), response, provenance)
    place = maker(recording), recording.key
    neighbours = path.parent.parent.glob(f"*/{FILE}") if find(recording.key, maker(recording)) else []
    for each in {path, *neighbours}:
        if place in (held := index([each])) or each == path:
            write_file(each, (held | {place: recording}).values())
    return recording


def write_file(path: Path, recordings: Iterable[Recording]) -> None:
    write_atomically(path, b"".join(each.as_line() for each in recordings))
    _read.cache_clear()
