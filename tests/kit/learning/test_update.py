"""`course update`, from one small edition of lesson 00 to another."""

import errno
import json
import os
from dataclasses import replace

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from typer.testing import CliRunner

from course_kit.authoring.lesson_notebooks import as_text, edition
from course_kit.authoring.sources import Cell, Excerpt, LessonSource
from course_kit.cli import app
from course_kit.handins.entries import BACKUPS
from course_kit.learning import workspace
from course_kit.learning.updating.merge import NOT_PLACED, STILL_NEEDED, merge
from course_kit.learning.updating.update import describe, update
from course_lib.courses.course import Course
from course_lib.courses.current import standard_course
from course_wire.errors import CourseError
from course_wire.files import write_atomically

LESSON, FILE = standard_course().lesson("00"), "00_start_here.ipynb"
NOWHERE = Excerpt("lesson.py", 1, ())
STARTER, ANSWER = "async def ask(agent, question):\n    ...", "async def ask(agent, question):\n    return 42"
CHECK = 'check("first_question")'
OLD = ["# Title", "import os, sys", "a = 1 + 2 + 3 + 4", "xray()", STARTER, "b = os.sep", "xray()", "# The end"]
NEW = ["# Title", "import os", "# More", "a = 1 + 2 + 3 + 5", "c = 0", "xray()", STARTER, "xray()", "# The end"]


def lesson(sources):
    def cell(source):
        name = "first_question" if source.startswith("async def ask") else None
        kind = "exercise" if name else "markdown" if source.startswith("# ") else "code"
        return Cell(kind, source, source, NOWHERE, exercise=name)

    return edition(LessonSource(LESSON, {}, tuple(map(cell, sources)), NOWHERE), solved=False)


def sources(notebook):
    return [cell.source for cell in notebook.cells]


def place_of(notebook, source):
    return sources(notebook).index(source)


def merged(mine, new=NEW):
    notebook, carried = merge(mine, lesson(new), LESSON)
    nbformat.validate(json.loads(as_text(notebook)))
    return notebook, carried


@pytest.fixture
def mine():
    return lesson(OLD)


def test_an_untouched_lesson_becomes_the_new_one_with_its_new_starter(mine):
    new = [source.replace("...", "pass") for source in NEW]
    assert merged(mine, new)[0] == lesson(new)


def test_an_answer_keeps_its_outputs_and_a_changed_starter_is_reported(mine):
    cell = mine.cells[place_of(mine, STARTER)]
    cell.source, cell.outputs = ANSWER, [new_output("stream", text="mine")]
    mine.metadata.kernelspec.name = "agents-course"
    notebook, carried = merged(mine, [source.replace("...", "pass") for source in NEW])
    assert notebook.cells[place_of(notebook, CHECK) - 1] == cell and carried.reworded == ["first_question"]
    assert notebook.metadata.kernelspec.name == "agents-course" and merged(mine)[1].reworded == []


@pytest.mark.parametrize(
    ("after", "follows"),
    [("# Title", "# Title"), ("a = 1 + 2 + 3 + 4", "a = 1 + 2 + 3 + 5"), ("b = os.sep", CHECK), (STARTER, STARTER)],
)
def test_an_added_cell_follows_the_same_cell_or_what_replaced_it(mine, after, follows):
    mine.cells.insert(place_of(mine, after) + 1, new_code_cell("print(1)"))
    notebook, carried = merged(mine)
    assert place_of(notebook, "print(1)") == place_of(notebook, follows) + 1 and carried.added == 1


def test_an_added_cell_that_reads_like_one_of_ours_is_still_theirs(mine):
    mine.cells.insert(0, new_code_cell("xray()"))
    assert sources(merged(mine)[0]) == ["xray()", *sources(lesson(NEW))]


def test_a_changed_cell_takes_its_place_or_is_kept_and_marked(mine):
    mine.cells[0].source, mine.cells[2].source = "# My title", "a = 1 + 2 + 3 + 9"
    notebook, carried = merged(mine)
    assert sources(notebook)[:6] == ["# My title", *NEW[1:4], NOT_PLACED, "a = 1 + 2 + 3 + 9"]
    assert (carried.changed, carried.marked) == (1, 1)
    assert sources(merged(notebook, OLD)[0]).count("a = 1 + 2 + 3 + 9") == 1  # It is theirs from now on.


