"""The learner's own folder: copies of the lessons, and a note of which edition each is."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from course_lib import paths
from course_wire.errors import CourseError
from course_wire.files import write_atomically
from course_wire.installation import checkout, command, quoted

from ..notebooks.stamp import stamp_of

MANIFEST = ".course-lessons.json"  # Which edition of each lesson was copied, so that we can tell when it changes.
VERSION = 1


@dataclass(frozen=True)
class CopyReport:
    """File names: those just copied, those left alone, and those left alone that the course has since changed."""

    folder: Path
    new: tuple[str, ...]
    kept: tuple[str, ...]
    changed: tuple[str, ...]


def default_folder() -> Path:
    """`my-course`, or the current folder if it already is a learner's."""
    here, root = Path.cwd().resolve(), checkout()
    if (here / MANIFEST).is_file():
        return here
    return (root if root and here.is_relative_to(root) else here) / "my-course"


def copy_lessons(folder: Path) -> CopyReport:
    """Copy each lesson that the folder lacks."""
    folder = folder.expanduser().resolve()
    lessons = sorted(paths.notebooks_dir().glob("*.ipynb"))
    if not lessons:
        raise CourseError(f"There are no lessons in {paths.notebooks_dir()}. Clone or install the course again.")
    if folder in (paths.notebooks_dir(), paths.sources_dir(), paths.sources_dir().parent):
        raise CourseError(f"{folder} holds the course's originals. Name a folder of your own, such as my-course.")
    if os.path.isfile(folder):
        raise CourseError(f"{folder} is a file, so the lessons cannot go in it. Name a folder, such as my-course.")
    try:
        return _copy(lessons, folder)
    except OSError as error:
        raise CourseError(
            f"The lessons could not be copied to {folder}: {error.strerror}. Nothing of yours was changed.\n"
            "Check that the disk has room and that you may write there, or name another folder."
        ) from None


def describe(copied: CopyReport) -> str:
    """What happened, for the learner."""
    lines = [f"Your lessons are in {copied.folder} ({len(copied.new)} copied, {len(copied.kept)} left as they were)."]
    if copied.changed:
        which = copied.changed[0] if len(copied.changed) == 1 else f"{len(copied.changed)} lessons"
        again = command(f"update {quoted(copied.folder)}")
        lines.append(f"The course has a new edition of {which}. To get it, with your answers and notes, run: {again}")
    return "\n".join(lines)


def note_editions(folder: Path, lessons: Iterable[Path]) -> None:
    """Write in the manifest that the folder has today's edition of these lessons."""
    editions = _read_manifest(folder / MANIFEST) | {lesson.name: _digest(lesson) for lesson in lessons}
    write_atomically(folder / MANIFEST, json.dumps({"version": VERSION, "lessons": editions}, indent=1) + "\n")


def _copy(lessons: list[Path], folder: Path) -> CopyReport:
    editions = _read_manifest(folder / MANIFEST)
    new = [lesson for lesson in lessons if not os.path.lexists(folder / lesson.name)]
    kept = [lesson for lesson in lessons if lesson not in new]
    changed = [lesson for lesson in kept if _is_outdated(folder / lesson.name, lesson, editions.get(lesson.name))]
    for lesson in new:
        write_atomically(folder / lesson.name, lesson.read_text(encoding="utf-8"))
    note_editions(folder, [lesson for lesson in lessons if lesson not in changed])
    return CopyReport(folder, *(tuple(lesson.name for lesson in each) for each in (new, kept, changed)))


def _is_outdated(mine: Path, lesson: Path, noted: str | None) -> bool:
    """Compare stamps, since the notebook may have come from a backup. If one cannot be read, ask the manifest."""
    try:
        theirs, ours = (list(stamp_of(json.loads(path.read_bytes()), lesson.stem).items()) for path in (mine, lesson))
        return theirs != ours
    except (OSError, ValueError, AttributeError):
        return noted != _digest(lesson)


def _digest(lesson: Path) -> str:
    return hashlib.sha256(lesson.read_text(encoding="utf-8").encode()).hexdigest()


def _read_manifest(path: Path) -> dict[str, str]:
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
        if manifest["version"] > VERSION:
            raise CourseError(f"{path.parent} was made by a newer version of the course. Update the course first.")
        return dict(manifest["lessons"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        path.replace(path.with_suffix(".damaged"))
        return {}
