"""`course site DIR`: build both editions and the learners' bundle elsewhere, and only then put them in DIR."""

import json
import shutil
import sys
import zipfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib.courses.course import Course
from course_wire.errors import CourseError
from course_wire.files import write_atomically
from course_wire.installation import quoted

from ..bundle import ARCHIVE, Files, bundle

MANIFEST = ".course-site.json"  # The files that the last build wrote. No other file is ever replaced or removed.
VERSION = 1
BUILDERS = ("furo", "jupyterlite_core", "jupyterlite_pyodide_kernel", "myst_parser", "pip", "sphinx")


def build_site(course: Course, folder: Path) -> str:
    """Returns what to tell the user."""
    folder = folder.expanduser().resolve()
    if missing := [name for name in BUILDERS if not find_spec(name)]:
        raise CourseError(
            f"The site's builder is an optional extra, and it is not installed ({missing[0]} is missing). In a clone "
            "of the course, run: python3 start.py site DIR\n"
            f'or: {quoted(sys.executable)} -m pip install ".[site]"\n'
            "In a course of your own, run: pip install -r requirements.txt"
        )
    from .jupyterlite import write_jupyterlite
    from .pages import write_pages

    try:
        before = written_before(folder)
        with TemporaryDirectory(prefix="course-site-") as scratch:
            print("Building the edition that runs. The first time, this takes a few minutes.", flush=True)
            write_jupyterlite(course, files := bundle(course), Path(scratch, "run"))
            print("Building the edition to read.", flush=True)
            write_pages(course, Path(scratch))
            write_archive(files, Path(scratch, ARCHIVE))
            Path(scratch, ".nojekyll").touch()  # Or GitHub Pages leaves out folders that begin with _.
            publish(Path(scratch), folder, before)
    except OSError as error:
        raise CourseError(f"The site could not be written: {error.filename or folder}: {error.strerror}.") from None
    serve = f"{quoted(sys.executable)} -m http.server --directory {quoted(folder)}"
    opened = course.open_lessons
    solved = [lesson for lesson in opened if course.shows_solutions(lesson)]
    return (
        f"Open on {course.day}: {len(opened)} of {len(course.lessons)} lessons, {len(solved)} with solutions.\n"
        f"The site is in {folder}. To try it, run this, and open http://localhost:8000\n    {serve}"
    )


def written_before(folder: Path) -> set[str]:
    """Raises CourseError if `folder` is in use for something else."""
    if folder.is_file():
        raise CourseError(f"{folder} is a file. Name a folder for the site.")
    if not (folder / MANIFEST).exists():
        if any(path.name not in (".git", ".DS_Store", "CNAME") for path in folder.glob("*")):
            raise CourseError(f"{folder} has files in it, and is not a site of the course's. Name a new folder.")
        return set()
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["version"] > VERSION:
            raise CourseError(f"{folder} was built by a newer version of the course. Update, or name a new folder.")
        return {name for name in manifest["files"] if (folder / name).resolve().is_relative_to(folder)}
    except (ValueError, LookupError, TypeError):
        raise CourseError(f"{folder / MANIFEST} is damaged, so nothing was changed. Name a new folder.") from None


def publish(built: Path, folder: Path, before: set[str]) -> None:
    """A file that has not changed keeps its date, so that browsers keep their copies."""
    names = {path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file()}
    if in_the_way := sorted(name for name in names - before if (folder / name).exists()):
        raise CourseError(f"{folder / in_the_way[0]} is yours, and the site needs that name. Move it, and try again.")
    _write_manifest(folder, names | before)  # First, so that an interrupted build can be run again.
    for name in names:
        if not ((folder / name).is_file() and (folder / name).read_bytes() == (built / name).read_bytes()):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(built / name, folder / name)
    for name in before - names:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            (folder / name).parent.rmdir()
    _write_manifest(folder, names)


def write_archive(files: Files, path: Path) -> None:
    """The bundle, for learners who have installed the kit. It holds no dates, so it changes only with the course."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def _write_manifest(folder: Path, names: set[str]) -> None:
    write_atomically(folder / MANIFEST, json.dumps({"version": VERSION, "files": sorted(names)}, indent=0))
