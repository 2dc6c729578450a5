"""The router's intents and examples, and the tools that each intent's worker gets."""

import json
from pathlib import Path
from typing import Any

from ...patterns.routing.follow_ups import FollowUpRouter
from ...patterns.routing.router import UNCLEAR, Message, Route

# The second tool is insurance: if the router misses narrowly, the worker can still do the right thing.
WORKERS = {
    "spending": ("get_spending", "compare_spending"),
    "find": ("find_expenses", "get_spending"),
    "balance": ("get_balance", "get_spending"),
    "add_expense": ("add_expense", "add_income"),
    "set_budget": ("set_budget", "get_budgets"),
    "add_shop": ("add_shop", "list_shops"),
    "subscriptions": ("add_subscription", "list_subscriptions"),
    "change": ("correct_entry", "remove_entry"),
}
"""The names of the two tools that each intent's worker gets."""

MEANINGS = {
    "spending": "asks how much they spent, what something cost in total, or compares periods",
    "find": "asks to find, search, show or list past purchases",
    "balance": "asks for their account balance",
    "add_expense": "states an amount that they paid or received",
    "set_budget": "sets or asks about a budget or limit",
    "add_shop": "saves or lists shops and stores",
    "subscriptions": "adds or lists subscriptions and monthly services",
    "change": "corrects or deletes an entry that was saved",
    UNCLEAR: "greetings, thanks and any other subject",
}

# The message, the one before it, its intent, the tool that should answer, and its rewriting if it needs one.
_ROWS: dict[str, list[list[Any]]] = json.loads(Path(__file__).with_name("examples.json").read_bytes())
SORTING = _ROWS["sorting"]
EXAMPLES = SORTING + _ROWS["pointing"]


def _pairs(form: str) -> list[tuple[Message, Route]]:
    return [(Message(text, earlier), Route(intent, rewritten)) for text, earlier, intent, _, rewritten in _ROWS[form]]


ROUTER = FollowUpRouter(MEANINGS, _pairs("sorting"), _pairs("pointing"))
"""The `Router` that sorts the ledger's messages."""
