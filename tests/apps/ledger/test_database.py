import sqlite3
from contextlib import closing
from datetime import date

import pytest

from course_lib.apps.ledger import Ledger, LedgerError, sample_ledger


def test_a_file_starts_empty_and_keeps_its_entries(tmp_path):
    first = Ledger(tmp_path / "家計.db")
    assert first.expenses() == []
    first.add_expense("Robert'); DROP TABLE expenses", 800, "food", date(2026, 3, 1))
    first.add_income("Gift", 1000, date(2026, 3, 2))
    first.close()
    assert Ledger(tmp_path / "家計.db").balance() == 200


@pytest.mark.parametrize(("change", "problem"), [("user_version = 2", "format 2"), ("application_id = 0", "else")])
def test_another_format_or_database_is_refused_and_left_alone(tmp_path, change, problem):
    path = tmp_path / "ledger.db"
    Ledger(path).close()
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA {change}")
    before = path.read_bytes()
    with pytest.raises(LedgerError, match=problem):
        Ledger(path)
    assert path.read_bytes() == before


def test_a_text_file_and_a_missing_folder_are_explained(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("milk, eggs", encoding="utf-8")
    for path in (notes, tmp_path / "missing" / "ledger.db", tmp_path):
        with pytest.raises(LedgerError, match="cannot be opened"):
            Ledger(path)
    assert notes.read_text(encoding="utf-8") == "milk, eggs"


@pytest.mark.parametrize("amount", [0, -1, 1.5])
def test_the_database_holds_only_whole_positive_yen(amount):
    with pytest.raises(LedgerError, match="Nothing was saved"):
        Ledger().add_expense("Tea", amount, "food", date(2026, 3, 1))


@pytest.mark.parametrize("today", [date(2026, 1, 1), date(2024, 2, 29), date(2026, 12, 31)])
def test_the_sample_has_this_month_and_no_future(today):
    assert today.replace(day=1).isoformat() <= sample_ledger(today).expenses()[0]["date"] <= today.isoformat()


@pytest.mark.parametrize(
    ("write", "arguments", "old"),
    [
        ("set_budget", ("food", 1), "food, ¥35,000"),
        ("add_shop", ("CORNER CAFE", "fun"), "Corner Cafe, food"),
        ("add_subscription", ("gym", 1), "Gym, ¥6,600"),
    ],
)
def test_undo_restores_what_a_write_replaced(write, arguments, old):
    ledger, untouched = sample_ledger(), sample_ledger()
    assert ledger.undo(getattr(ledger, write)(*arguments)).endswith(f"Back in its place: {old}.")
    for read in (Ledger.budgets, Ledger.shops, Ledger.subscriptions):
        assert read(ledger) == read(untouched)


def test_the_samples_own_entries_cannot_be_undone():
    with pytest.raises(LedgerError, match="Nothing was undone"):
        sample_ledger().undo()


def test_undo_spares_what_another_program_has_written_since(tmp_path):
    mine, theirs = Ledger(tmp_path / "ledger.db"), Ledger(tmp_path / "ledger.db")
    mine.set_budget("food", 100)
    theirs.set_budget("food", 200)
    with pytest.raises(LedgerError, match="Nothing was undone"):
        mine.undo()
    assert mine.budgets() == {"food": 200}


def test_undo_spares_an_entry_that_was_changed_in_the_database_itself(tmp_path):
    ledger = Ledger(tmp_path / "ledger.db")
    ledger.set_budget("food", 100)
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as db, db:
        db.execute("UPDATE budgets SET amount = 200")
    with pytest.raises(LedgerError, match="another program"):
        ledger.undo()
    assert ledger.budgets() == {"food": 200}


def test_a_ticket_is_good_once_in_a_ledger_that_was_opened_again(tmp_path):
    path = tmp_path / "ledger.db"
    ticket = Ledger(path).add_expense("Tea", 300, "food", date(2026, 3, 1))
    assert Ledger(path).undo(ticket) == "Undone: 2026-03-01, Tea, food, ¥300."
    Ledger(path).add_expense("Cake", 500, "food", date(2026, 3, 1))
    with pytest.raises(LedgerError, match="Nothing was undone"):
        Ledger(path).undo(ticket)
    assert Ledger(path).balance() == -500


@pytest.mark.parametrize("amount", [None, 900])
def test_a_removal_or_a_correction_can_be_undone(amount):
    ledger = sample_ledger()
    before = ledger.entries("expenses")
    ticket = ledger.change("expenses", before[3], amount and before[3] | {"amount": amount})
    assert ledger.balance() == sample_ledger().balance() + before[3]["amount"] - (amount or 0)
    ledger.undo(ticket)
    assert ledger.entries("expenses") == before


def test_a_correction_that_is_refused_loses_nothing():
    ledger = sample_ledger()
    before = ledger.entries("expenses")
    with pytest.raises(LedgerError, match="Nothing was saved"):
        ledger.change("expenses", before[0], before[0] | {"amount": 0})
    assert ledger.entries("expenses") == before