def test_an_answer_to_an_exercise_that_has_gone_is_kept_and_marked(mine):
    mine.cells[place_of(mine, STARTER)].source = ANSWER
    notebook, _ = merged(mine, [source for source in NEW if source != STARTER])
    assert place_of(notebook, ANSWER) == place_of(notebook, NOT_PLACED) + 1
    assert "course" not in notebook.cells[place_of(notebook, ANSWER)].metadata


def test_only_the_old_lines_that_their_code_needs_are_kept(mine):
    mine.cells.append(new_code_cell("print(a, b, sys.argv)"))
    kept = [source for source in sources(merged(mine)[0]) if source.startswith(STILL_NEEDED)]
    assert kept == [STILL_NEEDED + "import sys", STILL_NEEDED + "b = os.sep"]


@pytest.mark.parametrize("answer", [ANSWER, "async def ask(agent, question):\n    return (half"])
@pytest.mark.parametrize("editor", ["drops ids and metadata", "pastes with a new id", "rewrites line ends"])
def test_an_answer_is_found_whatever_an_editor_did(mine, editor, answer):
    place = place_of(mine, STARTER)
    mine.cells[place].source = answer
    if editor == "pastes with a new id":
        mine.cells[place].id = "pasted"
    for cell in mine.cells:
        if editor == "drops ids and metadata":
            del cell["id"]
            cell.metadata = {}
        elif editor == "rewrites line ends" and cell.source != answer:
            cell.source += " \r\n"
    notebook, carried = merged(mine)
    assert [text.strip() for text in sources(notebook)] == [
        each.replace(STARTER, answer) for each in sources(lesson(NEW))
    ]
    assert (carried.answers, carried.added, carried.changed, carried.marked) == (1, 0, 0, 0)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(["add", "edit", "copy", "move", "delete", "forget"]), st.integers(0, 99))))
def test_whatever_they_did_nothing_that_they_wrote_is_lost(steps):
    mine = lesson(OLD)
    for number, (step, at) in enumerate(steps):
        cell = mine.cells[place := 1 + at % (len(mine.cells) - 1)]
        if step == "add":
            mine.cells.insert(place, new_markdown_cell(f"mine {number}"))
        elif step == "edit":
            cell.source += f"\n# mine {number}"
        elif step == "copy":
            mine.cells.insert(place, nbformat.from_dict(dict(cell)))
        elif step == "move":
            mine.cells.append(mine.cells.pop(place))
        elif step == "forget":
            cell.pop("id", None)
        elif len(mine.cells) > 2:
            del mine.cells[place]
    written = sorted(source for source in sources(mine) if "mine" in source)
    notebook, _ = merged(mine)
    assert sorted(source for source in sources(notebook) if "mine" in source) == written
    ours = [cell.id for cell in lesson(NEW).cells]
    assert [cell.id for cell in notebook.cells if cell.id in ours] == ours
    assert len({cell.id for cell in notebook.cells}) == len(notebook.cells)


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path / "course", "One lesson", (replace(LESSON, course_folder=tmp_path / "course"),))


