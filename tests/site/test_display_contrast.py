"""The displays that the pages show are legible in JupyterLab's themes too, whose colours are not the pages'."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.site.axe import serious_findings

pytestmark = pytest.mark.browser
SOLUTIONS = Path(__file__).parents[2] / "solutions"


def test_xrays_tables_and_cards_have_enough_contrast_in_jupyterlab(lab):
    cells = [cell for path in SOLUTIONS.glob("06_*.ipynb") for cell in json.loads(path.read_bytes())["cells"]]
    saved = [output.get("data", {}).get("text/html", []) for cell in cells for output in cell.get("outputs", [])]
    displays = "".join(html for html in map("".join, saved) if "<script" not in html)
    (lab.folder / "displays.html").write_text(displays, encoding="utf-8")
    lab.write("scratch", "from IPython.display import HTML\nHTML(open('displays.html', encoding='utf-8').read())")
    lab.page.set_viewport_size({"width": 1100, "height": 6000})
    for theme in ("light", "dark"):
        lab.open("scratch", theme)
        lab.run_all()
        expect(lab.page.locator(".wu-x .tool th small").first).to_be_visible(timeout=60_000)
        assert [line for line in serious_findings(lab.page, ".wu") if line.startswith("color-contrast")] == []
        lab.command("docmanager:save")
