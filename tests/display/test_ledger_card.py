"""The ledger's card in the notebook's chat and in the terminal. The replies are scripted."""

import io
import json
import sys
from datetime import date

import pytest

from course_kit.project.chat import terminal
from course_lib.apps import ledger, weather
from course_lib.display import confirm
from course_lib.display.chat_box import ChatBox
from course_lib.display.confirm import ConfirmCard
from course_lib.display.turns import confirm_card
from course_lib.patterns.protocol import Pending
from course_wire.connection.script_block import scripted
from course_wire.scripted_replies import call

LUNCH = ('{"intent": "add_expense"}', call("add_expense", item="Lunch", amount=1, category="food"))


@pytest.fixture
def book(monkeypatch):
    monkeypatch.setattr(confirm, "EDIT_DELAY", 0)
    return ledger.Ledger(today=date(2026, 3, 18))


def html_in(widget):
    return getattr(widget, "value", None) or "".join(str(html_in(child)) for child in getattr(widget, "children", ()))


@pytest.mark.anyio
async def test_a_card_shows_the_words_then_the_edit_and_can_be_undone(book):
    box = ChatBox(ledger.conversation(book))
    with scripted(*LUNCH):
        await box.send("Lunch, 1 200 yen")
    assert "from “1 200 yen”" in html_in(box.card.widget) and "no date given" in html_in(box.card.widget)
    box.card.controls["date"].value = "hier"
    await box.resolve(box.card, True)
    box.draw()
    card = box.log.children[box.log.children.index(box.undo_button) - 1].value
    assert "2026-03-17" in card and "from “hier”" in card and "no date given" not in card and book.expenses()
    await box.undo()
    box.draw()
    assert not book.expenses() and box.undo_button not in box.log.children
    assert "Undone: 2026-03-17, Lunch, food, ¥1,200." in html_in(box.log) and "Confirmed" not in html_in(box.log)


@pytest.mark.anyio
async def test_a_cancelled_card_has_nothing_to_undo(book):
    box = ChatBox(ledger.conversation(book))
    with scripted(*LUNCH):
        await box.send("Lunch 800")
    await box.resolve(box.card, False)
    box.draw()
    assert box.undo_button not in box.log.children


def test_a_caption_stays_text():
    pending = Pending("id", "pay", {"amount": 1}, {"x-captions": {"amount": "<img src=x>\x1b"}})
    still = confirm_card(pending)
    for html in (still.rich, html_in(ConfirmCard(pending, print).widget)):
        assert "&lt;img" in html and "<img" not in html
    assert "\x1b" not in still.text


def test_the_terminal_shows_the_words_and_undoes_once(book, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("Lunch 800 yen last Fri\ny\n/undo\n/undo\n"))
    with scripted(*LUNCH):
        terminal.run(ledger.conversation(book))
    out, err = capsys.readouterr()
    assert "2026-03-13  (from “last Fri”)" in err and "/undo takes that back" in err and "Nothing was undone" in err
    assert "Undone: 2026-03-13, Lunch" in out and not book.expenses()


def test_undo_in_another_app_is_an_error_and_no_message(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("/undo\n"))
    terminal.run(weather.conversation(), as_json=True)
    assert "Nothing can be undone" in json.loads(capsys.readouterr().out)["error"]
