"""The ledger itself: a SQLite database of whole yen. It knows nothing of models."""

import sqlite3
import threading
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, Literal, get_args

from ...patterns.turns import ConversationError
from .dates import Period

Category = Literal["food", "transport", "home", "health", "fun", "clothes", "other"]
CATEGORIES: tuple[str, ...] = get_args(Category)
"""What an expense can be filed under."""
VERSION = 1
APPLICATION = 0x4C454447  # "LEDG". It tells a ledger from any other SQLite file.
_AMOUNT = "amount INTEGER NOT NULL CHECK (typeof(amount) = 'integer' AND amount > 0)"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS expenses (id INTEGER PRIMARY KEY, date TEXT, item TEXT, category TEXT, {_AMOUNT});
CREATE TABLE IF NOT EXISTS income (id INTEGER PRIMARY KEY, date TEXT, source TEXT, {_AMOUNT});
CREATE TABLE IF NOT EXISTS budgets (category TEXT PRIMARY KEY, {_AMOUNT});
CREATE TABLE IF NOT EXISTS shops (name TEXT PRIMARY KEY COLLATE NOCASE, category TEXT);
CREATE TABLE IF NOT EXISTS subscriptions (name TEXT PRIMARY KEY COLLATE NOCASE, {_AMOUNT});
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {VERSION};
COMMIT;
"""
Row = dict[str, Any]


class LedgerError(ConversationError):
    """The ledger's file cannot be used. It has been left as it was."""


class Ledger:
    """A household's accounts, in memory or in the file at `path`. Give `today` to stop its clock."""

    def __init__(self, path: str | Path | None = None, today: date | Callable[[], date] = date.today) -> None:
        self._today, self._lock, self._name = today, threading.Lock(), str(path or ":memory:")
        try:
            self._db = sqlite3.connect(self._name, check_same_thread=False, isolation_level=None)
            self._db.row_factory = sqlite3.Row
            if not self._db.execute("SELECT 1 FROM sqlite_master").fetchall():
                self._db.executescript(_SCHEMA)
        except sqlite3.Error as error:
            self.close()
            advice = "Name a ledger, or a new file in a folder that exists."
            raise LedgerError(f"{path} cannot be opened as a ledger ({error}). {advice}") from error
        [found] = self._run("SELECT * FROM pragma_application_id, pragma_user_version")
        if found["application_id"] != APPLICATION:
            self.close()
            raise LedgerError(f"{path} is a database of something else, and was left alone. Name another file.")
        if found["user_version"] != VERSION:
            self.close()
            raise LedgerError(
                f"{path} is a ledger in format {found['user_version']}, and this code reads format {VERSION}. "
                "Use the version of the course that made it, or name another file."
            )

    @property
    def today(self) -> date:
        return self._today() if callable(self._today) else self._today

    def expenses(self, period: Period | None = None) -> list[Row]:
        """Newest first, each with its `date`, `item`, `category` and `amount`."""
        return self._dated("SELECT date, item, category, amount FROM expenses", period)

    def income(self, period: Period | None = None) -> list[Row]:
        return self._dated("SELECT date, source, amount FROM income", period)

    def balance(self) -> int:
        return total(self.income()) - total(self.expenses())

    def budgets(self) -> dict[str, int]:
        return {row["category"]: row["amount"] for row in self._run("SELECT * FROM budgets ORDER BY category")}

    def shops(self) -> dict[str, str]:
        return {row["name"]: row["category"] for row in self._run("SELECT * FROM shops ORDER BY name")}

    def subscriptions(self) -> dict[str, int]:
        return {row["name"]: row["amount"] for row in self._run("SELECT * FROM subscriptions ORDER BY name")}

    def add_expense(self, item: str, amount: int, category: str, day: date) -> None:
        self._run("INSERT INTO expenses VALUES (NULL, ?, ?, ?, ?)", day.isoformat(), item, category, amount)

    def add_income(self, source: str, amount: int, day: date) -> None:
        self._run("INSERT INTO income VALUES (NULL, ?, ?, ?)", day.isoformat(), source, amount)

    def set_budget(self, category: str, amount: int) -> None:
        self._run("REPLACE INTO budgets VALUES (?, ?)", category, amount)

    def add_shop(self, name: str, category: str) -> None:
        self._run("REPLACE INTO shops VALUES (?, ?)", name, category)

    def add_subscription(self, name: str, amount: int) -> None:
        self._run("REPLACE INTO subscriptions VALUES (?, ?)", name, amount)

    def close(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    __del__ = close

    def _dated(self, select: str, period: Period | None) -> list[Row]:
        ends = (period.start, period.end) if period else (date.min, date.max)
        return self._run(f"{select} WHERE date BETWEEN ? AND ? ORDER BY date DESC, id DESC", *map(str, ends))

    def _run(self, statement: str, *values: object) -> list[Row]:
        try:
            with self._lock:
                return [dict(row) for row in self._db.execute(statement, values)]
        except sqlite3.Error as error:
            advice = "Nothing was saved. Check the file, and send your message again."
            raise LedgerError(f"The ledger {self._name} refused that ({error}). {advice}") from error


def total(rows: list[Row]) -> int:
    return sum(row["amount"] for row in rows)
