"""Saving a notebook, and what becomes of our widgets when the page, the kernel or JupyterLab itself starts again."""

import shutil
from dataclasses import replace

import nbformat
import pytest
from playwright.sync_api import expect

from course_lib.courses.current import standard_course
from tests.conftest import jupyter_lab

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

OTHER_WIDGETS = """
from course_lib.display.download import download_button
from course_lib.evals.progress import ExperimentProgress
from course_lib.patterns.conversation import AgentConversation
from course_lib.evals import Case

display(download_button())
ExperimentProgress(1, [Case("Hello", {})], 1)
chat(AgentConversation(Agent(name="Root", handoffs=[Agent(name="Other")])))
"""
WIDE_PICTURES = """
from course_lib.show import line_chart, mermaid, team

display(line_chart({"a": [1, 2]}))
display(team(Agent(name="Root", handoffs=[Agent(name=f"A long name, number {n}") for n in range(6)])))
mermaid("graph LR\\n" + "-->".join(f"step_number_{n}" for n in range(9)))
"""
WAITS = """
import asyncio
from pathlib import Path
from course_lib import chat
from course_lib.patterns.protocol import Turn

class Waits:
    async def send(self, text, on_text=None):
        on_text("So far")
        while not Path("go").exists():
            await asyncio.sleep(0.05)
        return Turn("A", "So far, so good")

    async def reset(self):
        pass

chat(Waits())
"""
OVERHANG = """picture => {
    const output = picture.closest(".jp-OutputArea-output");
    return Math.round(picture.getBoundingClientRect().right - output.getBoundingClientRect().right);
}"""


@pytest.fixture(scope="module")
def servers(chromium, tmp_path_factory):
    """Two servers of one folder: that of `course lab`, and a plain one, which knows nothing of the other's kernels."""
    folder, home = tmp_path_factory.mktemp("course"), tmp_path_factory.mktemp("jupyter")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("COURSE_PROGRESS")
        with (
            jupyter_lab(None, folder, home / "a", launcher=True, data=home) as ours,
            jupyter_lab(None, folder, home / "b", data=home) as plain,
        ):
            yield ours, plain


@pytest.fixture
def course_lab(servers, page):
    return replace(servers[0], page=page)


@pytest.fixture
def lab(servers, page):
    return replace(servers[1], page=page)


def test_a_lesson_that_is_run_and_saved_has_cards_after_jupyterlab_restarts(course_lab, lab, page):
    cards, live = page.locator(".wu-still:visible"), page.locator(".wu-live:visible")
    page.set_viewport_size({"width": 1000, "height": 900})
    path = shutil.copy(standard_course().lesson("01").notebook, course_lab.folder)
    lesson = nbformat.read(path, as_version=4)
    lesson.cells += [nbformat.v4.new_code_cell(source) for source in (WIDE_PICTURES, OTHER_WIDGETS)]
    nbformat.write(lesson, path)
    course_lab.open("01")
    page.evaluate("jupyterapp.shell.expandLeft()")
    course_lab.run_all()
    expect(page.locator(".wu-live")).to_have_count(4)
    page.locator(".wu-console").scroll_into_view_if_needed()
    expect(cards).to_have_count(0)
    expect(page.get_by_text("Jupyter news")).to_have_count(0)
    assert course_lab.errors() == []
    assert not (course_lab.folder / ".course-progress.json").exists()

    pictures = page.locator(".jp-OutputArea-output img")
    expect(page.locator(".jp-RenderedMermaid img").last).to_be_attached()
    assert pictures.count() >= 4
    for picture in pictures.all():
        picture.scroll_into_view_if_needed()
        assert picture.evaluate(OVERHANG) <= 0

    chat = page.locator(".wu-chat").first
    offered = chat.locator(".wu-suggestion").text_content().strip().removeprefix("Try: ")
    chat.locator(".wu-suggestion").dblclick(delay=60)
    expect(chat.locator(".wu-reply small")).to_be_visible()  # A finished reply names its agent.
    expect(chat.locator(".wu-suggestion")).to_be_enabled()
    expect(chat.locator(".wu-user")).to_have_text([offered])
    expect(chat.locator(".wu-error")).to_have_count(0)
    course_lab.command("docmanager:save")
    page.goto("about:blank")

    lab.open("01")
    errors = page.get_by_text("model not found")
    expect(errors).to_have_count(4)  # JupyterLab has given up on them all.
    expect(errors.filter(visible=True)).to_have_count(0)
    expect(cards).to_contain_text(["Run this cell"] * 4)
    lab.run_all()
    expect(live).to_have_count(4)
    expect(cards).to_have_count(0)


def test_a_chat_outlives_a_reload_and_becomes_a_card_without_its_kernel(lab):
    chat, card = lab.page.locator(".wu-chat"), lab.page.locator(".wu-still")
    box = chat.locator("textarea")
    lab.write("scratch", WAITS)
    lab.open("scratch")
    lab.run_all()
    box.fill("Well?")
    box.press("Enter")
    expect(chat.locator(".wu-reply")).to_have_text("So far")
    box.fill("A <b>draft</b>")
    lab.command("docmanager:save")
    lab.session("await session.session.kernel.requestKernelInfo()")

    lab.open("scratch")
    expect(box).to_have_value("A <b>draft</b>")
    expect(chat.locator(".wu-reply")).to_have_text("So far")
    expect(chat.get_by_role("button", name="Stop")).to_be_visible()
    expect(card).to_be_hidden()
    (lab.folder / "go").touch()
    expect(chat.locator(".wu-reply")).to_contain_text("So far, so good")

    lab.session("await session.restartKernel()")
    expect(card).to_be_visible()
    expect(card).to_contain_text("Run this cell")
    expect(card).to_contain_text("Not sent: A <b>draft</b>")
    expect(lab.page.locator(".jupyter-widgets-disconnected:visible")).to_have_count(0)
    expect(box).to_be_hidden()

    lab.run_all()
    expect(box).to_be_visible()
    expect(card).to_be_hidden()
    lab.session("await jupyterapp.serviceManager.sessions.shutdownAll()")
    expect(card).to_be_visible()
    expect(box).to_be_hidden()


def test_in_course_lab_shift_enter_does_not_overwrite_what_another_window_saved(course_lab):
    lab = course_lab
    lab.write("mine", "'old'")
    lab.open("mine")
    lab.page.wait_for_function("jupyterapp.shell.currentWidget?.context?.isReady")
    lab.write("mine", "'saved in another window'")
    lab.page.evaluate("void jupyterapp.commands.execute('docmanager:save')")
    expect(lab.page.get_by_role("dialog").get_by_role("button", name="Cancel")).to_be_focused(timeout=60_000)
    lab.page.keyboard.press("Shift+Enter")
    expect(lab.page.get_by_role("dialog")).to_be_hidden()
    assert "another window" in (lab.folder / "mine.ipynb").read_text(encoding="utf-8")
