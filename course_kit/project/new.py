"""`course new`: a small project of the learner's own, written from `template/`."""

import os
import sys
from pathlib import Path

from course_model import engine_check
from course_wire.errors import CourseError
from course_wire.installation import quoted

from . import slim

TEMPLATE = Path(__file__).with_name("template")
SOURCE_MARK = b"COURSE_SOURCE"  # In the template's requirements.txt.


def new(folder: Path, source: str | None = None) -> str:
    """Write the project, or nothing at all, and say what to do next."""
    folder, files = folder.expanduser(), template_files()
    if source := source or slim.git_origin():
        library = slim.requirement(source)
    else:
        name, wheel = slim.build_wheel()
        files[f"wheels/{name}"], library = wheel, f"./wheels/{name}"
    files["requirements.txt"] = files["requirements.txt"].replace(SOURCE_MARK, library.encode())
    if taken := [name for name in files if os.path.lexists(folder / name)]:
        raise CourseError(f"{folder} already has {', '.join(taken)}, so nothing was written. Name a new folder.")
    _write(folder, files)
    engine_check.register_python()  # So that the project can run the built-in model, with this course's engine.
    python = quoted(sys.executable)
    lines = [
        f"Wrote a library's help desk in {folder}, for you to make your own. Begin with README.md and agent.py.",
        "It can be tried at once, with the course's own Python:\n",
        f"    cd {quoted(folder)}",
        f"    {python} -m pytest",
        f"    {python} -m course_kit serve agent:open_conversation --xray",
    ]
    if "file:" in library:
        lines.append(
            "\nrequirements.txt takes the library from a file: address, which only this computer has.\n"
            "Before the project goes to another, or to CI, put the course's git address there."
        )
    return "\n".join(lines)


def template_files() -> dict[str, bytes]:
    """Each file's content, by its path in the project. An installer may have left caches among them."""
    names = sorted(path.relative_to(TEMPLATE) for path in TEMPLATE.rglob("*") if path.is_file())
    wanted = [name for name in names if not any(part.endswith(("_cache", "__pycache__")) for part in name.parts)]
    return {name.as_posix(): (TEMPLATE / name).read_bytes() for name in wanted}


def _write(folder: Path, files: dict[str, bytes]) -> None:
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
