"""`course build --check`: generated files that no longer match their sources, or that have none."""

from pathlib import Path

import nbformat

from course_lib.exercises.catalogue import catalogue
from course_wire.installation import command
from course_wire.recordings import lesson_recordings

from .lesson_notebooks import edition, without_outputs
from .sources import Lesson

EDITIONS = {"notebooks": False, "solutions": True}  # Each folder, and whether its exercises are solved.


def notebooks(lesson: Lesson, root: Path) -> list[str]:
    """Problems with a lesson's two editions. The solved one's outputs are not compared: that is nbval's job."""
    problems = []
    for folder, solved in EDITIONS.items():
        name = f"{folder}/{lesson.name}.ipynb"
        try:
            found = nbformat.reads((root / name).read_text(encoding="utf-8"), as_version=4)
            ran = all(cell.execution_count for cell in found.cells if cell.cell_type == "code" and cell.source.strip())
            same = (without_outputs(found) if solved else found) == edition(lesson, solved=solved)
            state = "differs from its source" if not same else "has not been run" if solved and not ran else ""
        except FileNotFoundError:
            state = "is missing"
        except (ValueError, AttributeError, TypeError, nbformat.ValidationError):
            state = "is not a readable notebook"
        if state:
            problems.append(f"{name} {state}. Run: {command(f'build {lesson.number}')}")
    return problems


def pages(texts: dict[str, str], root: Path) -> list[str]:
    return [
        f"{name} does not match what it is made from. Run: {command('build')}"
        for name, text in texts.items()
        if not (root / name).is_file() or (root / name).read_text(encoding="utf-8", errors="replace") != text
    ]


def orphans(lessons: list[Lesson], root: Path) -> list[str]:
    names, numbers = {lesson.name for lesson in lessons}, {lesson.number for lesson in lessons}
    made = [path for folder in EDITIONS for path in (root / folder).glob("*.ipynb")]
    made += lesson_recordings.FOLDER.glob("*.jsonl")
    left = [f"{path.parent.name}/{path.name}" for path in sorted(made) if path.stem not in names]
    left += [f"checks/lesson_{number}.py" for number in catalogue() if number not in numbers]
    return [f"{name} belongs to no lesson in solutions/source/. Rename or remove it." for name in left]
