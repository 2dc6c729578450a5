"""Start a folder from a template, for `course new` and `course teach`."""

import os
from pathlib import Path

from course_wire.errors import CourseError

SOURCE_MARK = b"COURSE_SOURCE"  # In a template's requirements.txt, where it installs the course from.


def template_files(template: Path) -> dict[str, bytes]:
    """Each file's content, by its path in the template. An installer may have left caches among them."""
    names = sorted(path.relative_to(template) for path in template.rglob("*") if path.is_file())
    wanted = [name for name in names if not any(part.endswith(("_cache", "__pycache__")) for part in name.parts)]
    return {name.as_posix(): (template / name).read_bytes() for name in wanted}


def write_new(folder: Path, files: dict[str, bytes]) -> None:
    """Write all of these files or none, and none over a file that is there."""
    if taken := [name for name in files if os.path.lexists(folder / name)]:
        raise CourseError(f"{folder} already has {', '.join(taken)}, so nothing was written. Name a new folder.")
    written = []
    try:
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                written.append(path)
                file.write(content)
    except OSError as error:
        for path in written:
            path.unlink()
        raise CourseError(f"Cannot write {error.filename or folder}: {error.strerror}. Name another folder.") from None
