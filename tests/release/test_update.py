"""`course update` on a folder that the first release made, and that a learner has worked in."""

import json
import subprocess
import sys
import zipfile

import nbformat
import pytest

from course_kit.authoring.kernel import kernel, outcome_of, output_text
from course_kit.handins.entries import PROGRESS
from course_kit.learning import workspace
from course_kit.learning.submit import submit
from course_kit.learning.updating.merge import MARK
from course_kit.learning.updating.update import update
from course_lib import paths
from course_wire.files import write_atomically

WORKED_IN = {"00_start_here.ipynb", "02_history.ipynb", "08_callbacks.ipynb"}


@pytest.fixture
def folder(first_release):
    return first_release / "my-course"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def cells(path):
    return nbformat.read(path, as_version=4).cells


def course(*arguments):
    done = subprocess.run([sys.executable, "-m", "course_kit", *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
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
    for lesson in paths.notebooks_dir().glob("*.ipynb"):
        nbformat.validate(json.loads(after[lesson.name]))
        assert (after[lesson.name] == lesson.read_bytes()) == (lesson.name not in WORKED_IN), lesson.name

    assert "up to date" in course("update", folder) and " update " not in course("init", folder)
    assert contents(folder) == after


def test_a_note_still_follows_the_cell_that_it_was_about(folder):
    update(folder)
    sources = [cell.source for cell in cells(folder / "02_history.ipynb")]
    (note,) = [place for place, source in enumerate(sources) if source.startswith("My note")]
    assert "from course_lib.patterns import text_of" in sources[note - 1] and "Zoë" in sources[note + 1]
    (mine,) = [place for place, source in enumerate(sources) if source.endswith('me = "Zoë"')]
    assert MARK in sources[mine - 1] and "progress" in sources[mine - 2]


@pytest.mark.parametrize(("name", "passed"), [("02_history", 1), ("08_callbacks", 3)])
def test_the_answers_still_pass_even_one_that_uses_a_name_that_has_gone(folder, name, passed):
    update(folder)
    outcomes = []
    with kernel({"COURSE_MODE": "replay"}) as run:
        for cell in cells(folder / f"{name}.ipynb"):
            outputs = run(cell.source) if cell.cell_type == "code" else []
            raised = any(each.output_type == "error" for each in outputs)
            assert raised == ("raises-exception" in cell.metadata.get("tags", [])), output_text(outputs)
            outcomes.append(outcome_of(outputs))
    assert outcomes.count("passed") == passed


@pytest.mark.parametrize("writes", [0, 1, 9, 17, 18, 25, 33])
def test_an_interrupted_update_is_finished_by_the_next(folder, first_release, monkeypatch, writes):
    whole = first_release / "uninterrupted"
    for name, data in contents(folder).items():
        write_atomically(whole / name, data)
    update(whole)
    allowed, write = iter(range(writes)), write_atomically

    def interrupted(path, content, like=None):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(paths, "write_atomically", interrupted)
        update(folder)
    update(folder)
    assert contents(folder) == contents(whole)


def test_it_needs_no_manifest_and_a_backup_that_is_put_back_is_offered_again(folder):
    (folder / workspace.MANIFEST).unlink()
    backup = update(folder).backup
    (folder / "02_history.ipynb").write_bytes((backup / "02_history.ipynb").read_bytes())
    assert workspace.copy_lessons(folder).changed == ("02_history.ipynb",)


def test_backups_are_not_handed_in(folder, monkeypatch):
    monkeypatch.delenv("COURSE_PROGRESS")
    update(folder)
    submit(folder, "Zoë")
    with zipfile.ZipFile(folder / "Zoë.zip") as archive:
        assert archive.namelist() == [*sorted(path.name for path in folder.glob("*.ipynb")), PROGRESS]
