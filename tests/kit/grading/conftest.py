from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from course_kit.grading.commands import app
from course_kit.grading.marker import runs
from course_kit.grading.marker.marks import ExerciseResult, NotebookResult
from course_kit.grading.marker.sandbox import Sandbox, find_sandbox
from course_kit.handins.assignments import assignments
from course_wire.errors import CourseError
from tests.kit.grading.samples import COURSE, table, write

LESSONS = assignments(COURSE)


@pytest.fixture(scope="session")
def sandbox():
    """The one that the command would choose, or none where it would refuse."""
    try:
        return find_sandbox()
    except CourseError:
        return Sandbox.none


@pytest.fixture
def graded(tmp_path, monkeypatch):
    """Runs the command on these files, with no kernel.

    A challenge passes if its cell is there and is no stub. Any other stub fails all of the other exercises.
    """

    def mark(cells, assignment, limits):
        stubs = {cell.exercise for cell in cells if "your code here" in cell.source}
        answered = {cell.exercise for cell in cells} - stubs
        optional = LESSONS[assignment.name].challenges
        passed = (optional & answered) | (set() if stubs - optional else assignment.exercises.keys() - optional)
        marks = {
            name: ExerciseResult("passed" if name in passed else "not_attempted", "") for name in assignment.exercises
        }
        return NotebookResult(
            {name: marks[name] for name in assignment.counted},
            challenges={name: marks[name] for name in assignment.challenges},
        )

    def run(files, *options, path="", roster=None):
        folder, out = write(tmp_path / "in", files), tmp_path / "out"
        if roster is not None:
            write(tmp_path, {"roster.csv": roster if isinstance(roster, bytes) else roster.encode()})
            options += ("--roster", str(tmp_path / "roster.csv"))
        command = ["grade", str(folder / path), "--out", str(out), "--no-sandbox", *options]
        said = CliRunner().invoke(app, command, catch_exceptions=False).stdout
        if not out.exists():
            return SimpleNamespace(said=said, out=out)
        book = {row["student"]: row for row in table(out / "gradebook.csv")}
        totals = {name: int(row["total"]) for name, row in book.items()}
        return SimpleNamespace(said=said, out=out, rows=table(out / "grades.csv"), book=book, totals=totals)

    monkeypatch.setattr(runs, "mark", mark)
    return run
