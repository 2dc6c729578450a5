"""`course export nbgrader`: each lesson as a source assignment, with its points. A challenge is worth none."""

from collections.abc import Sequence
from pathlib import Path

import nbformat

from course_lib.courses import current
from course_lib.courses.course import Course, Lesson
from course_lib.exercises.catalogue import exercises_of
from course_lib.exercises.cells import exercise_cells
from course_wire.errors import CourseError
from course_wire.files import write_atomically
from course_wire.installation import data_dir

from ..authoring.build import ensure_built
from ..authoring.lesson_notebooks import Node, as_text
from ..notebooks.questions import question_points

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


def export_nbgrader(course: Course, folder: Path, lessons: Sequence[str] = ()) -> str:
    """Write the files that `folder` lacks; one that is there may have been edited, so it stays. Says what happened."""
    folder, chosen = folder.expanduser().resolve(), course.chosen(lessons)
    ensure_built(course, chosen)
    names = [lesson.name for lesson in chosen]
    files = {f"source/{each.name}/{each.name}.ipynb": as_text(assignment(each)) for each in chosen}
    where = f"os.environ[{current.VARIABLE!r}] = {str(course.folder)!r}  # Where the checks are.\n"
    config = CONFIG if course.folder == data_dir() else CONFIG.replace("\nc = ", f"{where}\nc = ")
    lines = [f"The assignments are in {folder / 'source'}: {', '.join(names)}."]
    if any(lesson.hidden_cases.exists() for lesson in chosen):
        lines.append("Hidden cases are left out, since nbgrader's feedback would show them.")
    try:
        for name, text in (files | {"nbgrader_config.py": config}).items():
            if not (folder / name).exists():
                write_atomically(folder / name, text)
            elif (folder / name).read_bytes() != text.encode():
                lines.append(f"  {name} differs from the course's, and was left as it is. Remove it to get ours.")
    except OSError as error:
        raise CourseError(f"{folder} cannot be written to: {error.strerror}. Name another folder.") from None
    return "\n".join([*lines, f"Next, in {folder}: nbgrader generate_assignment {names[0]}"])


def assignment(lesson: Lesson) -> Node:
    """The lesson in nbgrader's form. It has one stub for all exercises, so each starter stays outside the markers."""
    notebook, solved = nbformat.read(lesson.notebook, 4), exercise_cells(lesson.solved_notebook)
    exercises, questions = exercises_of(lesson), question_points(lesson)
    for cell in notebook.cells:
        role = cell.metadata.pop("course", {})
        if name := role.get("exercise"):
            cell.source += f"\n\n\n### BEGIN SOLUTION\n{''.join(solved[name]['source'])}\n### END SOLUTION"
            cell.metadata["nbgrader"] = _role(name, solution=True)
        elif name := role.get("check"):
            cell.source = f"from course_lib import check\n\n{cell.source}"  # The student may have redefined it.
            points = 0 if exercises[name].challenge else exercises[name].points
            cell.metadata["nbgrader"] = _role(f"check_{name}", solution=False) | {"points": points}
        elif name := role.get("answer"):
            cell.metadata["nbgrader"] = _role(name, solution=True) | {"grade": True, "points": questions[name]}
    return notebook


def _role(name: str, *, solution: bool) -> dict[str, object]:
    test = not solution
    return {"schema_version": 3, "grade_id": name, "solution": solution, "grade": test, "locked": test, "task": False}
