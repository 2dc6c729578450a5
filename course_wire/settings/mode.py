"""COURSE_MODE: whether a model may be asked, or only recordings and cassettes may answer."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from .. import env_file

NAME = "COURSE_MODE"
ENVIRONMENT = "the environment"
FOR_USERS = ("live", "replay")
FOR_BUILDS = ("record", "fresh")  # `course build` sets these for a lesson's kernel, with COURSE_RECORD_IN.


@dataclass(frozen=True)
class Mode:
    """`source` is where it was set. With a `problem`, what was meant is not known, so nothing may be sent."""

    name: str = "live"
    source: str = ENVIRONMENT
    problem: str | None = None


def mode_in_environment() -> Mode:
    value = env_file.in_environment(NAME)
    return _mode(value or "live", ENVIRONMENT, FOR_USERS + (FOR_BUILDS if "COURSE_RECORD_IN" in os.environ else ()))


def read_mode(folder: Path | None = None) -> Mode:
    """The mode that holds in `folder`. It is replay if either the environment or the nearest `.env` says so."""
    if (mode := mode_in_environment()) != Mode():
        return mode
    file = env_file.nearest(folder)
    if NAME in file.values:
        return _mode(file.values[NAME], str(file.path), FOR_USERS)
    return Mode(problem=next((each for each in file.problems if re.search(rf"\b{NAME}\b", each)), None))


def _mode(value: str, source: str, allowed: tuple[str, ...]) -> Mode:
    if value.lower() in allowed:
        return Mode(value.lower(), source)
    shown = f"is {value!r}" if len(value) < 16 else "has another value"  # A long one may be a misplaced key.
    close = difflib.get_close_matches(value.lower(), FOR_USERS, 1)
    usual = "Without it, a cassette records what it lacks. A model's name goes in COURSE_MODEL."
    advice = f"Did you mean {close[0]}?" if close else usual
    return Mode(source=source, problem=f"{NAME} must be replay or live, but in {source} it {shown}. {advice}")
