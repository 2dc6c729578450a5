"""An invented household's last four months, so that there is something to ask about."""

import json
from collections.abc import Callable
from datetime import date
from pathlib import Path

from .database import Ledger
from .dates import month_of

# The day of the month, the item, its category, and its price in this month and the three before.
_EXPENSES = json.loads(Path(__file__).with_name("sample_expenses.json").read_bytes())


def sample_ledger(today: date | Callable[[], date] = date.today) -> Ledger:
    """A new ledger in memory. The same `today` always gives the same entries, and none is later than it."""
    return add_sample_data(Ledger(today=today))


def add_sample_data(ledger: Ledger) -> Ledger:
    for back in (3, 2, 1, 0):
        first = month_of(ledger.today, back).start
        ledger.add_income("Salary", 210000, first)
        for day, item, category, prices in _EXPENSES:
            if prices[back] and first.replace(day=day) <= ledger.today:
                ledger.add_expense(item, prices[back], category, first.replace(day=day))
    for category, amount in {"food": 35000, "fun": 8000, "transport": 12000}.items():
        ledger.set_budget(category, amount)
    for name, category in {"Maple Market": "food", "Corner Cafe": "food", "Hill Pharmacy": "health"}.items():
        ledger.add_shop(name, category)
    for name, amount in {"Film club": 1490, "Gym": 6600}.items():
        ledger.add_subscription(name, amount)
    ledger.last_ticket = None  # The user made none of these, so there is nothing to undo.
    return ledger
