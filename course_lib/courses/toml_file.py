"""A TOML file whose mistakes are reported with their lines."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from course_wire.errors import CourseError

from .text_file import read_text

Place = tuple[str | int, ...]  # The keys and indexes that lead to a value.
Keys = Mapping[str, tuple[tuple[type, ...], str]]  # For each key, the types of its value, and an example.

MOST_BYTES = 50_000


class TomlFile:
    """The file's `values`. Mistakes are gathered, so that a person hears of them all at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._mistakes: list[tuple[int, str]] = []
        self._text = read_text(path, str(path), MOST_BYTES)
        try:
            self.values = tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            raise CourseError(self._syntax_mistake(str(error))) from None

    def table(self, place: Place, keys: Keys) -> dict[str, Any]:
        """The table at `place`, without the entries that are mistakes."""
        sound = {}
        for key, value in _at(self.values, place).items():
            if key not in keys:
                close = get_close_matches(key.lower(), keys, n=1)
                advice = f"Did you mean {close[0]}?" if close else f"Here you may set {', '.join(keys)}."
                self.note((*place, key), f'"{key}" is not a setting here. {advice}')
            elif type(value) not in keys[key][0]:
                self.note((*place, key), f"write it as in {keys[key][1]}")
            else:
                sound[key] = value
        return sound

    def note(self, place: Place, mistake: str) -> None:
        self._mistakes.append((self.line_of(place), mistake))

    def raise_mistakes(self) -> None:
        if self._mistakes:
            raise CourseError("\n".join(f"{self.path}:{line}: {text}" for line, text in sorted(self._mistakes)))

    def line_of(self, place: Place) -> int:
        """The first line by which the file has a value at `place`. tomllib itself keeps no positions."""
        lines = self._text.split("\n")
        for number in range(1, len(lines) + 1):
            with suppress(tomllib.TOMLDecodeError, LookupError):
                _at(tomllib.loads("\n".join(lines[:number]) + "\n"), place)
                return number
        return 1

    def _syntax_mistake(self, error: str) -> str:
        lines, found = self._text.split("\n"), re.search(r"at line (\d+)", error)
        number = int(found[1]) if found else len(lines)
        return (
            f"{self.path}:{number}: this is not valid TOML: {error.partition(' (at ')[0]}.\n"
            f"    {lines[number - 1].strip()}\n"
            'Text, a lesson\'s number and a name with an accent go in straight quotes, as in "02". '
            "Write a path with /, a fraction like 0.5, and a date like 2027-01-18."
        )


def _at(values: dict[str, Any], place: Place) -> Any:
    return reduce(getitem, place, values)  # type: ignore[arg-type]
