"""How the course was installed: where its recordings are, and how an error should spell the `course` command."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("course_kit", "course_lib", "course_wire", "course_model")
DATA = "course_data"  # The folder beside the packages in which a wheel puts the lessons and the docs.


def checkout() -> Path | None:
    """The root of the cloned repository, or None when the course was installed as a package."""
    return ROOT if (ROOT / "start.py").is_file() and (ROOT / "pyproject.toml").is_file() else None


def data_dir() -> Path:
    """The folder of the standard course: course.toml, lessons/, notebooks/, solutions/ and docs/."""
    return checkout() or ROOT / DATA


def is_slim() -> bool:
    """Whether this is the slim distribution, which has no lessons."""
    return not data_dir().is_dir()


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
