"""Where the course's files are, in a checkout or installed from a wheel, and how to write one safely."""

import os
import re
import shlex
import shutil
import sys
import uuid
from contextlib import suppress
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def checkout() -> Path | None:
    """The root of the cloned repository, or None when the course was installed as a package."""
    root = _PACKAGE.parent
    return root if (root / "start.py").is_file() and (root / "pyproject.toml").is_file() else None


def notebooks_dir() -> Path:
    """The learner's edition of the lessons."""
    return (checkout() or _PACKAGE / "data") / "notebooks"


def solutions_dir() -> Path:
    """The solved edition, and below it each lesson's source, checks and recordings."""
    return (checkout() or _PACKAGE / "data") / "solutions"


def docs_dir() -> Path:
    return (checkout() or _PACKAGE / "data") / "docs"


def sources_dir() -> Path:
    return solutions_dir() / "source"


def command(args: str) -> str:
    """The `course` command with these arguments, spelled so that it works as typed in the current folder."""
    root = checkout()
    if root and Path(sys.prefix).resolve() == (root / ".venv").resolve():
        script = "start.py" if Path.cwd().resolve() == root else quoted(root / "start.py")
        return f"{'py' if os.name == 'nt' else 'python3'} {script} {args}".rstrip()
    on_path = shutil.which("course")
    if on_path and Path(on_path).parent == Path(sys.executable).parent:
        return f"course {args}".rstrip()
    return f"{quoted(sys.executable)} -m course_kit {args}".rstrip()


def quoted(path: Path | str) -> str:
    """A path as this platform's shell needs it."""
    if os.name == "nt":
        return f'"{path}"' if re.search(r"[ &'(),;^]", str(path)) else str(path)
    return shlex.quote(str(path))


def write_atomically(path: Path, content: str | bytes, like: Path | None = None) -> None:
    """Write bytes, or text as UTF-8. A reader, or a crash, sees the old file or the new one, never a part.

    The file gets the permissions of the one that it replaces, or those of `like` if that is given.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            with suppress(OSError):  # There is no such file yet, or this disk has no permissions.
                shutil.copymode(like or path, draft)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
