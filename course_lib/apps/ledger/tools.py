"""The fourteen tools. Seven read; the seven that write wait for the user's yes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from agents import FunctionTool, RunContextWrapper, function_tool

from . import reports
from .amounts import read_amount
from .changes import corrected, read_values
from .database import Category, Ledger, LedgerError, Row, name_of
from .dates import read_day, read_period
from .user_text import WORDS, Unclear, listed

CHANGING = ("correct_entry", "remove_entry")
WRITING = ("add_expense", "add_income", "set_budget", "add_shop", "add_subscription", *CHANGING)
"""The names of the tools that change the ledger, and so need a yes."""
_GUIDE = "\n".join(f"{category}: {', '.join(listed(things))}" for category, things in WORDS["examples"].items())


def build_tools(ledger: Ledger) -> dict[str, FunctionTool]:
    """The ledger's fourteen tools by name, all working on `ledger`."""

    def get_spending(period: str = "this month", category: str = "") -> Row:
        """Get one total: how much was spent in a single period."""
        return reports.spending(ledger, read_period(period, ledger.today), category)

    def compare_spending(first: str = "this month", second: str = "last month", category: str = "") -> Row:
        """Compare spending in two periods. Use it for comparing, for more or less than, or for two months."""
        periods = read_period(first, ledger.today), read_period(second, ledger.today)
        return reports.comparison(ledger, *periods, category)

    def find_expenses(search: str = "", period: str = "all time") -> Row:
        """Find, show or list past purchases and payments, with their dates."""
        return reports.found(ledger, read_period(period, ledger.today), search)

    def get_balance() -> Row:
        """Tell how much money the user has left."""
        return reports.balance(ledger)

    def add_expense(item: str, amount: int, category: Category, date: str = "today") -> Row:
        """Record money going out: the user bought something, or paid a bill or a fare."""
        day = read_day(date, ledger.today)
        ticket = ledger.add_expense(item, read_amount(amount), category, day)
        return {"reply": f"Saved: {item}, ¥{amount:,}, {category}, {day}.", "undo": ticket}

    def add_income(source: str, amount: int, date: str = "today") -> Row:
        """Record money coming in: the user received, earned, won or sold something, or got a salary or gift."""
        day = read_day(date, ledger.today)
        ticket = ledger.add_income(source, read_amount(amount), day)
        return {"reply": f"Saved as income: {source}, ¥{amount:,}, {day}.", "undo": ticket}

    def set_budget(category: Literal[Category, "total"], amount: int) -> Row:
        """Change a monthly budget to a new amount that the user gives."""
        ticket = ledger.set_budget(category, read_amount(amount))
        return {"reply": f"Saved: the {category} budget is ¥{amount:,} a month.", "undo": ticket}

    def get_budgets() -> Row:
        """Answer when the user is asking about a budget: what it is, what is left, or if they are over it."""
        return reports.budgets(ledger)

    def add_shop(name: str, category: Category) -> Row:
        """Save a new shop by its name."""
        return {"reply": f"Saved the shop {name} ({category}).", "undo": ledger.add_shop(name, category)}

    def list_shops() -> Row:
        """Answer when the user is asking about their shops, or wants a list of them."""
        return reports.shops(ledger)

    def add_subscription(name: str, amount: int) -> Row:
        """Save a new subscription, with its monthly price."""
        ticket = ledger.add_subscription(name, read_amount(amount))
        return {"reply": f"Saved the subscription {name}, at ¥{amount:,} a month.", "undo": ticket}

    def list_subscriptions() -> Row:
        """Answer when the user is asking about their subscriptions, or what they cost."""
        return reports.subscriptions(ledger)

    def correct_entry(
        entry: str,
        item: str | None = None,
        amount: int | None = None,
        category: Literal[Category, "total"] | None = None,
        date: str | None = None,
    ) -> Row:
        """Correct a mistake: change the amount, date, name or category of an entry."""
        table, old = ledger.find(entry)
        changes = {"item": item, "amount": amount, "category": category, "date": date}
        new = corrected(old, read_values(changes, ledger.today))
        return {"reply": f"Corrected the {name_of(table, new)}.", "undo": ledger.change(table, old, new)}

    def remove_entry(entry: str) -> Row:
        """Delete it, remove it, erase it, cancel it or get rid of it."""
        return {"reply": f"Removed the {entry}.", "undo": ledger.change(*ledger.find(entry), None)}

    functions: list[Callable[..., Row]] = [
        *(get_spending, compare_spending, find_expenses, get_balance, add_expense, add_income),
        *(set_budget, get_budgets, add_shop, list_shops, add_subscription, list_subscriptions),
        *(correct_entry, remove_entry),
    ]
    return {function.__name__: _tool(function) for function in functions}


def as_shown(tool: FunctionTool) -> FunctionTool:
    """The tool as a worker is shown it: with the amount in the user's words, and examples of each category."""
    schema = tool.params_json_schema
    fields = dict(schema["properties"])
    if tool.name in CHANGING:  # Code finds the entry, which the model has never seen.
        return replace(tool, params_json_schema=schema | {"properties": {}, "required": []})
    if "amount" not in fields:
        return tool
    fields["amount"] = fields["amount"] | {"type": "string"}
    if tool.name == "add_expense":
        fields["category"] = fields["category"] | {"description": _GUIDE}
    return replace(tool, params_json_schema=schema | {"properties": fields})


def _tool(function: Callable[..., Row]) -> FunctionTool:
    """A function tool that is not strict, so that the model may leave out what the user did not say."""
    writes = function.__name__ in WRITING
    return function_tool(function, strict_mode=False, needs_approval=writes, failure_error_function=_error_text)


def _error_text(context: RunContextWrapper[Any], error: Exception) -> str:
    if isinstance(error, Unclear | LedgerError):
        return str(error)
    return "I could not do that, and nothing was saved. Could you put it another way?"
