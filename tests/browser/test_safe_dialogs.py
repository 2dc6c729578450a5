"""In `course lab`, Enter never presses a dialog's red button."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_shift_enter_does_not_overwrite_what_another_window_saved(start_lab):
    with start_lab(launcher=True) as lab:
        lab.write("mine", "'old'")
        lab.open("mine")
        lab.page.wait_for_function("jupyterapp.shell.currentWidget?.context?.isReady")
        lab.write("mine", "'saved in another window'")
        lab.page.evaluate("void jupyterapp.commands.execute('docmanager:save')")
        expect(lab.page.get_by_role("dialog").get_by_role("button", name="Cancel")).to_be_focused(timeout=60_000)
        lab.page.keyboard.press("Shift+Enter")
        expect(lab.page.get_by_role("dialog")).to_be_hidden()
    assert "another window" in (lab.folder / "mine.ipynb").read_text(encoding="utf-8")
