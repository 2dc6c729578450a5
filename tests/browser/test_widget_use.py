"""Our widgets as a learner meets them: in JupyterLab, in Chromium. All these tests share one page and one kernel."""

import re
import string
from datetime import date

import pytest
from playwright.sync_api import expect

from course_lib.apps.ledger import Ledger
from tests.browser import cells
from tests.browser.replies import HEBREW, expect_the_hard_reply, press_enter_in_an_input_method, settle
from tests.conftest import jupyter_lab, new_page

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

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
SELECT_FOUR_LETTERS = """row => {
    const text = document.createTreeWalker(row.querySelector(".wu-md"), NodeFilter.SHOW_TEXT).nextNode();
    getSelection().setBaseAndExtent(text, 0, text, 4);
    document.dispatchEvent(new Event("selectionchange"));  // The browser's own could come after the next redraw.
}"""
DIRECTION = "element => getComputedStyle(element).direction"
REPLACE_CELLS = """sources => {
    const notebook = jupyterapp.shell.currentWidget.model.sharedModel;
    const old = notebook.cells.length;
    notebook.insertCells(old, sources.map(source => ({cell_type: "code", source, metadata: {trusted: true}})));
    notebook.deleteCellRange(0, old);
}"""
COMMAND_KEYS = [*string.ascii_lowercase, "d", "d", "0", "0", "1", "ArrowUp", "ArrowDown", "Shift+M", "Control+a"]


