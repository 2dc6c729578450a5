"""An invented household's last four months, so that there is something to ask about."""

from collections.abc import Callable
from datetime import date

from .book import Ledger
from .dates import month_of

# The day of the month, the item, its category, and its price in this month and the three before.
_EXPENSES = [
    (1, "Rent", "home", (78000, 78000, 78000, 78000)),
    (1, "Train pass", "transport", (9800, 9800, 9800, 9800)),
    (2, "Groceries at Maple Market", "food", (6420, 5980, 7110, 6240)),
    (4, "Coffee at Corner Cafe", "food", (480, 520, 480, 450)),
    (5, "Film club", "fun", (1490, 1490, 1490, 1490)),
    (6, "Lunch", "food", (950, 1100, 880, 900)),
    (8, "Medicine at Hill Pharmacy", "health", (1860, 0, 2400, 0)),
    (9, "Groceries at Maple Market", "food", (7250, 6830, 5400, 6900)),
    (10, "Gym", "health", (6600, 6600, 6600, 6600)),
    (11, "Cinema", "fun", (3800, 0, 1900, 3800)),
    (12, "Taxi", "transport", (2300, 1700, 0, 3100)),
    (13, "Coffee at Corner Cafe", "food", (520, 480, 520, 480)),
    (16, "Groceries at Maple Market", "food", (5890, 7460, 6720, 8150)),
    (17, "Shoes", "clothes", (0, 8900, 0, 0)),
    (20, "Electricity", "home", (7400, 9200, 9900, 8100)),
    (22, "Dinner out", "food", (5600, 4800, 7200, 9400)),
    (24, "Books", "fun", (2640, 1980, 0, 3300)),
    (27, "Groceries at Maple Market", "food", (6100, 6350, 5870, 7700)),
]


def sample_ledger(today: date | Callable[[], date] = date.today) -> Ledger:
    """A new ledger in memory. The same `today` always gives the same entries, and none is later than it."""
    ledger = Ledger(today=today)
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
    return ledger
