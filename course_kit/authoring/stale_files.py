"""Generated files that no longer match their sources, or that have none."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import nbformat

from course_lib.courses.course import FILE, Course

from .execution import build_command
from .lesson_notebooks import editions, without_outputs
from .sources import LessonSource, shown


def notebooks(source: LessonSource, course: Course) -> list[str]:
    """Problems with a lesson's two editions. The solved one's outputs are not compared: that is nbval's job."""
    lesson, problems = source.lesson, []
    for path, data in editions(source, course).items():
        is_executed = path == lesson.solved_notebook and not lesson.is_borrowed
        try:
            found, due = (nbformat.reads(each.decode(), as_version=4) for each in (path.read_bytes(), data))
            ran = all(cell.execution_count for cell in found.cells if cell.cell_type == "code" and cell.source.strip())
            same = (without_outputs(found) if is_executed else found) == due
            state = "differs from its source" if not same else "has not been run" if is_executed and not ran else ""
        except FileNotFoundError:
            state = "is missing"
        except (ValueError, AttributeError, TypeError, nbformat.ValidationError):
            state = "is not a readable notebook"
        if state:
            problems.append(f"{shown(path, lesson)} {state}. Run: {build_command(course.folder, lesson.name)}")
    return problems


def pages(texts: dict[Path, str], course: Course) -> list[str]:
    return [
        f"docs/{path.name} does not match what it is made from. Run: {build_command(course.folder)}"
        for path, text in texts.items()
        if not path.is_file() or path.read_text(encoding="utf-8", errors="replace") != text
    ]


def orphans(course: Course) -> list[str]:
    return [f"{path.parent.name}/{path.name} belongs to no lesson in {FILE}. Remove it." for path in _orphans(course)]


def remove_orphans(course: Course) -> None:
    """Remove the notebooks that a build made for lessons which have left the course. Any other file stays."""
    for path in _orphans(course):
        with suppress(ValueError, LookupError, TypeError):
            if json.loads(path.read_bytes())["metadata"]["course"]["lesson"] == path.stem:
                path.unlink()


def _orphans(course: Course) -> Iterator[Path]:
    for folder in ("notebooks", "solutions"):
        yield from (path for path in sorted(course.folder.glob(f"{folder}/*.ipynb")) if not course.find(path.stem))
