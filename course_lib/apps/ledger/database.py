"""The ledger itself: a SQLite database of whole yen. It knows nothing of models."""

import sqlite3
import threading
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, Literal, get_args

from ...patterns.protocol import ConversationError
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
    """The ledger's file cannot be used, or cannot be changed in that way. It has been left as it was."""


class Ledger:
    """A household's accounts, in memory or in the file at `path`. Give `today` to stop its clock."""

    def __init__(self, path: str | Path | None = None, today: date | Callable[[], date] = date.today) -> None:
        self._today, self._lock, self._name = today, threading.RLock(), str(path or ":memory:")
        self._writes = 0
        self.last_write: tuple[str, Row, list[Row]] | None = None  # Its table, its row, and any that it replaced.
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

    def add_expense(self, item: str, amount: int, category: str, day: date) -> int:
        """Like every write, it returns a ticket for `undo`."""
        return self._write("expenses", id=None, date=day.isoformat(), item=item, category=category, amount=amount)

    def add_income(self, source: str, amount: int, day: date) -> int:
        return self._write("income", id=None, date=day.isoformat(), source=source, amount=amount)

    def set_budget(self, category: str, amount: int) -> int:
        return self._write("budgets", category=category, amount=amount)

    def add_shop(self, name: str, category: str) -> int:
        return self._write("shops", name=name, category=category)

    def add_subscription(self, name: str, amount: int) -> int:
        return self._write("subscriptions", name=name, amount=amount)

    def undo(self, ticket: int | None = None) -> str:
        """Take back this object's last write, restore what it replaced, and say so. An older `ticket` is refused."""
        with self._lock:
            if self.last_write is None or ticket not in (None, self._writes):
                raise LedgerError(
                    "Nothing was undone. Only the last entry since the ledger was opened can be, and once."
                )
            table, row, replaced = self.last_write
            columns = [f"{column} = ?" for column in row]
            change = f"UPDATE {table} SET {', '.join(columns)}" if replaced else f"DELETE FROM {table}"
            self._run(f"{change} WHERE {' AND '.join(columns)}", *(v for r in [*replaced, row] for v in r.values()))
            self.last_write = None
            if not self._run("SELECT changes() AS rows")[0]["rows"]:
                raise LedgerError("Nothing was undone, because another program has changed that entry since.")
        return f"Undone: {_describe(row)}." + "".join(f" Back in its place: {_describe(old)}." for old in replaced)

    def close(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    __del__ = close

    def _write(self, table: str, **row: object) -> int:
        key = next(iter(row))
        with self._lock:
            replaced = self._run(f"SELECT * FROM {table} WHERE {key} = ?", row[key])
            self._run(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", *row.values())
            [saved] = self._run(f"SELECT * FROM {table} WHERE rowid = last_insert_rowid()")
            self.last_write, self._writes = (table, saved, replaced), self._writes + 1
            return self._writes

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


def _describe(row: Row) -> str:
    return ", ".join(f"¥{value:,}" if name == "amount" else value for name, value in row.items() if name != "id")


def total(rows: list[Row]) -> int:
    return sum(row["amount"] for row in rows)
