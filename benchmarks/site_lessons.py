"""Run All on every lesson of a built site, in a browser: as a learner gets it, and then with the solutions typed in.

    python benchmarks/site_lessons.py DIR [--firefox] [--room] [NN ...]

A lesson passes if no cell fails, every check of the solved run passes, and its outputs read as the solved edition's.
The browser is Chromium, or Firefox. The site is visited as on HTTPS, or with --room as on plain HTTP, where a kernel
cannot reach the notebooks' folder.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from firefox import firefox
from site_visit import NOTEBOOK, ROOM, Page, Site, browser, cells, command, open_notebook, text_of

from course_lib.courses.course import number_of
from course_lib.courses.current import standard_course

OWN_WORDS = ("setup()", "download_button()")  # In a browser these speak of the Model button.


def run_all(page: Page, sources: list[str] | None) -> list[dict[str, Any]]:
    if sources:
        typed = f"(all) => all.forEach((text, at) => {NOTEBOOK}.model.cells.get(at).sharedModel.setSource(text))"
        page.evaluate(typed, sources)
        page.evaluate(f"async () => {{ await {NOTEBOOK}.sessionContext.restartKernel() }}")
    command(page, "notebook:run-all-cells")
    return cells(page)


def problems(ran: list[dict[str, Any]], solved: list[dict[str, Any]] | None) -> Iterator[str]:
    for number, cell in enumerate(ran):
        if cell["cell_type"] != "code":
            continue
        tags, text = cell["metadata"].get("tags", []), text_of(cell)
        failed = any(each["output_type"] == "error" or each.get("name") == "stderr" for each in cell["outputs"])
        if not cell["execution_count"]:
            yield f"cell {number} did not run"
            return
        if failed and "raises-exception" not in tags:
            yield f"cell {number} failed:\n{text[-1500:]}"
        elif solved and not failed and not cell["source"].endswith(OWN_WORDS):
            found = text.partition("\n")[2] if any(tag.startswith("needs-") for tag in tags) else text
            if "".join(found.split()) != "".join((wanted := text_of(solved[number])).split()):
                yield f"cell {number} gave:\n{found[:600]}\nand the solved edition has:\n{wanted[:600]}"


def main(folder: str, *options: str) -> int:
    wanted, host = set(options) - {"--room", "--firefox"}, ROOM if "--room" in options else "127.0.0.1"
    failures = passed = checks = recorded = 0
    launch = firefox if "--firefox" in options else browser
    with Site(Path(folder)) as site, TemporaryDirectory() as profile, launch(Path(profile)) as context:
        for lesson in standard_course().lessons:
            if wanted and number_of(lesson.name) not in wanted:
                continue
            solved = json.loads(lesson.solved_notebook.read_bytes())["cells"]
            page, began = context.new_page(), time.monotonic()
            open_notebook(page, site.url(host), lesson.name)
            found = [*problems(run_all(page, None), None)]
            seconds = time.monotonic() - began
            found += problems(ran := run_all(page, ["".join(cell["source"]) for cell in solved]), solved)
            results = [text_of(cell) for cell in ran if "check" in cell["metadata"].get("course", {})]
            passed, checks = passed + sum(text.startswith("Passed") for text in results), checks + len(results)
            recorded += sum("which a browser does not allow" in text_of(cell) for cell in ran)
            failures += bool(found)
            print(f"{lesson.name}: {'FAILED' if found else 'passed'}, {seconds:.0f} s", *found, sep="\n", flush=True)
            page.close()
    print(f"Lessons that failed: {failures}. Exercises passed: {passed} of {checks}. Recorded cells: {recorded}.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
