"""The sandbox for a student's kernel: what it may read, and the command that confines it.

The confining is Linux's own. Bubblewrap is tried first, since it is the stricter and the faster. Landlock, through the
sandlock library, needs nothing installed, and works where a system forbids bubblewrap's namespaces.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from course_wire.errors import CourseError
from course_wire.installation import PACKAGES, ROOT, checkout, data_dir

_PACKAGE_FOLDERS = [ROOT / name for name in PACKAGES]
# The programs, libraries and tables that Python needs. None of them is a place for anybody's own files.
_SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/local/lib /nix/store
    /etc/alternatives /etc/ld.so.cache /etc/localtime /etc/mime.types /etc/ssl/certs /etc/ssl/openssl.cnf
"""
_ADVICE = """\
On Linux, install bubblewrap, as in: sudo apt install bubblewrap
On Windows, grade in WSL. On a Mac, grade in a Linux container or virtual machine, or in CI.
If you trust every student, or this is already a machine with nothing to lose, add --no-sandbox.
Their code then runs as you: it can read and change your files, and use the network."""


@dataclass(frozen=True)
class Scratch:
    """One kernel's temporary folder. The kernel may write only in `writable`, which holds `work` and `home`."""

    root: Path
    writable: Path
    work: Path
    home: Path


class Sandbox(StrEnum):
    bubblewrap = "bubblewrap"
    landlock = "Landlock"
    none = "none"

    @property
    def description(self) -> str:
        if self is Sandbox.none:
            return "There is no sandbox: students' code runs as you, with your files and the network."
        advice = " Installing bubblewrap gives a stricter and faster one." if self is Sandbox.landlock else ""
        return f"Students' code runs in a sandbox, made by {self}.{advice}"

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        root = Path(mkdtemp(prefix="course-grade-")).resolve()
        scratch = Scratch(root, root / "own", root / "own/work", root / "own/home")
        try:
            for folder in (scratch.work, scratch.home):
                folder.mkdir(parents=True)
            if self is Sandbox.landlock and ROOT not in readable():  # Python may not list ROOT, so it finds them here.
                for package in _PACKAGE_FOLDERS:
                    (scratch.work / package.name).symlink_to(package)
            yield scratch
        finally:
            with suppress(RecursionError):  # A student's folders can be of any depth.
                shutil.rmtree(root, ignore_errors=True)

    def wrap(self, command: list[str], scratch: Scratch) -> list[str]:
        """The command that runs `command` in this sandbox."""
        paths = list(readable())
        if self is Sandbox.bubblewrap:
            return ["bwrap", *_bubblewrap_options(paths, scratch), "--", *command]
        if self is Sandbox.landlock:
            launcher = Path(__file__).with_name("landlock_launcher.py")
            places = [scratch.writable, *paths, "--hide", *_hidden()]
            return [sys.executable, "-P", *map(str, [launcher, *places]), "--", *command]
        return command

    def problem(self) -> str:
        """Why this sandbox does not work on this computer, or "" if it does."""
        with self.scratch() as scratch:
            command = self.wrap([sys.executable, "-c", "import zmq"], scratch)
            try:
                done = subprocess.run(command, cwd=scratch.work, capture_output=True, errors="replace", timeout=120)
            except FileNotFoundError:
                return "it is not installed"
            except subprocess.TimeoutExpired:
                return "it did not start"
        said = done.stderr.strip().splitlines() or [f"it ended with status {done.returncode}"]
        return said[-1] if done.returncode else ""


def find_sandbox() -> Sandbox:
    """The first sandbox that works on this computer."""
    problems = []
    for sandbox in (Sandbox.bubblewrap, Sandbox.landlock) if sys.platform == "linux" else ():
        if not (problem := sandbox.problem()):
            return sandbox
        problems.append(f"  {sandbox}: {problem}")
    refusal = "Nothing was graded. Grading runs students' code, and this computer has no sandbox to confine it."
    raise CourseError("\n".join([refusal, *problems, _ADVICE]))


def refuse_if_readable(private: Iterable[Path]) -> None:
    """Refuse a private file that lies within Python or the course's own code, where a sandbox cannot hide it."""
    for path in private:
        if folder := _readable_folder_of(path):
            raise CourseError(
                f"Students' code could read {path}, because it needs what is in {folder}.\n"
                "Keep that somewhere else, and grade again."
            )


@cache
def readable() -> tuple[Path, ...]:
    """The system's programs, this Python with its packages, and the course's code."""
    prefixes = dict.fromkeys([sys.prefix, sys.base_prefix])
    python = [Path(prefix, part) for prefix in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    python += [Path(each) for each in sys.path if Path(each).name in ("site-packages", "dist-packages")]
    python.append(Path(sys.executable))
    while python[-1].is_symlink():
        python.append(Path(os.path.normpath(python[-1].parent / python[-1].readlink())))
    course = [*_PACKAGE_FOLDERS]
    if root := checkout():
        course += [root / "start.py", root / "pyproject.toml"]  # By these, the library knows where its files are.
    return tuple(path for path in dict.fromkeys([*map(Path, _SYSTEM.split()), *python, *course]) if path.exists())


def _readable_folder_of(path: Path) -> Path | None:
    return next((each for each in readable() if path.resolve().is_relative_to(each.resolve())), None)


@cache
def _hidden() -> tuple[Path, ...]:
    """The solved lessons that lie within what is readable, as they do when the course is installed as a package."""
    solved = [data_dir() / "solutions", data_dir() / "lessons"]
    return tuple(path.resolve() for path in solved if _readable_folder_of(path))


def _bubblewrap_options(paths: list[Path], scratch: Scratch) -> list[str]:
    """Start from an empty file system, with no network but a loopback of its own, and add what is needed."""
    hosts = scratch.root / "hosts"
    hosts.write_text("127.0.0.1 localhost\n", encoding="ascii")
    options: list[str | Path] = ["--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent"]
    options += ["--unsetenv", "JPY_PARENT_PID"]  # The kernel cannot see that process, and would take it for dead.
    options += ["--proc", "/proc", "--dev", "/dev", "--ro-bind", hosts, "/etc/hosts"]
    options += ["--bind", scratch.home, "/tmp", "--bind", scratch.home, "/dev/shm"]
    real = _outermost({path.resolve() for path in paths})
    for path in real:
        options += ["--ro-bind", path, path]
    for link in _outermost({*real, *paths}) - real:
        options += ["--symlink", link.resolve(), link]
    for path in _hidden():
        options += ["--tmpfs", path, "--remount-ro", path]
    options += ["--bind", scratch.writable, scratch.writable, "--chdir", scratch.work]
    options += ["--remount-ro", "/dev", "--remount-ro", "/"]
    return list(map(str, options))


def _outermost(paths: set[Path]) -> set[Path]:
    return {path for path in paths if paths.isdisjoint(path.parents)}
