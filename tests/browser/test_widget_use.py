"""Keys, focus, scrolling, typing and narrow windows in our widgets. All these tests share one JupyterLab."""

import re
import string

import pytest
from playwright.sync_api import expect

from tests.browser.replies import HARD, HEBREW, LONG, expect_the_hard_reply, press_enter_in_an_input_method, settle
from tests.browser.scripted_ledger import SCRIPT_THE_APP
from tests.conftest import chromium_page, jupyter_lab

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

ECHO = f"""
import asyncio
from pathlib import Path
from course_lib import chat
from course_lib.patterns.turns import Turn

class Echo:
    '''Writes its reply, and waits before it finishes for as long as there is a file named hold.'''

    async def send(self, text, on_text=None):
        reply = {{"hard": {HARD!r}, "long": {LONG!r}}}.get(text, f"Heard {{text}}")
        on_text(reply)
        while Path("hold").exists():
            await asyncio.sleep(0.02)
        if text == "fail":
            raise ValueError("Broken.")
        return Turn("Echo", reply)

    async def reset(self):
        pass

chat(Echo())
"""
LEDGER = (
    """
import json
from datetime import date
from course_lib.apps.ledger import Ledger, conversation
from course_wire.connection.script_block import call, scripted

REPLIES = {
    "How much this month?": ("spending", call("get_spending")),
    "Lunch 800 yen": ("add_expense", call("add_expense", item="Lunch", amount=800, category="food")),
}
book = Ledger(today=date(2026, 3, 14))
book.add_expense("Rent", 78000, "home", date(2026, 3, 1))
book.add_expense("Pass", 9800, "transport", date(2026, 3, 2))
app = conversation(book)
"""
    + SCRIPT_THE_APP
    + "chat(app)"
)
DOWNLOAD = """
from course_lib.display import download

def refuse(report):
    raise OSError("The disk is full.")

download.weights.is_downloaded, download.builtin.download = lambda: False, refuse
download.download_button()
"""
CHART = "from course_lib.show import bar_chart\n\nbar_chart({'a': 1})"
CELLS = "jupyterapp.shell.currentWidget.model.toJSON().cells.map(cell => [cell.cell_type, cell.execution_count])"
# Types an x just as the message "fail" comes back to the box, as someone who is typing on might.
TYPE_ONCE_IT_IS_BACK = """box => {
    const watcher = new MutationObserver(() => {
        const {receipts} = box.closest(".wu-chat").querySelector("[data-receipts]").dataset;
        if (JSON.parse(receipts).returned.at(-1) !== "fail") return;
        watcher.disconnect();
        box.dispatchEvent(new KeyboardEvent("keydown", {key: "x", bubbles: true}));
        document.execCommand("insertText", false, "x");
    });
    watcher.observe(box.closest(".wu-chat"), {childList: true, subtree: true});
}"""
COMMAND_KEYS = [*string.ascii_lowercase, "d", "d", "0", "0", "1", "ArrowUp", "ArrowDown", "Shift+M", "Control+a"]


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    with chromium_page() as page, jupyter_lab(page, folder, tmp_path_factory.mktemp("jupyter")) as lab:
        lab.write("scratch", ECHO, LEDGER, DOWNLOAD, CHART)
        lab.open("scratch")
        yield lab


@pytest.fixture
def lab(shared_lab):
    """The notebook with new widgets."""
    (shared_lab.folder / "hold").unlink(missing_ok=True)
    shared_lab.page.set_viewport_size({"width": 1100, "height": 800})
    shared_lab.page.evaluate("jupyterapp.shell.collapseLeft()")
    shared_lab.command("notebook:clear-all-cell-outputs")
    shared_lab.run_all()
    expect(shared_lab.page.locator(".wu-live[data-lm-suppress-shortcuts]")).to_have_count(3)
    expect(shared_lab.page.locator(".wu-chat[data-sends][data-scrolls]")).to_have_count(2)
    yield shared_lab
    assert shared_lab.errors() == []


@pytest.fixture
def echo(lab):
    return lab.page.locator(".wu-chat").first


@pytest.fixture
def ledger(lab):
    return lab.page.locator(".wu-chat").last


def box_of(chat):
    return chat.get_by_role("textbox", name="Message")


def say(chat, text):
    box_of(chat).fill(text)
    box_of(chat).press("Enter")


def press(chat, name):
    """Press a button by keyboard, once it can be pressed."""
    button = chat.get_by_role("button", name=name)
    expect(button).to_be_enabled()
    button.press("Enter")


def test_keys_stay_in_the_widget(lab, ledger):
    page, cells = lab.page, lab.page.evaluate(CELLS)
    say(ledger, "Lunch 800 yen")
    expect(ledger.get_by_role("button", name="Confirm")).to_be_enabled()
    category = ledger.get_by_label("Category")
    category.focus()
    page.keyboard.type("transport")
    expect(category).to_have_value("transport")
    page.keyboard.press("ArrowDown")
    expect(category).not_to_have_value("transport")

    buttons = [page.get_by_role("button", name=name) for name in ("Cancel", "Download the model")]
    for control in (category, *buttons, ledger.locator("summary")):
        control.focus()
        for key in COMMAND_KEYS:
            page.keyboard.press(key)
        expect(control).to_be_focused()
    ledger.get_by_text("Nothing happens until you confirm.").click()
    page.keyboard.type("rxdd")
    press(page, "Download the model")
    expect(page.get_by_text("The download stopped.")).to_be_visible()
    assert page.evaluate("Boolean(document.activeElement.closest('.wu-live'))")
    assert page.evaluate(CELLS) == cells

    page.wait_for_function("jupyterapp.shell.currentWidget.context.model.dirty")
    box_of(ledger).press("Control+s")
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")


