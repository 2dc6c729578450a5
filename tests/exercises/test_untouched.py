"""What the learner's edition of each lesson gives before anything in it is changed."""

import ast

import nbformat
import pytest

from course_kit.authoring.kernel import kernel, outcome_of, output_text
from course_lib.courses.current import standard_course
from course_lib.exercises.cells import answer_cell, is_unedited
from course_lib.exercises.core import find_exercise

each_lesson = pytest.mark.parametrize("lesson", standard_course().lessons, ids=lambda lesson: lesson.name)


def code_cells(lesson):
    return [cell for cell in nbformat.read(lesson.notebook, as_version=4).cells if cell.cell_type == "code"]


def exercises_in(cells):
    return {name: cell.source for cell in cells if (name := cell.metadata.get("course", {}).get("exercise"))}


@each_lesson
def test_its_first_cell_imports_progress(lesson, capsys):
    imports = [node for node in ast.parse(code_cells(lesson)[0].source).body if isinstance(node, ast.ImportFrom)]
    exec("\n".join([*map(ast.unparse, imports), "progress()"]), {})
    assert "Still to do" in capsys.readouterr().out


@each_lesson
def test_after_run_all_each_starter_is_known_and_an_edit_is_not(lesson):
    cells = code_cells(lesson)
    history = [cell.source for cell in cells]
    for name, starter in exercises_in(cells).items():
        assert is_unedited(answer_cell(find_exercise(name).defines, history), lesson), name
        edited = [f"{source}\npass" if source == starter else source for source in history]
        assert not is_unedited(answer_cell(find_exercise(name).defines, edited), lesson), name


def test_a_bug_to_fix_is_tried_only_once_its_code_is_changed():
    cells = code_cells(standard_course().lesson("01"))
    starter, check = exercises_in(cells)["tokens_left"], 'check("tokens_left")'
    with kernel({"COURSE_MODE": "replay"}) as run:
        for source in (cells[0].source, starter, check, 'hint("tokens_left")'):
            run(source)
        untouched = run(check)
        assert outcome_of(untouched) == "not_attempted"
        assert "(tried)" not in output_text(run("progress()"))

        run(starter.replace("window - ", "0 + window - "))
        changed = run(check)
        assert outcome_of(changed) == "wrong"
        assert output_text(changed).splitlines()[1] in output_text(untouched)  # Both say what is wrong.
        assert "tokens_left (tried)" in output_text(run("progress()"))
