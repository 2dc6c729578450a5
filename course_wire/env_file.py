"""Find and read a `.env` file as people really save one: in UTF-8 or UTF-16, and in any shell's spelling."""

import difflib
import io
import json
import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from dotenv.parser import parse_stream

from .errors import CourseError
from .text import tidy

NAMES = (
    "COURSE_PROVIDER",
    "COURSE_MODEL",
    "COURSE_BASE_URL",
    "COURSE_API_KEY",
    "COURSE_API",
    "COURSE_WINDOW",
    "OPENAI_API_KEY",
    "COURSE_SERVICE_TOKEN",
    "COURSE_SERVICE_DB",
    "COURSE_MODE",
)

_MISNAMED = (".env.txt", ".env.rtf", "env.txt", ".env.env")
_NOT_SLIPS = re.compile(r"AZURE_.*|COHERE_.*")  # Close to our names, but not slips of the finger.
_MEANT = {"OPENAI_BASE_URL": "COURSE_BASE_URL", "OPENAI_API_BASE": "COURSE_BASE_URL", "COURSE_URL": "COURSE_BASE_URL"}
_SHELL_PREFIX = re.compile(r"^(?:(?:export|setx?)\s+|\$env:)", re.IGNORECASE)
_WHOLE_LINE_QUOTED = re.compile(r"""^(["'])(\w+\s*=.*)\1$""")
_ANY_NAME = re.compile("|".join(sorted(NAMES, key=len, reverse=True)))
_ASSIGNMENT = re.compile(r"(\w+)(?:\s*[=:]\s*|\s+)(.*)")


@dataclass(frozen=True)
class EnvFile:
    """The course's settings in one file. Problems name lines and never quote a value, which might be a key."""

    path: Path | None = None
    values: dict[str, str] = field(default_factory=dict, repr=False)
    problems: tuple[str, ...] = ()


def nearest(folder: Path | None = None) -> EnvFile:
    """The `.env` in this folder (by default the current one), or else in the closest one above it."""
    folder = (folder or Path.cwd()).resolve()
    for place in (folder, *folder.parents):
        try:
            if (place / ".env").is_file():
                return read(place / ".env")
            for path in (place / name for name in _MISNAMED):
                if path.is_file() and (named := _ANY_NAME.findall(tidy(_decoded(path.read_bytes())))):
                    unread = f"{path} sets {', '.join(dict.fromkeys(named))}, but is not read, because of its name."
                    return EnvFile(problems=(f"{unread} Rename it to exactly .env",))
        except OSError as error:
            return EnvFile(problems=(f"{error.filename} cannot be read ({error.strerror}). Check its permissions.",))
    return EnvFile()


def in_environment(name: str) -> str:
    """A variable's value, without the quotes and invisible characters that pasting it into a shell may have added."""
    return tidy(os.environ.get(name, "")).strip("\"' ")


def credential(name: str) -> str | None:
    """A key or token for a server of ours, from the nearest `.env` or else the environment. Raises CourseError."""
    file = nearest()
    value = file.values.get(name) or in_environment(name)
    if file.problems and not value:  # The line that could not be read may have been that one.
        raise CourseError("\n".join(file.problems))
    return value.removeprefix("Bearer ") or None


def read(path: Path) -> EnvFile:
    """Parse a file. The last value of a name wins, but a blank one never hides a real one."""
    data = path.read_bytes()
    lines = _lines(_decoded(data))
    if lines[0].startswith("{\\rtf"):
        return EnvFile(path, problems=(f"{path} was saved as rich text. Save it again as plain text.",))
    values: dict[str, str] = {}
    problems: list[str] = []
    if _is_garbled(data, lines):
        problems.append(f"{path} is in a mixed or unclear encoding. Save it again as UTF-8.")
    slips: list[tuple[int, str, str]] = []
    for number, line in enumerate(map(_bare, lines), start=1):
        if line.strip("\"'").startswith("sk-"):
            problems.append(f"Line {number} of {path} is a key with no name. Put OPENAI_API_KEY= in front of it.")
        if not (match := _ASSIGNMENT.fullmatch(line)):
            continue
        name, value = match[1].upper(), _value(match[2])
        if name not in NAMES:
            if value and (meant := _meant(name)):
                slips.append((number, match[1], meant))
        elif value is None:
            problems.append(f"Line {number} of {path} cannot be read; check its quotes. Write it as {name}=value")
        elif value:
            values[name] = value
    problems += [
        f"Line {number} of {path} sets {name}, which the course does not read. Did you mean {meant}?"
        for number, name, meant in slips
        if meant not in values
    ]
    return EnvFile(path, values, tuple(problems))


def all_variables(path: Path) -> tuple[tuple[str, str], ...]:
    """Every name and value in the file, the program's own too: as we read them, and as python-dotenv would."""
    return _all_variables(path.read_bytes())


@lru_cache(maxsize=16)
def _all_variables(data: bytes) -> tuple[tuple[str, str], ...]:
    text = _decoded(data)
    matches = filter(None, (_ASSIGNMENT.fullmatch(_bare(line)) for line in _lines(text)))
    ours = [(match[1].upper(), _value(match[2]) or match[2].strip("\"'")) for match in matches if match[2][:1] != "#"]
    theirs = [(each.key.upper(), each.value) for each in parse_stream(io.StringIO(text)) if each.key]
    return tuple(dict.fromkeys((name, value) for name, value in (*theirs, *ours) if value))


def _lines(text: str) -> list[str]:
    return [tidy(line) for line in re.split(r"\r\0?\n|\r|\n", text)]


def _bare(line: str) -> str:
    """The line without a shell's command in front of it, or quotes around the whole."""
    return _WHOLE_LINE_QUOTED.sub(r"\2", _SHELL_PREFIX.sub("", line))


def _decoded(data: bytes) -> str:
    """UTF-8, or UTF-16 by its byte-order mark, just as JSON is read. Any other byte becomes U+FFFD."""
    return data.decode(json.detect_encoding(data), "replace")


def _is_garbled(data: bytes, lines: list[str]) -> bool:
    """Whether decoding lost a setting's name, or a part of its value. A comment may be in any encoding."""
    lost = any(name.encode() in data and name not in "".join(lines) for name in NAMES)
    settings = [re.split(r"(?:^|\s)#", line)[0] for line in lines if _ANY_NAME.search(line.upper())]
    return lost or "\ufffd" in "".join(settings)


def _value(text: str) -> str | None:
    """What stands after the equals sign, without its quotes and comment. None if it cannot be parsed."""
    if text.startswith("#"):
        return ""
    if text.startswith(('"', "'")):
        text = text.replace("\\", "\\\\")  # In "C:\new", \n is no line break.
    binding = next(parse_stream(io.StringIO(f"NAME={text.removesuffix(';')}")))
    return None if binding.error else (binding.value or "").strip()


def _meant(name: str) -> str | None:
    if name in _MEANT:
        return _MEANT[name]
    close = [] if _NOT_SLIPS.fullmatch(name) else difflib.get_close_matches(name, NAMES, 1, 0.8)
    return close[0] if close else None
