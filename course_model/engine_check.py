"""Can llama.cpp run on this computer? Asked before the download, so that nobody fetches a model in vain."""

import importlib.util
import signal
import subprocess
import sys
import tempfile

from .errors import ModelError

ENGINE = "xllamacpp"
TRIAL = f"import {ENGINE}; {ENGINE}.get_system_info()"  # The import alone succeeds without AVX2.
TRIAL_SECONDS = 30
ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)  # The second is Windows's exit code.

_has_run = False  # Only success is remembered, so that installing a library mends a running notebook.


def engine_problem() -> str | None:
    """Why the built-in model cannot run here and what to do about it, or None if it can."""
    global _has_run
    if _has_run:
        return None
    if reason := _reason():
        return (
            f"The built-in model cannot run on this computer: {reason} The lessons run without it. For prompts of "
            "your own, name Ollama, a hosted model or a shared server in .env (see docs/models.md)."
        )
    _has_run = True
    return None


def is_installed() -> bool:
    return importlib.util.find_spec(ENGINE) is not None


def check_engine() -> None:
    if problem := engine_problem():
        raise ModelError(problem)


def _reason() -> str | None:
    """The engine is tried in a process of its own, since on the wrong processor it kills whichever loads it."""
    if not is_installed():
        return (
            f"its engine, {ENGINE}, is not installed. "
            "That is made only for x64 Windows, macOS 13 or newer, and Linux with glibc."
        )
    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-c", TRIAL],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=tempfile.gettempdir(),  # A crash may leave a core file.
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
