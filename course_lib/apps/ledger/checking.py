"""Between the model and the tools. The model chooses the call; code reads its amount and dates in the user's words."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from agents import FunctionTool, ModelResponse

from ...patterns.responses import read_arguments, response_text
from ...patterns.turns import Call, ConversationError
from .amounts import HOW_MUCH, amount_in, read_amount
from .book import CATEGORIES
from .dates import dates_in, period_in, read_day, read_period
from .user_text import Unclear, plain

AGAIN = "I did not manage that, and nothing was saved. Could you put it another way?"
LONGEST_NAME = 80


@dataclass(frozen=True)
class UserWords:
    """The user's message, the request before it, and the router's rewriting of the two."""

    text: str
    earlier: str = ""
    standalone: str = ""


def checked(
    response: ModelResponse, tools: Mapping[str, FunctionTool], said: UserWords, today: date
) -> ModelResponse | str | None:
    """What an `after_model` callback should return: each call once and settled, or else words for the user."""
    calls = [item for item in response.output if item.type == "function_call"]
    if not calls:
        text = response_text(response).strip()  # Without a call, a model can only ask: any figure would be made up.
        return None if text.endswith(("?", "？")) and not looks_like_a_call(text) else AGAIN
    settled: dict[tuple[str, str], Any] = {}
    for item in calls:
        arguments = read_arguments(item.arguments)
        if item.name not in tools or arguments is None:
            return AGAIN
        try:
            text = json.dumps(settle(tools[item.name], arguments, said, today), ensure_ascii=False)
        except Unclear as question:
            return str(question)
        settled.setdefault((item.name, text), item.model_copy(update={"arguments": text}))
    thoughts = [item for item in response.output if item.type == "reasoning"]
    return replace(response, output=[*thoughts, *settled.values()])


def looks_like_a_call(text: str) -> bool:
    return bool(re.search(r"tool_call|[{\[]\s*[\"'{\]]|\b[a-z]+_[a-z]+\b", text))


def settle(tool: FunctionTool, given: Mapping[str, Any], said: UserWords, today: date) -> dict[str, Any]:
    """The arguments with which the call may go ahead. Raises `Unclear` if the user has to be asked first."""
    fields = tool.params_json_schema.get("properties", {})
    arguments = {name: given[name] for name in fields if given.get(name) not in (None, "")}
    if "amount" in fields:
        arguments["amount"] = _amount(said, given.get("amount"))
    if tool.name == "add_subscription" and re.search(r"(a|per|each|/) ?(year|week)|annual|yearly|年額", said.text):
        raise Unclear("I keep subscriptions by the month. How much is it a month, in yen?")
    if "date" in fields:
        arguments["date"] = _day(said, str(given.get("date") or ""))
    if "period" in fields:
        arguments |= _period(said, str(arguments.pop("period", "")), today)
    if "first" in fields:
        arguments |= _two_periods(said, today)
    for name in ("category", "search"):
        if name in arguments and "enum" not in fields[name] and not _was_said(str(arguments[name]), said):
            del arguments[name]
    if "enum" in fields.get("category", {}) and tool.name != "set_budget":
        known = plain(arguments.get("category")) in fields["category"]["enum"]
        arguments["category"] = arguments["category"] if known else "other"  # The card shows it, and can change it.
    return _valid(tool, arguments, today)


def review(tools: Mapping[str, FunctionTool], call: Call, today: date) -> dict[str, Any]:
    """A card's arguments after the user's edits, which are read as a message would be."""
    try:
        return _valid(tools[call.name], call.arguments, today)
    except Unclear as question:
        raise ConversationError(f"Not saved yet. {question}") from None


def _valid(tool: FunctionTool, given: Mapping[str, Any], today: date) -> dict[str, Any]:
    schema, arguments = tool.params_json_schema, dict(given)
    for name, spec in schema.get("properties", {}).items():
        value = arguments.get(name)
        if name == "amount":
            arguments[name] = read_amount(value)
        elif name == "date":
            arguments[name] = read_day(value, today).isoformat()
        elif "enum" in spec:
            arguments[name] = plain(value)
            if arguments[name] not in spec["enum"]:
                raise Unclear(f"Which {name} is it? Choose from: {', '.join(spec['enum'])}.")
        elif name in schema.get("required", []):
            arguments[name] = " ".join(value.split()) if isinstance(value, str) else ""
            if not 0 < len(arguments[name]) <= LONGEST_NAME:
                raise Unclear(f"What is the {name}? Give it in a few words.")
    return arguments


def _was_said(subject: str, said: UserWords) -> bool:
    """A read may be narrowed to a category, or to something that the user named; not to what the model thought of."""
    whole = plain(f"{said.text} {said.standalone} {said.earlier}")
    return plain(subject) in CATEGORIES or any(word[:4] in whole for word in plain(subject).split())


def _amount(said: UserWords, hint: object) -> int:
    """Only an amount that the user typed. One from the request before counts if this one builds on it."""
    if (amount := amount_in(said.text, hint)) is not None:
        return amount
    if said.standalone and (amount := amount_in(said.earlier, hint)) is not None and amount == read_amount(hint):
        return amount
    raise Unclear(HOW_MUCH)


def _day(said: UserWords, hint: str) -> str:
    """A model has no calendar, so a date in digits that the user never typed is made up."""
    carried = [words for words in dates_in(said.standalone) if words in dates_in(said.earlier)]
    found = dates_in(said.text) or carried
    if len(found) > 1:
        raise Unclear(f"I see more than one date there: {', '.join(found)}. Which day was it?")
    return found[0] if found else hint if hint.isascii() and dates_in(hint) and not re.search(r"\d", hint) else "today"


def _period(said: UserWords, hint: str, today: date) -> dict[str, str]:
    """A period in the model's words stands only if the user's own name none. With neither, the tool's default does."""
    words = period_in(said.text) or period_in(said.standalone)
    if words is None and len(found := dates_in(said.text)) > 1 and plain(hint) not in found:
        raise Unclear(f"Which period do you mean? To see both, say: compare {found[0]} with {found[1]}.")
    if words is None and dates_in(hint):  # Digits from the model can only stand for the earlier message's period.
        words = period_in(said.earlier) if re.search(r"\d", hint) else hint
    if words is None and re.search(r"quarter|summer|winter|spring|autumn|fortnight", plain(said.text)):
        words = hint or said.text
    if words is None:
        return {}
    read_period(words, today)
    return {"period": words}


def _two_periods(said: UserWords, today: date) -> dict[str, str]:
    """Where only one is named, the other is the current one of its kind, or else the one before."""
    found = max(dates_in(said.text), dates_in(said.standalone), key=len) or ["this month"]
    if len(found) > 1:
        return {"first": found[0], "second": found[1]}
    period = read_period(found[0], today)
    length = period.end - period.start
    unit = "week" if length < timedelta(7) else "month" if length < timedelta(31) else "year"
    now, before = (f"this {unit}", f"last {unit}") if length else ("today", "yesterday")
    return {"first": found[0], "second": before} if period.end >= today else {"first": now, "second": found[0]}
