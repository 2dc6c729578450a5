"""Set the course up in .venv, then run it.

    python3 start.py              open the lessons in JupyterLab   (on Windows: py start.py)
    python3 start.py doctor       or any other `course` command; --help lists them
    python3 start.py test [ARGS]  run the tests; the first run installs the linters and browser tools too
    python3 start.py wheels       save every package in wheels/; a copy of this folder then installs with no network

This file uses the standard library only, and syntax that an old Python can read, so that it can say what to do.
"""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

OLDEST, NEWEST_LOCKED = (3, 11), (3, 14)
WINDOWS = os.name == "nt"
ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if WINDOWS else "bin/python"))
STATE = VENV / "course-state.txt"  # CREATING, then INSTALLING, and only at the very end the fingerprint.
WHEELS = ROOT / "wheels"
CREATING, INSTALLING = "1 creating", "1 installing"
# The built-in model's engine, the browser tests' driver, and one of the grader's sandboxes. No lesson needs them.
SPARE = ("xllamacpp", "playwright", "sandlock")
CHOSEN = VENV / "requirements-here.txt"  # The part of the lock that is installed on this computer.
TOOLS_HEADING = "# Linters, test plugins and browser tools."  # In the lock, what follows is not for learners.
NEED_TOOLS = ("test", "build")
ENGINE_CHECK = "from course_model.engine_check import engine_problem; print(engine_problem() or '')"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*args: str, env: "dict[str, str] | None" = None) -> bool:
    """Run a step of the installation. Its output goes to standard error, and it leaves our input unread."""
    return subprocess.call(args, cwd=str(ROOT), env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr) == 0


