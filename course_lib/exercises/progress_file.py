"""The progress file: which exercises a learner has tried, and which passed. It lies beside the notebooks."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from course_wire.files import write_atomically
from course_wire.platform import PLATFORM

from ..paths import next_free

NAME = ".course-progress.json"
VERSION = 1

_UNSAVED: dict[str, str] = {}  # Stands in for the file when COURSE_PROGRESS=off, as in builds and tests.


@dataclass(frozen=True)
class Progress:
    """A learner's `states`, "tried" or "passed" by exercise, and any `note` to tell them about the file."""

    states: dict[str, str] = field(default_factory=dict)
    note: str = ""


class _NewerVersion(ValueError):
    """The file is from a later version of the course."""


def dumps(states: dict[str, str]) -> str:
    return json.dumps({"version": VERSION, "exercises": states}, indent=2) + "\n"


def loads(content: bytes) -> dict[str, str]:
    """The states in a progress file. Raises ValueError, whose message completes "The file ..."."""
    with suppress(LookupError, TypeError, AttributeError, UnicodeError, json.JSONDecodeError):
        data = json.loads(content)
        if data["version"] > VERSION:
            raise _NewerVersion("is from a newer version of the course")
        if data["version"] == VERSION and set(data["exercises"].values()) <= {"tried", "passed"}:
            return dict(data["exercises"])
    raise ValueError("is damaged")


def load(folder: Path) -> Progress:
    return update(folder, {})


def update(folder: Path, changes: dict[str, str]) -> Progress:
    """Add to the learner's progress, and return all of it. A pass is never taken away, and nothing here raises."""
    return (PLATFORM.update_progress or update_file)(folder, changes)


def update_file(folder: Path, changes: dict[str, str]) -> Progress:
    """`update`, on the file in `folder`, under a lock that other kernels respect."""
    path = folder / NAME
    if os.environ.get("COURSE_PROGRESS") == "off":
        _UNSAVED.update(_merged(_UNSAVED, changes))
        return Progress(dict(_UNSAVED))
    before = Progress()
    try:
        if not changes and not path.exists():
            return before
        with FileLock(f"{path}.lock", timeout=5):
            before = _read(path)
            states = _merged(before.states, changes)
            if states != before.states:
                write_atomically(path, dumps(states))
            return Progress(states, before.note)
    except _NewerVersion:
        return Progress(note=f"{NAME} is from a newer version of the course, so I left it alone. Update the course.")
    except OSError as error:
        reason = error.strerror or "another notebook is holding it"
        return Progress(before.states, f"Your progress cannot be kept in {path}: {reason}. Checks still work.")


def _merged(states: dict[str, str], changes: dict[str, str]) -> dict[str, str]:
    return states | {name: state for name, state in changes.items() if states.get(name) != "passed"}


def _read(path: Path) -> Progress:
    try:
        return Progress(loads(path.read_bytes()) if path.exists() else {})
    except _NewerVersion:
        raise
    except ValueError:
        aside = path.rename(next_free(path.with_name(f"{NAME}.damaged")))
        return Progress(note=f"Your progress file was damaged, so I kept it as {aside.name}. Run your checks again.")
