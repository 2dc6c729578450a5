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
from course_lib.exercises import progress_file
from course_lib.paths import notebooks_dir, solutions_dir

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

RELEASED_STORAGE = Path(__file__).parents[1] / "release" / "site-1" / "storage.json.gz"


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: json.loads(archive.read(name)) for name in archive.namelist()}


def sources(notebook):
    return ["".join(cell["source"]) for cell in notebook["cells"]]


def marks(folder, lesson):
    grade = [sys.executable, "-m", "course_kit", "grade", folder, "--out", f"{folder}-marks", "--lesson", lesson]
    subprocess.run(grade, check=True)
    return Path(f"{folder}-marks", "grades.csv").read_text(encoding="utf-8-sig")


def download(visit, page, folder, name):
    with page.expect_download() as made:
        said = visit.download(page, name)
    made.value.save_as(path := folder / made.value.suggested_filename)
    return path, said


def test_work_on_the_released_site_is_updated_downloaded_restored_downloaded_again_and_graded(built, visit, tmp_path):
    lesson = "02_history.ipynb"
    with visit.Site(built) as site:
        with visit.browser(tmp_path / "old profile") as context:
            storage = json.loads(gzip.decompress(RELEASED_STORAGE.read_bytes()))
            storage["origins"][0]["origin"] = site.url().removesuffix(visit.PREFIX)
            context.set_storage_state(storage)
            visit.open_notebook(page := context.new_page(), site.url(), lesson.removesuffix(".ipynb"))
            before = visit.cells(page)
            (answer,) = [cell["source"] for cell in before if "Zoë's answer" in cell["source"]]

            visit.press(page, "Update…")
            visit.press(page, "Update")
            assert f"{lesson}: carried over 1 answer" in visit.outcome(page)
            expect(page.get_by_text("There is a new edition")).to_be_hidden()
            new = json.loads((notebooks_dir() / lesson).read_bytes())
            stamp = new["metadata"]["course"]["cells"]
            page.wait_for_function(f"{visit.NOTEBOOK}.model.metadata.course.cells === '{stamp}'")
            after = visit.cells(page)
            assert [cell["source"] for cell in after if cell["source"] not in sources(new)] == [answer]
            with_outputs = [cell for cell in after if cell.get("outputs")]
            assert with_outputs and all(cell["metadata"]["trusted"] for cell in with_outputs)
            files = page.evaluate(
                "async () => [...await jupyterapp.serviceManager.contents.defaultDrive.storedFiles()]"
            )
            (backup,) = [file["content"] for path, file in files if path.startswith("course-backup/")]
            assert sources(backup) == sources({"cells": before})

            first, said = download(visit, page, tmp_path, "Zoë")
            assert "Not in the zip" in said and "prices.csv" in said
            expect(page.locator(".course-storage")).not_to_contain_text("never")

        with visit.browser(tmp_path / "new profile") as context:
            visit.open_notebook(page := context.new_page(), site.url(visit.ROOM), lesson.removesuffix(".ipynb"))
            page.evaluate(f"{visit.NOTEBOOK}.model.cells.get(0).sharedModel.setSource('Written in the new browser')")
            said = visit.restore(page, first)
            assert "Restored 2 notebooks" in said and "kept in course-backup/" in said and "1 exercise passed" in said
            page.wait_for_function(f"JSON.stringify({visit.NOTEBOOK}.model.toJSON()).includes('Zoë')")
            second, _ = download(visit, page, tmp_path / "class", 'Zoë "Z" <b>')

    assert second.name == "Zoë _Z_ _b_.zip"
    once, again = unzipped(first), unzipped(second)
    assert once.pop(PROGRESS) == again.pop(PROGRESS) == {"version": 1, "exercises": {"keep_history": "passed"}}
    assert {name: each["cells"] for name, each in once.items()} == {name: each["cells"] for name, each in again.items()}
    assert sources(again["notes é.ipynb"]) == ["Uploaded notes: 日本語"]
    assert "02_history,1," in marks(second.parent, "02")


def test_firefox_takes_an_installed_courses_work_runs_a_lesson_and_gives_it_back(
    built, visit, require, tmp_path, monkeypatch
):
    firefox, lessons = import_module("firefox"), import_module("site_lessons")
    require(firefox.program(), "Firefox is not installed")
    monkeypatch.delenv("COURSE_PROGRESS")
    home = workspace.copy_lessons(tmp_path / "home").folder
    solved = json.loads((solutions_dir() / "00_start_here.ipynb").read_bytes())
    (home / "00_start_here.ipynb").write_text(json.dumps(solved), encoding="utf-8")
    progress_file.update(home, {"keep_history": "tried"})
    submit(home, "Ada", tmp_path)

    with visit.Site(built) as site:
        with firefox.firefox(profile := tmp_path / "profile") as browser:
            visit.open_notebook(page := browser.new_page(), site.url(), "00_start_here")
            assert "Restored 1 notebook" in visit.restore(page, tmp_path / "Ada.zip")
            page.wait_for_function(f"JSON.stringify({visit.NOTEBOOK}.model.toJSON()).includes('Passed')")
            visit.command(page, "notebook:clear-all-cell-outputs")
            assert [*lessons.problems(lessons.run_all(page, None), solved["cells"])] == []
            page.evaluate(f"{visit.NOTEBOOK}.model.cells.get(0).sharedModel.setSource('Written in Firefox')")
            page.close()
        with firefox.firefox(profile) as browser:
            visit.open_notebook(page := browser.new_page(), site.url(), "00_start_here")
            assert "Hand in Ada.zip" in visit.download(page, "Ada")
            made = firefox.downloaded(profile, "Ada.zip")

    restore([made], home)
    assert sources(json.loads((home / "00_start_here.ipynb").read_bytes()))[0] == "Written in Firefox"
    assert progress_file.load(home).states == {"keep_history": "tried", "first_question": "passed"}
    assert "00_start_here,1,1," in marks(made.parent, "00")
