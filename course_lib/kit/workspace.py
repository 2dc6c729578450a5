"""The learner's own folder: copies of the lessons, which are never overwritten."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from .. import paths
from ..errors import CourseError

MANIFEST = ".course-lessons.json"  # Which edition of each lesson was copied, so that we can tell when it changes.
VERSION = 1


@dataclass(frozen=True)
class Copied:
    """File names: those just copied, those left alone, and those left alone that the course has since changed."""

    folder: Path
    new: tuple[str, ...]
    kept: tuple[str, ...]
    changed: tuple[str, ...]


def default_folder() -> Path:
    """`my-course`, or the current folder if it already is a learner's."""
    here, root = Path.cwd().resolve(), paths.checkout()
    if (here / MANIFEST).is_file():
        return here
    return (root if root and here.is_relative_to(root) else here) / "my-course"


def copy_lessons(folder: Path) -> Copied:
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


def describe(copied: Copied) -> str:
    """What happened, for the learner."""
    lines = [f"Your lessons are in {copied.folder} ({len(copied.new)} copied, {len(copied.kept)} left as they were)."]
    if copied.changed:
        lines += [f"  {name} has changed in the course since your copy was made." for name in copied.changed]
        again = paths.command(f"init {paths.quoted(copied.folder)}")
        lines.append(f"To get the new edition of a lesson, rename your copy, then run: {again}")
    return "\n".join(lines)


def _copy(lessons: list[Path], folder: Path) -> Copied:
    editions = _read_manifest(folder / MANIFEST)
    new, kept, changed = [], [], []
    for lesson in lessons:
        text = lesson.read_text(encoding="utf-8")
        edition = hashlib.sha256(text.encode()).hexdigest()
        if os.path.lexists(folder / lesson.name):
            kept.append(lesson.name)
            if editions.setdefault(lesson.name, edition) != edition:
                changed.append(lesson.name)
        else:
            paths.write_atomically(folder / lesson.name, text)
            editions[lesson.name] = edition
            new.append(lesson.name)
    paths.write_atomically(folder / MANIFEST, json.dumps({"version": VERSION, "lessons": editions}, indent=1) + "\n")
    return Copied(folder, tuple(new), tuple(kept), tuple(changed))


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
