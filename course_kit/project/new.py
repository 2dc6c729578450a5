"""`course new`: a small project of the learner's own, written from `template/`."""

import json
import os
import sys
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from course_wire.errors import CourseError
from course_wire.installation import checkout, quoted

PACKAGE = "agents-from-the-wire-up"
TEMPLATE = Path(__file__).with_name("template")
SOURCE_MARK = "COURSE_SOURCE"


def new(folder: Path, source: str | None = None) -> str:
    """Write the project, or nothing at all, and say what to do next."""
    folder, url = folder.expanduser(), _as_url(source) if source else installed_from()
    files = template_files()
    files["requirements.txt"] = files["requirements.txt"].replace(SOURCE_MARK.encode(), url.encode())
    if taken := [name for name in files if os.path.lexists(folder / name)]:
        raise CourseError(f"{folder} already has {', '.join(taken)}, so nothing was written. Name a new folder.")
    _write(folder, files)
    python = quoted(sys.executable)
    lines = [
        f"Wrote a library's help desk in {folder}, for you to make your own. Begin with README.md and agent.py.",
        "It can be tried at once, with the course's own Python:\n",
        f"    cd {quoted(folder)}",
        f"    {python} -m pytest",
        f"    {python} -m course_kit serve agent:open_conversation --xray",
    ]
    if url.startswith(("file:", "git+file:")):
        lines.append(
            f"\nrequirements.txt takes the course from {url}, which only this computer has.\n"
            "Before the project goes to another, or to CI, put the course's git address there."
        )
    return "\n".join(lines)


def template_files() -> dict[str, bytes]:
    """Each file's content, by its path in the project. An installer may have left caches among them."""
    names = sorted(path.relative_to(TEMPLATE) for path in TEMPLATE.rglob("*") if path.is_file())
    wanted = [name for name in names if not any(part.endswith(("_cache", "__pycache__")) for part in name.parts)]
    return {name.as_posix(): (TEMPLATE / name).read_bytes() for name in wanted}


def installed_from() -> str:
    """Where this copy of the course came from, as pip takes it. A bare name would fetch whatever PyPI has under it."""
    if root := checkout():
        return root.as_uri()
    origin = json.loads(distribution(PACKAGE).read_text("direct_url.json") or "{}")  # The installer's note: PEP 610.
    url = str(origin.get("url", ""))
    if not url or (url.startswith("file:") and not Path(url2pathname(urlsplit(url).path)).exists()):
        lost = f"The course was installed from {url}, which has gone" if url else "The course's origin was not noted"
        raise CourseError(f"{lost}, and the project must install it too. Name its folder, wheel or URL with --from.")
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url


def _as_url(source: str) -> str:
    if "://" not in source and (path := Path(source).expanduser()).exists():
        return path.resolve().as_uri()
    is_archive = source.partition("#")[0].endswith((".whl", ".zip", ".tar.gz"))
    if "://" not in source or len(source.split()) > 1 or not (is_archive or source.startswith(("git+", "file:"))):
        raise CourseError("--from needs a folder or a wheel that exists, or a URL such as git+https://HOST/course.git")
    return source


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
