"""Where a new project gets the slim distribution: from an address, or from a wheel that is built for it."""

import json
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from course_wire import installation
from course_wire.errors import CourseError

WHOLE = "agents-from-the-wire-up"
SLIM = f"{WHOLE}-slim"
FOLDER = "slim"  # Of the repository. It holds the slim distribution's pyproject.toml.


def installed_from() -> dict[str, Any]:
    """The installer's note of where the course came from (PEP 610). It is empty for a package index."""
    return dict(json.loads(distribution(WHOLE).read_text("direct_url.json") or "{}"))


def git_origin() -> str | None:
    """The address and commit that the course was installed from, if that was a git URL."""
    if installation.checkout():
        return None
    origin = installed_from()
    if not (vcs := origin.get("vcs_info")):
        return None
    url = f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url


def installable(source: str) -> str:
    """A folder, a wheel or a URL, as an address for pip. A bare name would fetch whatever PyPI has under it."""
    if "://" not in source and (path := Path(source).expanduser()).exists():
        source = path.resolve().as_uri()
    url = source.partition("#")[0]
    is_installable = url.endswith((".whl", ".zip", ".tar.gz")) or url.startswith(("git+", "file:"))
    if "://" not in url or len(source.split()) > 1 or not is_installable:
        raise CourseError("--from needs a folder or a wheel that exists, or a URL such as git+https://HOST/course.git")
    return source


def requirement(source: str) -> str:
    """The line of a project's requirements.txt that installs the slim distribution from `source`."""
    url, _, fragment = (source := installable(source)).partition("#")
    if url.endswith(".whl"):  # It holds one distribution or the other, and its name says which.
        return f"{SLIM if SLIM.replace('-', '_') in url.rpartition('/')[2] else WHOLE} @ {source}"
    options = dict(each.partition("=")[::2] for each in fragment.split("&") if each)
    if not f"{url}/{options.get('subdirectory', '')}".rstrip("/").endswith(f"/{FOLDER}"):
        options["subdirectory"] = f"{options.get('subdirectory', '')}/{FOLDER}".lstrip("/")
    return f"{SLIM} @ {url}#{'&'.join(map('='.join, options.items()))}".rstrip("#")


def build_wheel() -> tuple[str, bytes]:
    """The name and content of a slim wheel of the code that is running. It needs no network."""
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        for package in installation.PACKAGES:
            shutil.copytree(installation.ROOT / package, root / package, ignore=_not_source)
        shutil.copytree(installation.data_dir() / FOLDER, root / FOLDER, ignore=_not_source)
        shutil.copy(installation.data_dir() / "LICENSE", root)
        command = [sys.executable, "-P", "-m", "hatchling", "build", "--target", "wheel"]
        done = subprocess.run(command, cwd=root / FOLDER, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            raise CourseError(f"The library could not be packed. Name its address with --from.\n{done.stderr.strip()}")
        (wheel,) = root.glob(f"{FOLDER}/dist/*.whl")
        return wheel.name, wheel.read_bytes()


# The wheel is meant to be committed, so a .env that was left among the code must not get into it.
_not_source = shutil.ignore_patterns("__pycache__", ".*_cache", ".env", ".env.txt", "dist")
