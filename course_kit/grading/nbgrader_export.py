"""`course export nbgrader`: each lesson as a source assignment. An exercise is worth a point, and a challenge none."""

from collections.abc import Sequence
from pathlib import Path

from course_lib.exercises.lessons import lesson_paths
from course_wire.errors import CourseError
from course_wire.files import write_atomically

from ..authoring.lesson_notebooks import Node, as_text, edition
from ..authoring.sources import Lesson, read_lesson
from ..handins.assignments import lesson_named

CONFIG = '''\
"""Settings for nbgrader, written by `course export nbgrader`."""

import os

# Notebooks that nbgrader runs use the recordings: they ask no model, and spend nothing.
os.environ["COURSE_MODE"] = "replay"
os.environ["COURSE_PROGRESS"] = "off"

c = get_config()
c.CourseDirectory.course_id = "agents"
c.ClearSolutions.code_stub = {"python": "# Write your answer in the code above."}
c.Execute.timeout = 120
'''


def export_nbgrader(folder: Path, lessons: Sequence[str] = ()) -> str:
    """Write the files that `folder` lacks; one that is there may have been edited, so it stays. Says what happened."""
    folder = folder.expanduser().resolve()
    sources = {path.stem: path for path in lesson_paths()}
    names = sorted({lesson_named(each, list(sources)) for each in lessons} or sources)
    files = {f"source/{name}/{name}.ipynb": as_text(assignment(read_lesson(sources[name]))) for name in names}
    lines = [f"The assignments are in {folder / 'source'}: {', '.join(names)}."]
    try:
        for name, text in (files | {"nbgrader_config.py": CONFIG}).items():
            if not (folder / name).exists():
                write_atomically(folder / name, text)
            elif (folder / name).read_bytes() != text.encode():
                lines.append(f"  {name} differs from the course's, and was left as it is. Remove it to get ours.")
    except OSError as error:
        raise CourseError(f"{folder} cannot be written to: {error.strerror}. Name another folder.") from None
    return "\n".join([*lines, f"Next, in {folder}: nbgrader generate_assignment {names[0]}"])


def assignment(lesson: Lesson) -> Node:
    """The lesson in nbgrader's form. It has one stub for all exercises, so each starter stays outside the markers."""
    notebook = edition(lesson, solved=False)
    for cell in notebook.cells:
        role = cell.metadata.pop("course", {})
        if name := role.get("exercise"):
            cell.source += f"\n\n\n### BEGIN SOLUTION\n{lesson.exercises[name].solved}\n### END SOLUTION"
            cell.metadata["nbgrader"] = _role(name, solution=True)
        elif name := role.get("check"):
            cell.source = f"from course_lib import check\n\n{cell.source}"  # The student may have redefined it.
            points = 0 if name in lesson.challenges else 1
            cell.metadata["nbgrader"] = _role(f"check_{name}", solution=False) | {"points": points}
    return notebook


def _role(name: str, *, solution: bool) -> dict[str, object]:
    test = not solution
    return {"schema_version": 3, "grade_id": name, "solution": solution, "grade": test, "locked": test, "task": False}
