"""Which Python on this computer has the model's engine, and whether the engine runs there.

A learner's project has no engine. It uses that of the whole course, which notes its Python in the model's folder.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

from . import weights
from .errors import ModelError

ENGINE = "xllamacpp"
TRIAL = f"import {ENGINE}; {ENGINE}.get_system_info()"  # The import alone succeeds without AVX2.
TRIAL_SECONDS = 30
ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)  # The second is Windows's exit code.
NOTE_VERSION = 1
NEEDS_WHOLE_COURSE = (  # No backticks: a command in those is respelled for the installation that shows it.
    "This project uses the built-in model of the whole course, and found none on this computer. "
    'Run "course model pull" in the whole course, or name another model in .env.'
)

_engine_works = False  # Only success is remembered, so that installing a library mends a running notebook.


@dataclass(frozen=True)
class Installation:
    """An installation of the course: its Python, and the folder that holds its packages."""

    python: str
    root: str

    def environment(self) -> dict[str, str]:
        """The environment in which its Python imports its own code, and nothing of another installation's."""
        inherited = os.environ.get("PYTHONPATH") if self == THIS_INSTALLATION else None
        return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [self.root, inherited]))}


THIS_INSTALLATION = Installation(sys.executable, str(Path(__file__).parents[1]))


def note_file() -> Path:
    return weights.home() / "python.json"


def register_python() -> None:
    """Note this installation in the model's folder, if it has the engine and the folder can be written to."""
    if find_spec(ENGINE) and _registered() != THIS_INSTALLATION:
        with suppress(OSError):
            weights.home().mkdir(mode=0o700, parents=True, exist_ok=True)
            note_file().touch(mode=0o600)
            note_file().write_text(json.dumps({"version": NOTE_VERSION, **asdict(THIS_INSTALLATION)}), encoding="utf-8")


def find_installation() -> Installation | None:
    """The installation that has the engine: this one, or else the one that is noted in the model's folder."""
    if find_spec(ENGINE):
        return THIS_INSTALLATION
    return other if (other := _registered()) != THIS_INSTALLATION else None


def engine_problem() -> str | None:
    """Why the built-in model cannot run here and what to do about it, or None if it can."""
    global _engine_works
    if _engine_works:
        return None
    installation = find_installation()
    if installation is None and not find_spec("gguf"):  # The whole course has gguf, even where it has no engine.
        return NEEDS_WHOLE_COURSE
    if reason := _why_it_fails(installation):
        return (
            f"The built-in model cannot run on this computer: {reason} The lessons run without it. For prompts of "
            "your own, name Ollama, a hosted model or a shared server in .env (see docs/models.md)."
        )
    _engine_works = True
    return None


def is_installed() -> bool:
    return find_installation() is not None


def check_engine() -> None:
    if problem := engine_problem():
        raise ModelError(problem)


def _registered() -> Installation | None:
    """The installation in the note, if it is still there. The note names a program to run, so it must be our own."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        note = json.loads(note_file().read_bytes())
        is_ours = sys.platform == "win32" or note_file().stat().st_uid == os.getuid()
        if is_ours and note["version"] == NOTE_VERSION and Path(note["python"]).is_file():
            return Installation(note["python"], note["root"]) if Path(note["root"], "course_model").is_dir() else None
    return None


def _why_it_fails(installation: Installation | None) -> str | None:
    """Why the engine does not run, if so. It is tried in its own process, which the wrong processor would kill."""
    if installation is None:
        return (
            f"its engine, {ENGINE}, is not installed. "
            "That is made only for x64 Windows, macOS 13 or newer, and Linux with glibc."
        )
    try:
        trial = subprocess.run(
            [installation.python, "-P", "-c", TRIAL],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=tempfile.gettempdir(),  # A crash may leave a core file.
            env=installation.environment(),
            timeout=TRIAL_SECONDS,
        )
    except (subprocess.TimeoutExpired, OSError):
        return None  # A busy computer proves nothing. If the server fails too, it says why.
    if trial.returncode == 0:
        return None
    if trial.returncode in ILLEGAL_INSTRUCTION:
        return "its engine uses instructions that this processor, or virtual machine, lacks (on Intel and AMD, AVX2)."
    said = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit code {trial.returncode}"
    if "libgomp" in said:
        return (
            "its engine needs the library libgomp. Install that (on Debian or Ubuntu: sudo apt install libgomp1; "
            "on Fedora: sudo dnf install libgomp), and try again."
        )
    if "DLL load failed" in said:
        return f"its engine does not load ({said}). Install Microsoft's Visual C++ Redistributable, and try again."
    return f"its engine does not load ({said})."