def ask(*args: str) -> str:
    """What a command prints, errors included."""
    try:
        done = subprocess.run(args, cwd=str(ROOT), stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError:
        return ""
    return (done.stdout + done.stderr).decode(errors="replace").strip()


def fingerprint(tools: bool = False) -> str:
    """Changes when the dependencies do, or when the folder moves."""
    files = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    return "1 ready " + hashlib.sha256(os.fsencode(ROOT) + files).hexdigest() + (" with tools" if tools else "")


def venv_works() -> bool:
    """False if it is missing or too old, or if the Python that it was made from has gone."""
    test = "import sys, pip; sys.exit(sys.version_info < " + repr(OLDEST) + ")"
    try:
        return subprocess.call([PYTHON, "-I", "-c", test], stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def create_venv() -> None:
    version = ".".join(map(str, sys.version_info[:2]))
    if sys.version_info[:2] < OLDEST:
        sys.exit(
            "The course needs Python 3.11 or newer, and this is " + version + ": "
            "install Python 3.13 from https://www.python.org/downloads/ and run start.py with that."
        )
    if subprocess.call([sys.executable, "-I", "-c", "import venv, ensurepip"], stderr=subprocess.DEVNULL):
        sys.exit(
            "This Python cannot make a virtual environment: install its venv module "
            "(on Debian or Ubuntu: sudo apt install python" + version + "-venv) and run start.py again."
        )
    if sys.version_info[:2] > NEWEST_LOCKED:
        say("The course's packages were chosen for Python 3.11 to 3.14. If they fail to install, use one of those.")
    if VENV.exists():
        if any(VENV.iterdir()) and not (STATE.exists() or (VENV / "pyvenv.cfg").exists()):
            sys.exit(str(VENV) + " is not a virtual environment, so it was left alone. Move it, and try again.")
        shutil.rmtree(VENV)
    say("Making a private Python environment in " + str(VENV))
    VENV.mkdir()
    STATE.write_text(CREATING, encoding="utf-8")
    if not run(sys.executable, "-I", "-m", "venv", str(VENV)):
        sys.exit("The environment could not be made; the reason is above. Mend that, and run start.py again.")


def uv_environment() -> "dict[str, str]":
    """uv reads none of pip's settings, so pass on the mirror that a school or company may have set there."""
    env = dict(os.environ)
    listing = subprocess.run([PYTHON, "-m", "pip", "config", "list"], capture_output=True, check=False).stdout
    settings = dict(line.partition("=")[::2] for line in listing.decode(errors="replace").splitlines())
    for name in (":env:.index-url", "install.index-url", "global.index-url"):
        if name in settings and "UV_INDEX_URL" not in env:
            env.setdefault("UV_DEFAULT_INDEX", settings[name].strip("'\""))
    return env


def without_wheel(pip: "list[str]", pins: "list[str]") -> "str | None":
    """The first of these packages that has no wheel for this computer. None too, if the index cannot be asked."""
    trial = [*pip, "--dry-run", "--ignore-installed", "--no-deps", "--only-binary", ":all:", "--retries", "1"]
    found = re.search(r"No matching distribution found for ([\w.-]+)", ask(*trial, *pins))
    # pip says the same when the network is down, so ask for a package that fits every computer.
    return found.group(1) if found and "Would install" in ask(*trial, "packaging") else None


def read_lock(tools: bool) -> "list[str]":
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    return lines if tools else lines[: lines.index(TOOLS_HEADING)]


def choose(lock: "list[str]") -> None:
    CHOSEN.write_text("".join(line + "\n" for line in lock), encoding="utf-8")


def lock_arguments() -> "list[str]":
    """A lock is complete, so --no-deps loses nothing. It keeps the course itself from asking for what was left out."""
    return ["--no-deps", "-r", os.path.relpath(CHOSEN, ROOT)]


def leave_out_spares(pip: "list[str]", lock: "list[str]") -> bool:
    """Shorten the lock, if a package that no lesson needs has no wheel here. Returns whether one had none."""
    lacking = [line for line in lock if line.split("==")[0] in SPARE and without_wheel(pip, [line])]
    if lacking:
        names = " or ".join(line.split("==")[0] for line in lacking)
        say("There is no wheel of " + names + " for this computer. No lesson needs that, so going on without it.")
        choose([line for line in lock if line not in lacking])
    return bool(lacking)


def why_not_installed(pip: "list[str]", lock: "list[str]") -> str:
    if "--no-index" in pip:
        return (
            "The packages could not be installed from " + str(WHEELS) + "; the reason is above. Wheels fit only the "
            "kind of computer, the version of Python and the edition of the course that they were saved for. "
            "Get the right ones, or move that folder away to use the internet, then run start.py again."
        )
    say("The installation failed. Finding out why.")
    package = without_wheel(pip, [line for line in lock if "==" in line and line.split("==")[0] not in SPARE])
    if package:
        return (
            "The package index has no wheel of " + package + " for this computer and this Python, and the lessons "
            "need it. docs/learning.md lists the systems and Pythons that fit. To change Python, delete .venv, "
            "and run start.py with a 64-bit Python 3.12, 3.13 or 3.14."
        )
    return (
        "The packages could not be installed; the reason is above. "
        "Check your internet connection and free disk space, then run start.py again."
    )


def install(repair: bool, tools: bool = False) -> None:
    """With `repair`, every package is put in again, since an interrupted run may have left half of one."""
    offline = ["--no-index", "--find-links", WHEELS.name] if WHEELS.is_dir() and not tools else []
    source = "They come from " + str(WHEELS) if offline else "This needs the internet"
    what = "the course's packages" + (" and the tools that test it" if tools else "")
    say("Installing " + what + ", which happens only once. " + source + ".")
    STATE.write_text(INSTALLING, encoding="utf-8")
    again = ["--force-reinstall"] if repair else []
    pip = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check", *offline, *again]
    uv = [PYTHON, "-m", "uv", "pip", "install", "--system-certs", "--python", PYTHON, *offline, *again]
    lock = read_lock(tools)
    uv_pin = next(line for line in lock if line.startswith("uv=="))
    if repair:  # Windows cannot replace a running uv.exe, and pip is about to put that one right.
        uv = uv[:-1] + [
            "--reinstall-package=" + line.split("==")[0] for line in lock if "==" in line and line != uv_pin
        ]
    choose(lock)
    no_compiling = ["--only-binary=" + name for name in ("uv", *SPARE)]

    def with_uv() -> bool:
        return run(*uv, *no_compiling, *lock_arguments(), env=uv_environment())

    done = run(*pip, *no_compiling, "--quiet", uv_pin)
    if done and not with_uv() and not (leave_out_spares(pip, lock) and with_uv()):
        say("The fast installer, uv, failed. Trying pip, which is slower.")
        done = run(*pip, *no_compiling, *lock_arguments())
    if not done:
        sys.exit(why_not_installed(pip, lock))
    link_course()
    STATE.write_text(fingerprint(tools), encoding="utf-8")
    say(("The course is installed. " + ask(PYTHON, "-c", ENGINE_CHECK)).strip())


def link_course() -> None:
    """Point .venv at this folder by a relative path. Before 3.13, Python misreads accents in an absolute one."""
    for pattern in ("lib/*/site-packages", "Lib/site-packages"):
        for link in VENV.glob(pattern + "/*agents_from_the_wire_up*.pth"):
            link.write_text(os.path.relpath(ROOT, link.parent) + "\n", encoding="utf-8")


def prepare(tools: bool = False) -> None:
    """Make or refresh .venv, unless it is ready. With `tools`, it gets the whole lock."""
    state = STATE.read_text(encoding="utf-8", errors="replace") if STATE.is_file() else None
    if state == CREATING or not venv_works():
        create_venv()
        install(repair=False, tools=tools)
    elif state not in (fingerprint(tools), fingerprint(True)):
        install(repair=state == INSTALLING, tools=tools)


def save_wheels() -> int:
    """Fill wheels/ for computers like this one. It gets its name only when it is whole."""
    if WHEELS.exists():
        sys.exit(str(WHEELS) + " already exists, and was left alone. Move or delete it, and try again.")
    draft = ROOT / "wheels.partial"
    pip = [PYTHON, "-m", "pip", "wheel", "--disable-pip-version-check", "--wheel-dir", draft.name]
    if not (run(*pip, *lock_arguments()) and run(*pip, "editables")):  # With hatchling, that installs the course.
        sys.exit("The packages could not be saved; the reason is above. Mend that, and run start.py wheels again.")
    draft.rename(WHEELS)
    say("Saved the packages in " + str(WHEELS) + ". Copy the course's folder, without .venv, .env and my-course.")
    return 0


def install_site_builder() -> None:
    """The optional extra that only `site` needs. Once it is there, no network is needed."""
    done = VENV / "course-site-state.txt"
    if done.is_file() and done.read_text(encoding="utf-8") == fingerprint():
        return
    uv = [PYTHON, "-m", "uv", "pip", "install", "--quiet", "--system-certs", "--python", PYTHON]
    if not run(*uv, "-r", "pyproject.toml", "--extra", "site", env=uv_environment()):
        sys.exit("The site's builder could not be installed; the reason is above. It needs the internet, once.")
    done.write_text(fingerprint(), encoding="utf-8")


def command(args: "list[str]") -> "list[str]":
    """What to run for these arguments. -P keeps a learner's own files, such as agents.py, out of its imports."""
    if args[:1] != ["test"]:
        return [PYTHON, "-P", "-m", "course_kit", *(args or ["lab"])]
    args = args[1:]
    if "no:xdist" not in " ".join(args):
        if not any(arg.startswith("--dist") for arg in args):
            args = ["--dist", "loadfile", *args]  # A notebook's cells must stay together.
        if not any(arg.startswith(("-n", "--numprocesses")) for arg in args):
            args = ["-n", "auto", *args]
    return [PYTHON, "-m", "pytest", *args]


def main(args: "list[str]") -> int:
    # uv leaves compiling to the first import. Where that may not be saved, every kernel compiles the SDK again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    try:
        prepare(tools=bool(args) and args[0] in NEED_TOOLS)
        if args == ["wheels"]:
            return save_wheels()
        if args[:1] == ["site"] and args[1:] not in ([], ["--help"]):
            install_site_builder()
    except KeyboardInterrupt:
        say("\nStopped. Run start.py again to carry on.")
        return 130
    except OSError as error:
        say("Setting up failed: " + str(error))
        say("Check that the course's folder is complete, that you may write in it, and that the disk has room.")
        return 1
    if args[:1] == ["test"]:
        os.chdir(ROOT)
    if not WINDOWS:
        os.execv(PYTHON, command(args))
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command, which gets it too.
    return subprocess.call(command(args))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
