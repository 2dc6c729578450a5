"""Install the course as a package, in a clean environment outside the checkout, and run its programs there."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--system-certs"]


def outside(cwd):
    """The environment of somebody who has no checkout."""
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    return env | {"PYTHONIOENCODING": "utf-8", "COURSE_HOME": str(cwd)}


def run(*args, cwd, input="", **variables):
    env = outside(cwd) | variables
    done = subprocess.run(args, cwd=cwd, env=env, input=input, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files(folder):
    found = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return {path for path in found if "__pycache__" not in path.parts}


def install_in(place, route):
    """Install the last commit by `route`, "wheel" or "git", with its dependencies at their locked versions."""
    home, clone = place / "Zoë's files", place / "clone"
    home.mkdir()
    run("git", "clone", "--quiet", ROOT, clone, cwd=home)
    source = f"git+{clone.as_uri()}"
    if route == "wheel":
        run(*UV, "build", "--wheel", "--out-dir", place, clone, cwd=home)
        (source,) = place.glob("*.whl")
    lock = (clone / "requirements.txt").read_text(encoding="utf-8")
    (home / "pins.txt").write_text(lock.replace("-e .\n", ""), encoding="utf-8")
    run(*UV, "venv", "--python", sys.executable, "venv", cwd=home)
    run(*UV, "pip", "install", "--python", "venv", "--constraints", "pins.txt", source, cwd=home)
    return home, clone, home / "venv" / ("Scripts" if os.name == "nt" else "bin")
