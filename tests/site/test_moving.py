"""Work that moves: from the released site to this one, to another browser, and to and from an installed course."""

import gzip
import json
import subprocess
import sys
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from playwright.sync_api import expect

from course_kit.handins.entries import PROGRESS
from course_kit.learning import workspace
from course_kit.learning.restore import restore
from course_kit.learning.submit import submit
from course_lib.courses.current import standard_course
from course_lib.exercises import progress_file

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

COURSE = standard_course()
FIRST = "00_start_here"
RELEASED_STORAGE = Path(__file__).parents[1] / "release" / "site-1" / "storage.json.gz"


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: json.loads(archive.read(name)) for name in archive.namelist()}


def sources(notebook):
    return ["".join(cell["source"]) for cell in notebook["cells"]]


def marks(folder, *lessons):
    grade = [sys.executable, "-m", "course_kit", "grade", folder, "--out", f"{folder}-marks"]
    subprocess.run([*grade, *(f"--lesson={lesson}" for lesson in lessons)], check=True)
    return Path(f"{folder}-marks", "grades.csv").read_text(encoding="utf-8-sig")


def test_work_goes_from_the_released_site_to_an_installed_course_to_firefox_and_to_the_grader(
    built, visit, require, tmp_path, monkeypatch
):
    """One journey, since each of the site's buttons starts a Python of its own, which takes ten seconds."""
    require(import_module("firefox").program(), "Firefox is not installed")
    monkeypatch.delenv("COURSE_PROGRESS")
    with visit.Site(built) as site:
        from_chromium = update_and_download(visit, site, tmp_path)
        assert from_chromium.name == "Zoë _Z_ _b_.zip"

        home = workspace.copy_lessons(COURSE, tmp_path / "home").folder
        restore(COURSE, [from_chromium], home)
        (home / f"{FIRST}.ipynb").write_bytes(COURSE.lesson(FIRST).solved_notebook.read_bytes())
        submit(COURSE, home, "Ada", tmp_path)
        from_firefox = restore_run_and_download(visit, site, tmp_path / "Ada.zip", tmp_path / "firefox")

    before, after = unzipped(from_chromium), unzipped(from_firefox)
    assert before.pop(PROGRESS) == {"version": 1, "exercises": {"keep_history": "passed"}}
    del before[f"{FIRST}.ipynb"]
    assert {name: after[name]["cells"] for name in before} == {name: each["cells"] for name, each in before.items()}
    assert sources(after["notes é.ipynb"]) == ["Uploaded notes: 日本語"]
    restore(COURSE, [from_firefox], home)
    assert sources(json.loads((home / f"{FIRST}.ipynb").read_bytes()))[0] == "Written in Firefox"
    assert progress_file.load(home).states == {"keep_history": "passed", "first_question": "passed"}
    graded = marks(from_firefox.parent, "00", "02")
    assert f"{FIRST},1,1," in graded and "02_history,1," in graded


def update_and_download(visit, site, folder):
    """In Chromium, on plain HTTP, with the storage that the released site left."""
    lesson = "02_history.ipynb"
    with visit.browser(folder / "chromium") as context:
        storage = json.loads(gzip.decompress(RELEASED_STORAGE.read_bytes()))
        storage["origins"][0]["origin"] = site.url(visit.ROOM).removesuffix(visit.PREFIX)
        context.set_storage_state(storage)
        visit.open_notebook(page := context.new_page(), site.url(visit.ROOM), lesson.removesuffix(".ipynb"))
        before = visit.cells(page)
        (answer,) = [cell["source"] for cell in before if "Zoë's answer" in cell["source"]]

        visit.press(page, "Update…")
        visit.press(page, "Update")
        assert f"{lesson}: carried over 1 answer" in visit.outcome(page)
        expect(page.get_by_text("There is a new edition")).to_be_hidden()
        new = json.loads(COURSE.lesson(lesson).notebook.read_bytes())
        stamp = new["metadata"]["course"]["cells"]
        page.wait_for_function(f"{visit.NOTEBOOK}.model.metadata.course.cells === '{stamp}'")
        after = visit.cells(page)
        assert [cell["source"] for cell in after if cell["source"] not in sources(new)] == [answer]
        with_outputs = [cell for cell in after if cell.get("outputs")]
        assert with_outputs and all(cell["metadata"]["trusted"] for cell in with_outputs)
        files = page.evaluate("async () => [...await jupyterapp.serviceManager.contents.defaultDrive.storedFiles()]")
        (backup,) = [file["content"] for path, file in files if path.startswith("course-backup/")]
        assert sources(backup) == sources({"cells": before})

        with page.expect_download() as made:
            said = visit.download(page, 'Zoë "Z" <b>')
        made.value.save_as(path := folder / made.value.suggested_filename)
        assert "Not in the zip" in said and "prices.csv" in said
        expect(page.locator(".course-storage")).not_to_contain_text("never")
    return path


def restore_run_and_download(visit, site, work, profile):
    """In Firefox, which is closed and opened again before the download."""
    firefox, lessons = import_module("firefox"), import_module("site_lessons")
    solved = json.loads(COURSE.lesson(FIRST).solved_notebook.read_bytes())
    type_over = f"(text) => {visit.NOTEBOOK}.model.cells.get(0).sharedModel.setSource(text)"
    with firefox.firefox(profile) as browser:
        visit.open_notebook(page := browser.new_page(), site.url(), FIRST)
        page.evaluate(type_over, "Written before the restore")
        said = visit.restore(page, work)
        assert "Restored 3 notebooks" in said and "kept in course-backup/" in said and "1 exercise passed" in said
        page.wait_for_function(f"JSON.stringify({visit.NOTEBOOK}.model.toJSON()).includes('Passed')")
        visit.command(page, "notebook:clear-all-cell-outputs")
        assert [*lessons.problems(lessons.run_all(page, None), solved["cells"])] == []
        page.evaluate(type_over, "Written in Firefox")
        page.close()
    with firefox.firefox(profile) as browser:
        visit.open_notebook(page := browser.new_page(), site.url(), FIRST)
        assert "Hand in Ada.zip" in visit.download(page, "Ada")
        return firefox.downloaded(profile, "Ada.zip")
