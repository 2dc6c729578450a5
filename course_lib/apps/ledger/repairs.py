"""What the finished app settles in code, from the parts of a message, before a worker sees it."""

import re
from collections.abc import Collection

from ...patterns.routing.router import UNCLEAR, Message, Route
from .changes import entry_of, has_word, values_in
from .database import TABLES, Ledger
from .messages import is_a_request
from .user_text import WORDS, Unclear, has_any

# The values that a follow-up can replace in a request of each intent.
_REPLACEABLE = {
    "spending": {"category", "date"},
    "find": {"category", "date"},
    "set_budget": {"category", "amount"},
}
# The model favours the first tool of a pair. A worker's hint speaks for the second.
HINTS = {"change": 'Use remove_entry for "get rid of that" or "take it out".'}
_LISTS = ("get_budgets", "list_subscriptions")


def reroute(ledger: Ledger, route: Route, message: Message) -> Route:
    """A message with nothing but new values, such as "900 instead" or "only food", belongs to the request before it.

    If that saved an entry, which a router cannot know, this corrects it. If not, it is that request again.
    """
    before, text = message.earlier_intent or UNCLEAR, message.text
    if before in (UNCLEAR, "change") or route.intent == UNCLEAR:
        return route
    fields = _fields_in(text, ledger)
    names_an_entry = "item" in fields or any(has_word(text, table) for table in TABLES)
    if not fields or names_an_entry:
        return route
    if before == "add_expense" and entry_of(message.earlier_call, ledger):
        is_another = has_any(text, WORDS["repeats"])
        return Route("change") if route.intent == before and not is_another else route
    if has_word(text, "verbs"):
        return route
    if route.intent == "change" or fields <= _REPLACEABLE.get(before, set()) and not is_a_request(text):
        return Route(before, route.standalone or f"{str(message.earlier).partition(' (')[0]} ({text})")
    return route


def fitting_tools(names: Collection[str], text: str, ledger: Ledger) -> list[str]:
    """A tool that only lists things has no place for the amount in a message, unless that is a question."""
    is_a_question = re.search("[?？]", text)
    return [name for name in names if name not in _LISTS or is_a_question or "amount" not in _fields_in(text, ledger)]


def _fields_in(text: str, ledger: Ledger) -> set[str]:
    try:
        return {field for field, _ in values_in(text, ledger.today)}
    except Unclear:  # The worker's validation will ask about it.
        return set()