@pytest.fixture(scope="module")
def shared_lab(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    with new_page(chromium) as page, jupyter_lab(page, folder, tmp_path_factory.mktemp("jupyter")) as lab:
        lab.write("scratch", "")
        lab.open("scratch")
        yield lab


@pytest.fixture
def lab(shared_lab):
    (shared_lab.folder / "hold").unlink(missing_ok=True)
    shared_lab.page.set_viewport_size({"width": 1100, "height": 800})
    shared_lab.page.evaluate("jupyterapp.shell.collapseLeft()")
    yield shared_lab
    assert shared_lab.errors() == []


def run(lab, *sources):
    """Run these cells in place of the notebook's own, and return its chats once their scripts have started."""
    lab.page.evaluate(REPLACE_CELLS, list(sources))
    lab.run_all()
    chats = lab.page.locator(".wu-live[data-lm-suppress-shortcuts] .wu-chat[data-sends][data-scrolls]")
    expect(chats).to_have_count(sum("chat(" in source for source in sources))
    return chats


@pytest.fixture
def echo(lab):
    return run(lab, cells.ECHO)


@pytest.fixture
def ledger(lab):
    chat = run(lab, cells.LEDGER, cells.DOWNLOAD, cells.CHART)
    expect(lab.page.locator(".wu-live[data-lm-suppress-shortcuts]")).to_have_count(2)
    return chat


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
    page, before = lab.page, lab.page.evaluate(CELLS)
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
    assert page.evaluate(CELLS) == before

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


def test_typing_stopping_languages_and_escaping(lab):
    chat = run(lab, cells.PRICES, cells.FUNCTION)
    box, replies = chat.locator("textarea"), chat.locator(".wu-reply .wu-text")
    send = chat.get_by_role("button", name="Send")

    def type_and_send(text):
        expect(send).to_be_visible()
        box.press_sequentially(text)
        box.press("Enter")

    expect(chat.locator(".wu-suggestion")).to_have_text("Try: first")
    for text, direction in [("שלום, מה שלומך?", "rtl"), ("東京の天気は？", "ltr"), ("Où est l'hôtel ?", "ltr")]:
        type_and_send(text)
        expect(replies.last).to_have_text(text)
        expect(send).to_be_visible()
        assert replies.last.evaluate(DIRECTION) == direction
    expect(chat.locator(".wu-suggestion")).to_be_hidden()

    markup = "<img src=x> <b>bold</b> $5 and $6"
    box.fill(markup)
    send.click()
    expect(replies.last).to_have_text(markup)
    type_and_send("fail")
    expect(chat.locator(".wu-error")).to_have_text("ValueError: <i>broken</i>")
    expect(chat.locator(".wu-log").locator("img, b, i, mjx-container")).to_have_count(0)
    expect(box).to_have_value("fail")

    box.clear()
    type_and_send("wait")
    expect(chat.locator(".widget-label:visible")).to_have_text(re.compile(r"Waiting for the reply… [1-9]\d* s"))
    chat.get_by_role("button", name="Stop").click()
    expect(chat.locator(".wu-notice")).to_have_text("Stopped.")

    chat.get_by_role("button", name="New conversation").click()
    expect(replies).to_have_count(0)
    expect(chat.locator(".wu-suggestion")).to_be_visible()
    expect(lab.page.locator(".wu-card").first).to_contain_text("$5 and $6")  # Not typeset as a formula.


def test_double_clicks_markdown_and_streams(lab):
    chat = run(lab, cells.STREAMS)
    box, send, questions = chat.locator("textarea"), chat.get_by_role("button", name="Send"), chat.locator(".wu-user")

    def send_by_double_click(text):
        box.fill(text)
        send.dblclick(delay=60)

    chat.locator(".wu-suggestion").dblclick(delay=60)
    expect(chat.locator(".wu-suggestion")).to_have_text("Try: two")
    reply = chat.locator(".wu-reply").first
    for tag, text in {"strong": "Bold", "td": "Tokyo", "[role=note]": "Note: 2 turns were left out."}.items():
        expect(reply.locator(tag)).to_have_text(text)
    assert reply.locator("pre").inner_text().rstrip() == "a\n  b"
    expect(reply.get_by_role("link", name="link")).to_have_attribute("target", "_blank")
    expect(reply).to_contain_text("$5 and $6")
    expect(reply.locator("img, i, mjx-container")).to_have_count(0)

    reply.locator("summary").click()
    send_by_double_click("slow")
    expect(chat.locator(".wu-reply").last).to_contain_text("Heard slow")
    expect(questions).to_have_text(["one", "slow"])

    box.fill("go on")
    send.click()
    streaming = chat.locator(".wu-reply", has_text="word")
    expect(streaming).to_be_visible()
    for row, selected in ((1, "Bold"), (5, "word")):
        chat.locator(".wu-log > *").nth(row).evaluate(SELECT_FOUR_LETTERS)
        expect(streaming).to_contain_text(f"{streaming.inner_text()} word word word")
        assert chat.evaluate("getSelection().toString()") == selected
    chat.get_by_role("button", name="Stop").dblclick(delay=60)
    unkept = chat.locator(".wu-unkept")
    expect(unkept).to_have_text([re.compile("^go on.*not kept"), re.compile("^word word.*not kept", re.S)])
    expect(box).to_have_value("go on")

    send_by_double_click("break")
    expect(chat.locator(".wu-error")).to_contain_text("The stream broke.")
    expect(unkept.last).to_contain_text("Half a reply")
    expect(send).to_be_enabled()
    expect(questions).to_have_count(4)
    expect(reply.locator(".wu-step-tool")).to_be_visible()


def test_a_chart_then_cards_that_are_edited_cancelled_and_stale(lab):
    ledger = Ledger(lab.folder / "ledger.db")
    ledger.add_expense("Rent", 78000, "home", date(2026, 3, 1))
    ledger.add_expense("Train pass", 9800, "transport", date(2026, 3, 2))
    chat, again = run(lab, cells.LEDGER_IN_A_FILE, "chat(app)").all()
    card = chat.locator(".wu-form")
    confirm = card.get_by_role("button", name="Confirm")

    def lunch():
        chat.get_by_placeholder("Write a message").fill("Lunch yesterday, 800 yen")
        chat.get_by_role("button", name="Send").click()
        expect(confirm).to_be_enabled()

    chat.locator(".wu-suggestion").click()
    expect(chat.locator(".wu-chart svg")).to_contain_text("78,000 yen")
    chat.locator(".wu-steps summary").click()
    expect(chat.locator(".wu-step-route")).to_contain_text("routes to spending")

    lunch()
    expect(card.get_by_label("Date")).to_have_value("2026-03-13")
    expect(card).to_contain_text("from “yesterday”")
    card.get_by_label("Amount").fill("lots")
    confirm.click()
    expect(card.get_by_role("alert")).to_contain_text("Not saved yet")
    expect(confirm).to_be_enabled()
    assert len(ledger.expenses()) == 2

    card.get_by_label("Category").select_option("fun")
    card.get_by_label("Amount").fill("")
    card.get_by_label("Amount").press_sequentially("¥1,250")
    confirm.dblclick()
    expect(chat.locator(".wu-answered")).to_contain_text("Confirmed")
    expect(card).to_have_count(0)
    assert ledger.expenses()[:-2] == [{"date": "2026-03-13", "item": "Lunch", "category": "fun", "amount": 1250}]

    lunch()
    card.get_by_role("button", name="Cancel").click()
    expect(chat.locator(".wu-answered").last).to_contain_text("Cancelled")
    assert len(ledger.expenses()) == 3

    lunch()
    lab.page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 1")
    lab.command("notebook:run-cell")
    again.get_by_role("button", name="Confirm").click()
    expect(again.locator(".wu-answered")).to_contain_text("Confirmed")
    confirm.click()
    expect(chat.locator(".wu-error")).to_contain_text("no longer waiting")
    expect(card).to_have_count(0)
    assert len(ledger.expenses()) == 4

    chat.get_by_role("button", name="Undo").click()  # Its card is no longer the last.
    expect(chat.locator(".wu-error").last).to_contain_text("Nothing was undone")
    again.get_by_role("button", name="Undo").click()
    expect(again.locator(".wu-answered")).to_contain_text("Undone")
    assert len(ledger.expenses()) == 3


def test_the_simulator_from_greeting_to_end_and_anew(lab):
    chat = run(lab, cells.TEAM)
    lit, variable = chat.locator(".wu-active text").first, chat.locator(".wu-variable")
    suggestion = chat.locator(".wu-suggestion")
    expect(lit).to_have_text("Root")
    expect(variable).to_have_text("username not set")

    suggestion.click()
    expect(chat.locator(".wu-changed")).to_have_text('username = "<b>Frank</b>"')
    suggestion.click()
    expect(lit).to_have_text("Weather")
    expect(chat.locator(".wu-changed")).to_have_count(0)

    steps = chat.locator(".wu-steps").last
    expect(steps.locator(".wu-step-tool")).to_be_hidden()
    steps.locator("summary").click()
    expect(steps.locator(".wu-step-handoff")).to_have_text("Root hands off to Weather")
    expect(steps.get_by_text('get_weather(city="London")')).to_be_visible()
    expect(steps.locator(".wu-step-tool")).to_contain_text("Cloudy, 15 °C")

    suggestion.click()
    expect(chat.locator(".wu-now")).to_have_text("Ended")
    expect(chat.locator(".wu-active")).to_have_count(0)
    expect(chat.locator("textarea")).to_be_disabled()

    chat.get_by_role("button", name="New conversation").click()
    expect(lit).to_have_text("Root")
    expect(variable).to_have_text("username not set")
    expect(chat.locator("textarea")).to_be_enabled()
