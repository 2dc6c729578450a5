"""`course update` on a folder that the first release made, and that a learner has worked in."""

import ast
import json
import shutil
import zipfile
from pathlib import Path

import nbformat
import pytest
from agents import Agent, Runner
from typer.testing import CliRunner

from course_kit.authoring.kernel import kernel, outcome_of, output_text
from course_kit.cli import app
from course_kit.handins.entries import PROGRESS
from course_kit.learning import workspace
from course_kit.learning.submit import submit
from course_kit.learning.updating.merge import KEPT_LABEL, STILL_NEEDED
from course_kit.learning.updating.update import update
from course_lib import connect
from course_lib.courses.current import standard_course
from course_wire.files import write_atomically
from course_wire.installation import command
from course_wire.recordings.misses import NotRecorded

COURSE = standard_course()
WORKED_IN = {"00_start_here.ipynb", "02_history.ipynb", "08_callbacks.ipynb"}


@pytest.fixture
def folder(first_release):
    return first_release / "my-course"


@pytest.fixture(scope="module")
def updated(tmp_path_factory):
    """The folder after one update. Tests share it, and change nothing in it."""
    folder = shutil.copytree(Path(__file__).with_name("0.1.0") / "my-course", tmp_path_factory.mktemp("updated") / "a")
    update(COURSE, folder)
    return folder


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def cells(path):
    return nbformat.read(path, as_version=4).cells


def course(*arguments):
    done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_the_command_is_offered_then_does_its_work_once(folder):
    before = contents(folder)
    assert " update " in course("init", folder)
    said = course("update", folder)
    assert "02_history.ipynb: carried over 1 answer, 2 added cells; kept and marked 1 changed cell" in said
    assert "kept and marked 1 old cell that your code still needs" in said and "13 lessons held no work" in said
    (backup,) = (folder / "course-backup").iterdir()
    assert str(backup) in said
    assert contents(backup) == {name: data for name, data in before.items() if name.endswith(".ipynb")}
    after = contents(folder)
    assert after[".course-progress.json"] == before[".course-progress.json"]
    for lesson in (each.notebook for each in COURSE.lessons):
        nbformat.validate(json.loads(after[lesson.name]))
        assert (after[lesson.name] == lesson.read_bytes()) == (lesson.name not in WORKED_IN), lesson.name

    assert "up to date" in course("update", folder) and " update " not in course("init", folder)
    assert contents(folder) == after


@pytest.mark.anyio
@pytest.mark.misses
async def test_a_cell_whose_recording_has_gone_says_to_update_which_brings_todays_cells(folder, only_recordings):
    def code(path):
        return [cell.source for cell in cells(path) if cell.cell_type == "code"]

    old, todays = folder / "01_no_memory.ipynb", COURSE.lesson("01").notebook
    only_recordings(COURSE.lesson("00").recordings)  # Lesson 01's have gone.
    asking = next(source for source in code(old) if "Runner.run" in source)
    connect()
    with pytest.raises(NotRecorded, match="older edition") as miss:
        await eval(
            compile(asking, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {"Agent": Agent, "Runner": Runner}
        )
    assert f"run: {command('update')}" in str(miss.value)
    assert code(old) != code(todays)
    course("update", folder)
    assert code(old) == code(todays)


def test_a_note_still_follows_the_cell_that_it_was_about(updated):
    sources = [cell.source for cell in cells(updated / "02_history.ipynb")]
    (note,) = [place for place, source in enumerate(sources) if source.startswith("My note")]
    assert "from course_lib.patterns import text_of" in sources[note - 1] and "Zoë" in sources[note + 1]
    (mine,) = [place for place, source in enumerate(sources) if source.endswith('me = "Zoë"')]
    assert KEPT_LABEL in sources[mine - 1] and "progress" in sources[mine - 2]


def test_the_answers_still_pass_once_the_learner_corrects_an_import_that_has_gone(updated):
    """Lesson 08's answer uses `text_of`. The update keeps the old line that imported it, whose error names it."""
    gone, today = "from course_lib.patterns.callbacks import text_of", "from course_lib.patterns import response_text"
    assert STILL_NEEDED + gone in [cell.source for cell in cells(updated / "08_callbacks.ipynb")]
    with kernel({"COURSE_MODE": "replay"}) as run:
        assert "cannot import name 'text_of'" in output_text(run(gone))
        for name, passed in {"02_history": 1, "08_callbacks": 3}.items():
            run("%reset -f")
            outcomes = []
            for cell in cells(updated / f"{name}.ipynb"):
                outputs = run(cell.source.replace(gone, f"{today} as text_of")) if cell.cell_type == "code" else []
                raised = any(each.output_type == "error" for each in outputs)
                assert raised == ("raises-exception" in cell.metadata.get("tags", [])), output_text(outputs)
                outcomes.append(outcome_of(outputs))
            assert outcomes.count("passed") == passed, name


@pytest.mark.parametrize("writes", [0, 1, 9, 17, 18, 25, 33])
def test_an_interrupted_update_is_finished_by_the_next(folder, updated, monkeypatch, writes):
    allowed, write = iter(range(writes)), write_atomically

    def interrupted(path, content, like=None):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        for module in ("workspace", "updating.backups", "updating.update"):
            patch.setattr(f"course_kit.learning.{module}.write_atomically", interrupted)
        update(COURSE, folder)
    update(COURSE, folder)
    assert contents(folder) == contents(updated)


def test_it_needs_no_manifest_and_a_backup_that_is_put_back_is_offered_again(folder):
    (folder / workspace.MANIFEST).unlink()
    backup = update(COURSE, folder).backup
    (folder / "02_history.ipynb").write_bytes((backup / "02_history.ipynb").read_bytes())
    assert workspace.copy_lessons(COURSE, folder).changed == ("02_history.ipynb",)


def test_backups_are_not_handed_in(folder, monkeypatch):
    monkeypatch.delenv("COURSE_PROGRESS")
    update(COURSE, folder)
    submit(COURSE, folder, "Zoë")
    with zipfile.ZipFile(folder / "Zoë.zip") as archive:
        assert archive.namelist() == [*sorted(path.name for path in folder.glob("*.ipynb")), PROGRESS]