def test_focus_goes_to_the_field_at_fault_or_to_the_box(ledger):
    say(ledger, "Lunch 800 yen")
    ledger.get_by_label("Item").fill("Soup")
    for label, wrong, right in [("Date", "some day", "today"), ("Amount", "lots", "900")]:
        field = ledger.get_by_label(label)
        field.fill(wrong)
        for _ in ("refused", "refused again, in the same words"):
            press(ledger, "Confirm")
            expect(field).to_be_focused()
            expect(field).to_have_attribute("aria-invalid", "true")
        field.fill(right)
    for button, outcome in [("Confirm", "Confirmed"), ("Undo", "Undone"), ("New conversation", "No messages yet")]:
        press(ledger, button)
        expect(ledger).to_contain_text(outcome)
        expect(box_of(ledger)).to_be_focused()


def test_new_entries_come_into_view_and_a_long_reply_opens_at_its_start(lab, echo):
    scroller, hold = echo.locator(".wu-scroll"), lab.folder / "hold"
    hold.touch()
    say(echo, "long")
    expect(echo.get_by_text("Paragraph 0.")).to_be_in_viewport()
    echo.get_by_text("Paragraph 30.").evaluate("line => line.scrollIntoView({block: 'center'})")
    settle(lab.page)
    hold.unlink()
    expect(echo.locator(".wu-reply small")).to_have_text("Echo")
    expect(echo.get_by_text("Paragraph 30.")).to_be_in_viewport()  # A reader is left where they are.

    for text, newest in [("next", echo.get_by_text("Heard next")), ("fail", echo.locator(".wu-error"))]:
        scroller.evaluate("scroller => scroller.scrollTop = 0")
        settle(lab.page)
        say(echo, text)
        for part in (newest, echo.locator(".wu-user", has_text=text), box_of(echo)):
            expect(part).to_be_in_viewport()
    expect(box_of(echo)).to_have_value("fail")
    say(echo, "long")
    expect(echo.get_by_text("Paragraph 0.").nth(1)).to_be_in_viewport()


def test_nothing_typed_is_lost_or_joined(lab, echo):
    keyboard, box, hold = lab.page.keyboard, box_of(echo), lab.folder / "hold"
    questions = echo.locator(".wu-user .wu-text")
    box.focus()
    keyboard.type("one\ntwo\nthree\nand so on")
    expect(echo.locator(".wu-reply .wu-text")).to_have_text(["Heard one", "Heard two", "Heard three"])
    expect(box).to_have_value("and so on")

    height = box.bounding_box()["height"]
    keyboard.press("Shift+Enter")
    keyboard.insert_text("pasted\n\n  lines ")
    press_enter_in_an_input_method(lab.page, "東京")
    expect(box).to_have_value("and so on\npasted\n\n  lines 東京")
    assert box.bounding_box()["height"] > 2 * height
    keyboard.press("Enter")
    expect(questions).to_have_count(4)
    assert re.fullmatch("and so on\npasted\n\n+  lines 東京", questions.last.inner_text())

    expect(echo.locator(".wu-reply small")).to_have_count(4)
    hold.touch()
    keyboard.type("fail\nqueued\nhalf a ")
    expect(echo.locator(".wu-queue > div")).to_have_text("queued")
    hold.unlink()
    expect(box).to_have_value("fail\nqueued\nhalf a ")
    keyboard.type("word")
    expect(box).to_have_value("fail\nqueued\nhalf a word")

    box.clear()
    box.evaluate(TYPE_ONCE_IT_IS_BACK)
    keyboard.type("fail\n")
    expect(box).to_have_value("fail\nx")


def test_a_hard_reply_is_shown_rightly_while_it_is_written_and_after(lab, echo):
    say(echo, HEBREW)
    expect(echo.locator(".wu-user").get_by_text(HEBREW)).to_have_css("direction", "rtl")
    expect(echo.locator(".wu-reply small")).to_have_text("Echo")
    (lab.folder / "hold").touch()
    say(echo, "hard")
    reply = echo.locator(".wu-reply").nth(1)
    expect_the_hard_reply(reply)
    (lab.folder / "hold").unlink()
    expect(reply.locator("> small")).to_have_text("Echo")
    expect_the_hard_reply(reply)


def test_cards_and_charts_can_be_read_in_a_narrow_window(lab, ledger):
    def expect_on_one_line(text):
        assert ledger.get_by_text(text).last.bounding_box()["height"] < 24

    lab.page.set_viewport_size({"width": 700, "height": 800})
    lab.page.evaluate("jupyterapp.shell.expandLeft()")
    lab.page.wait_for_function("document.querySelector('.wu-chat').clientWidth < 350")
    say(ledger, "How much this month?")
    assert ledger.locator(".wu-chart text", has_text="78,000 yen").bounding_box()["height"] > 12
    assert lab.page.locator(".jp-OutputArea-output img").bounding_box()["width"] * 13 / 660 > 10

    say(ledger, "Lunch 800 yen")
    expect_on_one_line("no date given, so today")
    assert ledger.get_by_label("Date").bounding_box()["width"] > 150
    expect(ledger.get_by_role("button", name="Confirm")).to_be_in_viewport()
    press(ledger, "Confirm")
    expect(ledger.locator(".wu-answered")).to_be_visible()
    expect_on_one_line("no date given, so today")
    for part in (ledger, ledger.locator(".wu-scroll"), ledger.locator(".wu-answered")):
        assert part.evaluate("part => part.scrollWidth <= part.clientWidth")
