"""`course restore`, on the zips that `course submit` makes and on what becomes of them in people's hands."""

import base64
import json
import shutil
import zipfile

import pytest
from typer.testing import CliRunner

from course_kit.cli import app
from course_kit.handins.entries import PROGRESS
from course_kit.learning import workspace
from course_kit.learning.restore import describe, restore
from course_kit.learning.submit import submit
from course_lib.courses.current import standard_course
from course_lib.exercises import progress_file
from course_lib.exercises.progress_file import Progress
from course_wire.errors import CourseError

COURSE = standard_course()
FIRST, SECOND = "00_start_here.ipynb", "01_no_memory.ipynb"


@pytest.fixture(autouse=True)
def progress_is_kept(monkeypatch):
    monkeypatch.delenv("COURSE_PROGRESS")


def write_in(folder, name, source):
    notebook = json.loads((folder / name if (folder / name).exists() else COURSE.lesson(FIRST).notebook).read_bytes())
    notebook["cells"][-1]["source"] = source
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(notebook, ensure_ascii=False), encoding="utf-8")
    return (folder / name).read_bytes()


def notebooks(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.ipynb")}


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


@pytest.fixture
def old(tmp_path):
    folder = workspace.copy_lessons(COURSE, tmp_path / "old").folder
    write_in(folder, FIRST, "Zoë's answer, 日本語")
    write_in(folder, "notes é/mine.ipynb", "my own")
    progress_file.update(folder, lambda _: Progress({"first_question": "passed", "keep_history": "tried"}))
    submit(COURSE, folder, "Ada", tmp_path)
    return folder


@pytest.fixture
def new(tmp_path):
    return workspace.copy_lessons(COURSE, tmp_path / "new").folder


def test_a_new_computer_gets_the_same_notebooks_and_progress(old, tmp_path):
    result = CliRunner().invoke(app, ["restore", str(tmp_path / "Ada.zip"), str(new := tmp_path / "mon cours")])
    assert result.exit_code == 0 and "Restored 2 notebooks" in result.output
    assert notebooks(new) == notebooks(old)
    assert progress_file.load(new) == progress_file.load(old)
    assert "here already" in describe(restore(COURSE, [tmp_path / "Ada.zip"], new))


def test_work_that_is_here_is_never_lost(old, new, tmp_path):
    replaced, untouched_in_zip = write_in(new, FIRST, "another answer"), write_in(new, SECOND, "only here")
    progress_file.update(new, lambda _: Progress({"first_question": "tried", "keep_history": "passed"}))
    done = restore(COURSE, [tmp_path / "Ada.zip"], new)
    assert (new / FIRST).read_bytes() == (old / FIRST).read_bytes()
    assert notebooks(new / done.backup) == {FIRST: replaced}
    assert (new / SECOND).read_bytes() == untouched_in_zip
    assert progress_file.load(new).states == {"first_question": "passed", "keep_history": "passed"}
    assert f"kept in {done.backup}: {FIRST}" in describe(done) and f"more in them here: {SECOND}" in describe(done)


def test_a_zip_that_was_unpacked_or_packed_again_is_read_the_same(old, tmp_path):
    shutil.unpack_archive(tmp_path / "Ada.zip", unpacked := tmp_path / "wrapped" / "Ada")
    (unpacked / "._00_start_here.ipynb").write_bytes(b"macOS")
    again = shutil.make_archive(tmp_path / "again", "zip", unpacked.parent)
    for number, sources in enumerate([[unpacked], [tmp_path / again]]):
        restore(COURSE, sources, new := workspace.copy_lessons(COURSE, tmp_path / str(number)).folder)
        assert notebooks(new) == notebooks(old) and progress_file.load(new) == progress_file.load(old)


@pytest.mark.parametrize("saved", [base64.b64encode, lambda data: data.decode().encode("utf-16")])
def test_a_notebook_in_another_form_comes_back_as_jupyter_reads_it(old, new, tmp_path, saved):
    restore(COURSE, [zipped(tmp_path / "a.zip", {FIRST: saved((old / FIRST).read_bytes())})], new)
    assert (new / FIRST).read_bytes() == (old / FIRST).read_bytes()


def test_a_damaged_file_is_named_and_replaces_nothing(old, new, tmp_path):
    before = write_in(new, FIRST, "mine")
    files = {FIRST: b"{", PROGRESS: b'{"version": 2}', "100%: mine.ipynb.txt": (old / FIRST).read_bytes()}
    said = describe(restore(COURSE, [zipped(tmp_path / "a.zip", files)], new))
    assert f"NOT RESTORED: {FIRST}" in said and f"{PROGRESS}, because it is from a newer version" in said
    assert (new / FIRST).read_bytes() == before and (new / "100__ mine.ipynb").exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (b"not a zip", "not a readable zip"),
        ({"photo.png": b""}, "no notebook"),
        ({f"../{FIRST}": b"{}"}, "would escape"),
        ({"a.ipynb": b"{}", "A.ipynb": b"{}"}, "two files called"),
        ({f"{number}.ipynb": b"{}" for number in range(300)}, "over 200"),
    ],
)
def test_a_zip_that_cannot_be_used_is_refused_whole(new, tmp_path, files, message):
    path, before = tmp_path / "a.zip", notebooks(new)
    path.write_bytes(files) if isinstance(files, bytes) else zipped(path, files)
    with pytest.raises(CourseError, match=message):
        restore(COURSE, [path], new)
    assert notebooks(new) == before