@pytest.fixture
def folder(course, tmp_path):
    """A learner's folder of the old edition, once the course has moved to the new."""
    write_atomically(course.lessons[0].notebook, as_text(lesson(OLD)))
    folder = workspace.copy_lessons(course, tmp_path / "mon cours é").folder
    write_atomically(course.lessons[0].notebook, as_text(lesson(NEW)))
    return folder


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_notebook_as_windows_saves_it(course, folder, mine, encoding):
    mine.cells.append(new_markdown_cell("Zoë's note"))
    saved = as_text(mine).replace("\n", "\r\n").encode(encoding)
    (folder / FILE).write_bytes(saved)
    assert (update(course, folder).backup / FILE).read_bytes() == saved
    assert sources(nbformat.read(folder / FILE, 4)) == [*sources(lesson(NEW)), "Zoë's note"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"<<<<<<< HEAD", "JSON breaks at line 1"),
        (b"[]", "no proper list of cells"),
        (b'{"cells": [{}], "metadata": {}}', "no proper list of cells"),
        (b'{"cells": "\xe9"}', "not UTF-8"),
        (
            as_text(nbformat.v4.new_notebook(cells=[new_code_cell("1", id="one")])).encode(),
            "none of this lesson's cells",
        ),
        (b'{"cells": [], "metadata": {"course": {"version": 2}}}', "newer version"),
    ],
)
def test_a_notebook_that_cannot_be_updated_is_left_alone_and_named(course, folder, content, reason):
    (folder / FILE).write_bytes(content)
    for _ in range(2):
        said = describe(update(course, folder))
        assert f"NOT UPDATED: {FILE}" in said and reason in said and "up to date" not in said
    assert (folder / FILE).read_bytes() == content


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_notebook_and_its_backup_keep_its_permissions(course, folder, mode):
    (folder / FILE).chmod(mode)
    backup = update(course, folder).backup
    assert [(each / FILE).stat().st_mode & 0o777 for each in (folder, backup)] == [mode, mode]


@pytest.mark.parametrize("trusted", [True, False])
def test_a_notebook_is_trusted_afterwards_only_if_it_was(course, folder, mine, trusted, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    mine.cells[3].outputs = [new_output("display_data", {"text/html": "<style></style>\n<b>X-ray</b>"})]
    nbformat.write(mine, folder / FILE)
    with NotebookNotary(data_dir=str(tmp_path)) as notary:
        notary.sign(nbformat.read(folder / FILE, 4) if trusted else lesson(OLD))
        backup = update(course, folder).backup
        assert [notary.check_signature(nbformat.read(each / FILE, 4)) for each in (folder, backup)] == [trusted] * 2


@pytest.mark.parametrize(
    ("options", "typed", "is_updated"),
    [([], "\n", True), ([], "n\n", False), ([], None, False), (["--update"], None, True), (["--no-update"], "", False)],
)
def test_lab_offers_the_update_to_a_person_at_a_terminal(course, folder, monkeypatch, options, typed, is_updated):
    monkeypatch.setattr(workspace, "standard_course", lambda: course)
    monkeypatch.setattr("course_kit.learning.jupyter.launch", lambda *_, **__: 0)
    monkeypatch.setattr("course_kit.learning.commands._at_terminal", lambda: typed is not None)
    result = CliRunner().invoke(app, ["lab", str(folder), *options], input=typed, catch_exceptions=False)
    assert result.exit_code == 0 and "new edition" in result.output
    assert ("Update now?" in result.output) == bool(typed)
    assert nbformat.read(folder / FILE, 4) == lesson(NEW if is_updated else OLD)


def test_new_lessons_are_added_and_other_notebooks_are_named(course, folder):
    more = replace(course.lessons[0], name="16_more")
    write_atomically(more.notebook, as_text(lesson(NEW)))
    (folder / "my copy.ipynb").write_bytes(b"mine")
    said = describe(update(replace(course, lessons=(*course.lessons, more)), folder))
    assert "Added: 16_more.ipynb" in said and "names: my copy.ipynb" in said
    assert (folder / "my copy.ipynb").read_bytes() == b"mine"


def test_a_second_update_in_a_day_keeps_the_first_backup(course, folder):
    first = update(course, folder).backup
    write_atomically(course.lessons[0].notebook, as_text(lesson([*NEW, "# Yet more"])))
    second = update(course, folder).backup
    assert [nbformat.read(each / FILE, 4) for each in (first, second)] == [lesson(OLD), lesson(NEW)]


def test_without_room_for_a_backup_no_notebook_is_replaced(course, folder, monkeypatch):
    def full(path, content, like=None, write=write_atomically):
        if BACKUPS in path.parts:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    monkeypatch.setattr("course_kit.learning.updating.backups.write_atomically", full)
    with pytest.raises(CourseError, match="No space left"):
        update(course, folder)
    assert nbformat.read(folder / FILE, 4) == lesson(OLD)


def test_a_folder_with_no_lessons_is_not_filled(course, tmp_path):
    with pytest.raises(CourseError, match="no lessons in"):
        update(course, tmp_path / "mistyped")
    assert list(tmp_path.iterdir()) == []
