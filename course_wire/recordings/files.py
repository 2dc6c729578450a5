"""The one format of recordings and cassettes: JSON Lines, with a request and its reply on each line."""

import codecs
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from course_model.api.completions import Json

from ..errors import CourseError

VERSION = 1


@dataclass(frozen=True)
class Recording:
    """`response` is a reply on either API, or `{"error": text}` for a refused request."""

    key: str
    request: Json
    response: Json
    provenance: Json

    def as_line(self) -> bytes:
        row = {"version": VERSION, "key": self.key, "request": self.request}
        row |= {"response": self.response, "provenance": self.provenance}
        return f"{json.dumps(row, ensure_ascii=False)}\n".encode(errors="backslashreplace")


def matched_fields(request: Json) -> Json:
    """The request without the parts that do not change the reply."""
    return {name: value for name, value in request.items() if name not in ("model", "stream", "stream_options")}


def key_of(request: Json) -> str:
    return hashlib.sha256(json.dumps(matched_fields(request), sort_keys=True).encode()).hexdigest()[:20]


def read(path: Path, remedy: str) -> list[Recording]:
    """A file's recordings, in order, or none if there is no file. Raises CourseError, which ends with `remedy`."""
    try:
        return list(each_in(path, remedy))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise CourseError(f"{path} cannot be read: {error.strerror}.") from None


def each_in(path: Path, remedy: str) -> Iterator[Recording]:
    """The same, with one line in memory at a time. It also raises OSError."""
    with path.open("rb") as file:
        if file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise CourseError(f"{path} was saved as UTF-16. Save it again as UTF-8.")
        lines = (line for chunk in file for line in chunk.removeprefix(codecs.BOM_UTF8).splitlines())
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip():
                    yield _parsed(line)
            except ValueError as error:
                raise CourseError(f"Line {number} of {path} cannot be read: {error}.\n{remedy}") from None


def _parsed(line: bytes) -> Recording:
    if line.startswith((b"<<<<<<<", b"=======", b">>>>>>>")):
        raise ValueError("it marks a merge conflict")
    try:
        row = json.loads(line.decode())
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    except (ValueError, RecursionError):
        raise ValueError("it is not a whole line of JSON") from None
    if isinstance(row, dict) and row.get("version", VERSION) != VERSION:
        raise ValueError(f"it has format version {row['version']}, and this release reads version {VERSION}")
    kinds = {"version": int, "key": str, "request": dict, "response": dict, "provenance": dict}
    if not isinstance(row, dict) or not all(isinstance(row.get(name), kind) for name, kind in kinds.items()):
        raise ValueError("it is JSON, but no recording of a request and its reply")
    return Recording(row["key"], row["request"], row["response"], row["provenance"])
