import csv
import json
import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from typer.testing import CliRunner

from course_kit.authoring.sources import read_lesson
from course_kit.cli import app
from course_kit.grading.nbgrader_export import export_nbgrader
from tests.kit.grading.samples import COURSE

NAME = "02_history"
NOTEBOOK = f"{NAME}/{NAME}.ipynb"


def test_each_exercise_is_an_answer_and_a_locked_test(tmp_path):
    CliRunner().invoke(app, ["export", "nbgrader", str(tmp_path), "--lesson", "2"], catch_exceptions=False)
    notebook = nbformat.read(tmp_path / "source" / NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    roles = [cell.metadata.nbgrader for cell in notebook.cells if "nbgrader" in cell.metadata]
    answer = (True, False, None)
    exercise, challenge = [answer, (False, True, 1)], [answer, (False, True, 0)]
    assert [(role.solution, role.locked, role.get("points")) for role in roles] == exercise * 3 + challenge
    assert os.listdir(tmp_path / "source") == [NAME]


def test_an_instructors_own_files_are_left_alone(tmp_path):
    (tmp_path / "nbgrader_config.py").write_text("# mine", encoding="utf-8")
    assert "nbgrader_config.py differs" in export_nbgrader(COURSE, tmp_path, ["00"])
    assert (tmp_path / "nbgrader_config.py").read_text(encoding="utf-8") == "# mine"


@pytest.mark.server
def test_real_nbgrader_gives_a_solved_notebook_full_marks_and_an_untouched_one_none(tmp_path, require):
    program = shutil.which(os.environ.get("COURSE_TEST_NBGRADER", "nbgrader"))
    require(program, "nbgrader is missing: see docs/grading.md, and name its program in COURSE_TEST_NBGRADER")
    kernel = tmp_path / "jupyter" / "kernels" / "python3"
    kernel.mkdir(parents=True)
    spec = {"argv": [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"], "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec | {"display_name": "Course"}), encoding="utf-8")
    env = {name: value for name, value in os.environ.items() if not name.startswith("COURSE_")}
    env |= {"JUPYTER_PATH": str(tmp_path / "jupyter"), "IPYTHONDIR": str(tmp_path / "ipython")}
    env["PATH"] = os.pathsep.join([os.path.dirname(program), env["PATH"]])  # It runs alembic by name.

    def nbgrader(*arguments):
        done = subprocess.run([program, *arguments], cwd=tmp_path, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr

    export_nbgrader(COURSE, tmp_path, [NAME])
    nbgrader("generate_assignment", NAME)
    exercises = read_lesson(COURSE.lesson(NAME)).exercises
    for student in ("solved", "untouched"):
        notebook = nbformat.read(tmp_path / "release" / NOTEBOOK, as_version=4)
        for cell in notebook.cells:
            if exercise := exercises.get(cell.metadata.get("nbgrader", {}).get("grade_id")):
                assert cell.source == f"{exercise.starter}\n\n\n# Write your answer in the code above."
                cell.source = exercise.solved if student == "solved" else cell.source
        path = tmp_path / "submitted" / student / NOTEBOOK
        path.parent.mkdir(parents=True)
        nbformat.write(notebook, path)
    nbgrader("autograde", NAME)
    nbgrader("export")
    with (tmp_path / "grades.csv").open(encoding="utf-8") as file:
        scores = {row["student_id"]: (float(row["score"]), float(row["max_score"])) for row in csv.DictReader(file)}
    assert scores == {"solved": (3, 3), "untouched": (0, 3)}
