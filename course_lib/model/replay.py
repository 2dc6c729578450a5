"""Recordings: the built-in model's own replies, one JSON Lines file for each lesson, found by the exact request."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock

from ..errors import CourseError
from ..paths import command, write_atomically
from .wire import Json

FOLDER = Path(__file__).parent / "recordings"
VERSION = 1
MISSES: list[str] = []  # Kept here because the SDK swallows errors in places, and a build must see every miss.


class NotRecorded(CourseError):
    """Nobody can answer this request: it has no recording, and there is no model to ask."""

    def __init__(self, message: str, can_download: bool = False) -> None:
        super().__init__(message)
        self.can_download = can_download


@dataclass(frozen=True)
class Recording:
    """`response` is a chat completion, or `{"error": text}` where the model's server refused the request."""

    key: str
    lesson: str
    request: Json
    response: Json
    provenance: Json


def essence(request: Json) -> Json:
    """The request without the parts that do not change the reply."""
    return {name: value for name, value in request.items() if name not in ("model", "stream", "stream_options")}


def key_of(request: Json) -> str:
    return hashlib.sha256(json.dumps(essence(request), sort_keys=True).encode()).hexdigest()[:20]


@cache
def _read(folder: Path) -> dict[str, Recording]:
    found: dict[str, Recording] = {}
    for path in sorted(folder.glob("*.jsonl")):
        for recording in _read_file(path):
            found.setdefault(recording.key, recording)
    return found


def _read_file(path: Path) -> list[Recording]:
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


def find(key: str) -> Recording | None:
    return _read(FOLDER).get(key)


def index() -> dict[str, Recording]:
    """Every recording, by key, as the files stand now."""
    _read.cache_clear()
    return dict(_read(FOLDER))


def save(lesson: str, request: Json, response: Json, provenance: Json) -> Recording:
    """Add a recording to the lesson's file, or replace it in the file that already holds its key."""
    key = key_of(request)
    old = find(key)
    recording = Recording(key, old.lesson if old else lesson, essence(request), response, provenance)
    path = FOLDER / f"{recording.lesson}.jsonl"
    _write(path, ({each.key: each for each in _read_file(path)} | {key: recording}).values())
    _read(FOLDER)[key] = recording
    return recording


def prune(used_keys: Collection[str]) -> int:
    """Drop recordings that no lesson uses, and second copies of a key. Returns how many went."""
    kept, dropped = index(), 0
    for path in sorted(FOLDER.glob("*.jsonl")):
        before = _read_file(path)
        after = [each for each in before if each.key in used_keys and kept[each.key].lesson == path.stem]
        dropped += len(before) - len(after)
        if not after:
            path.unlink()
        elif after != before:
            _write(path, after)
    _read.cache_clear()
    return dropped


def _write(path: Path, recordings: Iterable[Recording]) -> None:
    rows = (
        {"version": VERSION, "key": r.key, "request": r.request, "response": r.response, "provenance": r.provenance}
        for r in recordings
    )
    write_atomically(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def note(request: Json, outcome: str) -> None:
    """Tell the build or test that set COURSE_WIRE_LOG what became of a request: hit, recorded or miss."""
    if outcome == "miss":
        MISSES.append(key_of(request))
    if path := os.environ.get("COURSE_WIRE_LOG"):
        row = {"key": key_of(request), "outcome": outcome, "last": (request.get("messages") or [None])[-1]}
        with FileLock(f"{path}.lock"), open(path, "a", encoding="utf-8") as log:
            log.write(json.dumps(row) + "\n")


def is_fresh(key: str) -> bool:
    """Whether this build has recorded the key already."""
    path = Path(os.environ.get("COURSE_WIRE_LOG", ""))
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines() if path.is_file() else [])
    return any(row["key"] == key and row["outcome"] == "recorded" for row in rows)


def not_recorded(request: Json, replay_only: bool) -> NotRecorded:
    """The error for a miss: what differs from the nearest recording, and how to go on."""
    if replay_only:
        way_on = f"COURSE_MODE=replay allows recordings only. Unset it, or record with: {command('build --record')}"
    else:
        way_on = (
            "Your own words need a model. Fetch the built-in one (a 3.4 GB download, no key) with:\n"
            f"    {command('model pull')}\n"
            "or name another in .env (see docs/models-and-settings.md). The lessons and exercises work without one."
        )
    return NotRecorded(f"There is no recording of this request. {_difference(request)}\n{way_on}", not replay_only)


def _difference(request: Json) -> str:
    mine = _parts(request)

    def likeness(theirs: dict[str, object]) -> tuple[int, int]:
        different = [name for name in mine | theirs if mine.get(name) != theirs.get(name)]
        shared = sum(len(os.path.commonprefix([str(mine.get(n)), str(theirs.get(n))])) for n in different)
        return len(mine | theirs) - 2 * len(different), shared

    nearest = max((_parts(each.request) for each in _read(FOLDER).values()), key=likeness, default={})
    name = next((name for name in mine | nearest if mine.get(name) != nearest.get(name)), None)
    if not nearest or name is None:
        return ""
    return (
        f"The nearest one differs in {name}:\n"
        f"    yours:    {_brief(mine.get(name), nearest.get(name))}\n"
        f"    recorded: {_brief(nearest.get(name), mine.get(name))}"
    )


def _parts(request: Json) -> dict[str, object]:
    messages = {f"message {number}": message for number, message in enumerate(request.get("messages", []), start=1)}
    return messages | {f"`{name}`": value for name, value in essence(request).items() if name != "messages"}


def _brief(part: object, other: object) -> str:
    """One line of `part`, around the place where it starts to differ from `other`."""

    def text(value: object) -> str:
        if isinstance(value, dict) and isinstance(value.get("content"), str):
            return f"({value.get('role')}) {value['content']!r}"
        return "(nothing)" if value is None else json.dumps(value, ensure_ascii=False)

    whole = text(part)
    start = max(len(os.path.commonprefix([whole, text(other)])) - 50, 0)
    return ("…" if start else "") + whole[start : start + 100] + ("…" if len(whole) > start + 100 else "")
