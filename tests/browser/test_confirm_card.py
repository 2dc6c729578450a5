"""The confirm card in JupyterLab, in Chromium: scripted replies, and the real ledger in a real file."""

from datetime import date

import pytest
from playwright.sync_api import expect

from course_lib.apps.ledger import Ledger
from tests.browser.scripted_ledger import SCRIPT_THE_APP

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

APP = (
    """
import json
from datetime import date
from course_lib import chat
from course_lib.apps.ledger import Ledger, conversation
from course_wire.connection.script_block import call, scripted

REPLIES = {
    "How much did I spend this month?": ("spending", call("get_spending")),
    "Lunch yesterday, 800 yen": ("add_expense", call("add_expense", item="Lunch", amount=800, category="food")),
}
app = conversation(Ledger("ledger.db", date(2026, 3, 14)))
"""
    + SCRIPT_THE_APP
    + "chat(app, suggestions=list(REPLIES))"
)


def test_a_chart_then_cards_that_are_edited_cancelled_and_stale(lab):
    ledger = Ledger(lab.folder / "ledger.db")
    ledger.add_expense("Rent", 78000, "home", date(2026, 3, 1))
    ledger.add_expense("Train pass", 9800, "transport", date(2026, 3, 2))
    lab.write("scratch", APP, "chat(app)")
    lab.open("scratch")
    lab.run_all()
    chat, again = lab.page.locator(".wu-chat").first, lab.page.locator(".wu-chat").nth(1)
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
    assert lab.errors() == []
