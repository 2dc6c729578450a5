"""Read a file that a course's author typed."""

import json
from pathlib import Path

from course_wire.errors import CourseError


def read_text(path: Path, name: str, most_bytes: int | None = None) -> str:
    """The file's text. Raises CourseError, whose message calls the file `name`."""
    try:
        data = path.read_bytes()
        if most_bytes and len(data) > most_bytes:
            raise CourseError(f"{name} is larger than {most_bytes:,} bytes, so it was not read.")
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise CourseError(f"{name} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CourseError(f"{name}:{line}: this line is not UTF-8. Save the file again as UTF-8.") from None
