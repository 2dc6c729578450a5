"""The ledger itself: a SQLite database of whole yen. It knows nothing of models."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, Literal, get_args

from ...patterns.protocol import ConversationError
from .dates import Period

Category = Literal["food", "transport", "home", "health", "fun", "clothes", "other"]
CATEGORIES: tuple[str, ...] = get_args(Category)
"""What an expense can be filed under."""
TABLES = ("expenses", "income", "budgets", "shops", "subscriptions")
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
_LAST_WRITE = "CREATE TABLE IF NOT EXISTS last_write (id INTEGER PRIMARY KEY AUTOINCREMENT, change TEXT)"
Row = dict[str, Any]


class LedgerError(ConversationError):
    """The ledger's file cannot be used, or cannot be changed in that way. It has been left as it was."""


class Ledger:
    """A household's accounts, in memory or in the file at `path`. Give `today` to stop its clock."""

    def __init__(self, path: str | Path | None = None, today: date | Callable[[], date] = date.today) -> None:
        self._today, self._lock, self._name = today, threading.RLock(), str(path or ":memory:")
        self.last_ticket: int | None = None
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

    def entries(self, table: str) -> list[Row]:
        """The rows of expenses, income, budgets, shops or subscriptions, the last saved first."""
        return self._run(f"SELECT * FROM {table} ORDER BY rowid DESC")

    def find(self, entry: str) -> tuple[str, Row]:
        """The table and the row of an entry as a card names it, such as "shop: Corner Cafe, food"."""
        for table in TABLES:
            if row := next((row for row in self.entries(table) if name_of(table, row) == entry), None):
                return table, row
        raise LedgerError(f"Nothing was changed, because the ledger has no entry “{entry[:150]}”. Ask for it again.")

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
        """Take back the last write, and say so. With no `ticket`, it must be this object's. An older one is refused."""
        with self._transaction():
            if not (found := self._run("SELECT change FROM last_write WHERE id = ?", ticket or self.last_ticket)):
                raise LedgerError("Nothing was undone. Only the ledger's last change can be, and once.")
            table, old, new = json.loads(found[0]["change"])
            self._swap(table, new, old)
            self._run("DELETE FROM last_write")
        back = f" Back in its place: {_describe(old)}." if old else ""
        return f"Undone: {_describe(new)}.{back}" if new else f"Put back: {_describe(old)}."

    def change(self, table: str, old: Row | None, new: Row | None) -> int:
        """Put one row in the place of another. Either may be None. Returns a ticket for `undo`."""
        with self._transaction():
            change = json.dumps([table, old, self._swap(table, old, new)])
            self._run("DELETE FROM last_write")
            self._run("INSERT INTO last_write (change) VALUES (?)", change)
            ticket = self.last_ticket = int(self._run("SELECT id FROM last_write")[0]["id"])
        return ticket

    def close(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    __del__ = close

    def _write(self, table: str, **row: object) -> int:
        key = next(iter(row))
        with self._lock:
            replaced = self._run(f"SELECT * FROM {table} WHERE {key} = ?", row[key])
            return self.change(table, replaced[0] if replaced else None, row)

    def _swap(self, table: str, old: Row | None, new: Row | None) -> Row | None:
        if old:
            self._run(f"DELETE FROM {table} WHERE {' AND '.join(f'{column} = ?' for column in old)}", *old.values())
            if not self._run("SELECT changes() AS rows")[0]["rows"]:
                raise LedgerError("Nothing was changed, because another program has changed that entry since.")
        if not new:
            return None
        self._run(f"INSERT INTO {table} ({', '.join(new)}) VALUES ({', '.join('?' * len(new))})", *new.values())
        return self._run(f"SELECT * FROM {table} WHERE rowid = last_insert_rowid()")[0]

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock, self._db:  # The connection rolls back after an error.
            self._run("BEGIN IMMEDIATE")
            self._run(_LAST_WRITE)
            yield
            self._run("COMMIT")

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


def name_of(table: str, row: Row) -> str:
    """How a card names an entry. It has every value, so an entry that has changed since no longer has this name."""
    return f"{table.removesuffix('s')}: {_describe(row)}"


def _describe(row: Row) -> str:
    return ", ".join(f"¥{value:,}" if name == "amount" else value for name, value in row.items() if name != "id")


def total(rows: list[Row]) -> int:
    return sum(row["amount"] for row in rows)
