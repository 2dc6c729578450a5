"""Validation of the model's tool calls. The model quotes the user, and code reads the values from those words.

A quote may be partial, missing or made up. So it counts only where the message has it, it is widened to the whole
value, and any other number, currency or date in the message becomes a question.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from agents import FunctionTool, ModelResponse

from ...patterns.callbacks.responses import calls_of, read_arguments, response_text
from ...patterns.protocol import Call, ConversationError
from .amounts import HOW_MUCH, amounts_in, number_in, read_amount
from .database import CATEGORIES, Ledger
from .date_words import dates_in, without_dates
from .dates import WHICH_DAY, WHICH_PERIOD, in_english, period_of, read_day, read_period
from .subjects import mentions, named_in, subject_of
from .user_text import Unclear, folded

TRY_AGAIN = "I did not manage that, and nothing was saved. Could you put it another way?"
LONGEST_NAME = 80
Captions = dict[str, dict[str, str]]  # For each call's id, where each of its values came from.


@dataclass(frozen=True)
class UserMessage:
    """The user's message, the request before it, and the router's rewriting of the two."""

    text: str
    earlier: str = ""
    standalone: str = ""


def validate_response(
    response: ModelResponse, tools: Mapping[str, FunctionTool], said: UserMessage, ledger: Ledger, captions: Captions
) -> ModelResponse | str | None:
    """The result for an `after_model` callback: each call once, with valid arguments, or else words for the user."""
    calls = [item for item in response.output if item.type == "function_call"]
    if not calls:
        text = response_text(response).strip()  # Without a call, a model can only ask: any figure would be made up.
        return None if text.endswith(("?", "？")) and not looks_like_a_call(text) else TRY_AGAIN
    amounts = [folded(call.arguments.get("amount")) for call in calls_of(response)]
    unique: dict[tuple[str, str], Any] = {}
    for item in calls:
        tool, given = tools.get(item.name), read_arguments(item.arguments)
        if tool is None or given is None or given.keys() - tool.params_json_schema["properties"].keys():
            return TRY_AGAIN
        try:
            arguments, captions[item.call_id] = _validated_arguments(tool, given, amounts, said, ledger)
        except Unclear as question:
            return str(question)
        text = json.dumps(arguments, ensure_ascii=False)
        unique.setdefault((item.name, text), item.model_copy(update={"arguments": text}))
    reasoning = [item for item in response.output if item.type == "reasoning"]
    return replace(response, output=[*reasoning, *unique.values()])


def looks_like_a_call(text: str) -> bool:
    return bool(re.search(r"tool_call|[{\[]\s*[\"'{\]]|\b[a-z]+_[a-z]+\b", text))


def validate_edits(tools: Mapping[str, FunctionTool], ledger: Ledger, call: Call) -> dict[str, Any]:
    """A card's arguments after the user's edits. No second card will show them, so a date must be one very day."""
    schema, arguments = tools[call.name].params_json_schema, dict(call.arguments)
    for name in schema["properties"]:
        try:
            if name == "date" and (days := period_of(arguments.get(name), ledger.today)) and days.start != days.end:
                raise Unclear(f"I need one day, and I read that as {days}. {WHICH_DAY}")
            arguments |= _read_field(schema, name, arguments.get(name), ledger.today)
        except Unclear as question:
            raise ConversationError(f"Not saved yet. {question}", field=name) from None
    return arguments


def _validated_arguments(
    tool: FunctionTool, given: Mapping[str, Any], amounts: list[str], said: UserMessage, ledger: Ledger
) -> tuple[dict[str, Any], dict[str, str]]:
    """The call's arguments, and captions that say where they came from. Raises `Unclear` to ask the user first."""
    fields, today, captions = tool.params_json_schema["properties"], ledger.today, {}
    arguments = {name: given[name] for name in fields if given.get(name) not in (None, "")}
    quotes = {name: folded(arguments.get(name, "")) for name in fields}
    title = quotes.get("item") or quotes.get("source") or quotes.get("name", "")
    if tool.name == "add_subscription" and re.search(r"(?i)(a|per|each|/) ?(year|week)|annual|yearly|年額", said.text):
        raise Unclear("I keep subscriptions by the month. How much is it a month, in yen?")
    if "amount" in fields:
        arguments["amount"] = _amount(said, quotes["amount"], amounts, title)
        captions["amount"] = _caption(said, arguments["amount"])
    if "date" in fields:
        day = _day(said, quotes["date"], title, today)
        arguments["date"], captions["date"] = day or "today", _caption(said, day) if day else "no date given, so today"
    if "period" in fields or "first" in fields:
        subject = "search" if "search" in fields else "category"
        if not _user_named(said, subject_of(ledger, quotes[subject]), ledger):
            captions["left out"] = arguments.pop(subject)
        arguments.pop("period", None)
        arguments |= (_period if "period" in fields else _two_periods)(said, quotes, today)
    elif "category" in fields and tool.name != "set_budget" and quotes["category"] not in CATEGORIES:
        arguments["category"] = "other"  # The card shows it, and can change it.
    return _read_fields(tool, arguments, today), captions


def _read_fields(tool: FunctionTool, given: Mapping[str, Any], today: date) -> dict[str, Any]:
    schema, arguments = tool.params_json_schema, dict(given)
    for name in schema["properties"]:
        arguments |= _read_field(schema, name, arguments.get(name), today)
    return arguments


def _read_field(schema: Mapping[str, Any], name: str, value: Any, today: date) -> dict[str, Any]:
    """The argument as its tool needs it, or nothing if it is to stay as it is."""
    if name in ("amount", "date"):
        return {name: read_amount(value) if name == "amount" else read_day(value, today).isoformat()}
    if choices := schema["properties"][name].get("enum"):
        if folded(value) not in choices:
            raise Unclear(f"Which {name} is it? Choose from: {', '.join(choices)}.")
        return {name: folded(value)}
    if name in schema.get("required", []):
        words = " ".join(value.split()) if isinstance(value, str) else ""
        if not 0 < len(words) <= LONGEST_NAME:
            raise Unclear(f"What is the {name}? Give it in a few words.")
        return {name: words}
    return {}


def _amount(said: UserMessage, quote: str, every_quote: list[str], name: str) -> str:
    """The amount's words, from the message or the one that it builds on. Each number must belong to some call."""
    own = amounts_in(said.text)
    found = own or amounts_in(said.earlier if said.standalone else "")
    values = {number_in(words): words for words in found}
    if len(found) > 1 and (len(values) < len(found) or set(values) != set(map(number_in, every_quote))):
        raise Unclear(f"I see more than one number: {', '.join(found)[:80]}. How much in all, in yen?")
    words = own[0] if len(own) == 1 else values.get(number_in(quote))
    if not words or re.match(r"\d+ \d", words) and name.endswith(f" {words.split()[0]}"):  # As "bus 23 210 yen".
        raise Unclear(HOW_MUCH)
    return words


def _day(said: UserMessage, quote: str, name: str, today: date) -> str | None:
    """The date's words, or None if there are none. The entry's `name` may look like one: "Ruby Tuesday"."""
    found = dates_in(said.text, quote) or [
        words for words in dates_in(said.standalone) if words in folded(said.earlier)
    ]
    if len(found) > 1:
        raise Unclear(f"I see more than one date: {', '.join(found)[:80]}. Which day was it?")
    if found and found[0] in name and found[0] not in quote and "ago" not in in_english(found[0]):
        raise Unclear(f"{found[0]!r} may be a date, or part of the name. {WHICH_DAY}")
    if not found and _may_be_translated(quote, today):
        raise Unclear(WHICH_DAY)
    return found[0] if found else None


def _period(said: UserMessage, quotes: Mapping[str, str], today: date) -> dict[str, str]:
    """The `period` argument. With no period in the user's words there is none, and the tool's default stands."""
    quote = quotes["period"]
    found = _periods(said, quotes, quote) or [words for words in dates_in(said.earlier) if words == quote]
    if len(found) > 1:
        raise Unclear(f"Which period do you mean? To see both, say: compare {found[0]} with {found[1]}.")
    if not found and _may_be_translated(quote, today):
        raise Unclear(WHICH_PERIOD)
    for words in found or {quote} & {"this month", "all time"}:
        read_period(words, today)
        return {"period": words}
    return {}


def _two_periods(said: UserMessage, quotes: Mapping[str, str], today: date) -> dict[str, str]:
    """The periods to compare. If only one is named, the other is the current one of its kind, or the one before."""
    phrases = _periods(said, quotes, quotes["first"], quotes["second"]) or ["this month"]
    found = [re.sub("^(since|to|between) ", "", part) for each in phrases for part in re.split(" to | and ", each)]
    period, *_ = [read_period(words, today) for words in found]
    if len(found) > 2:
        raise Unclear("I can compare two periods at a time. Which two do you mean?")
    days = (period.end - period.start).days
    unit = "week" if days < 7 else "month" if days < 31 else "year"
    now, before = (f"this {unit}", f"last {unit}") if days else ("today", "yesterday")
    first, second, *_ = [*found, before] if len(found) == 2 or period.end >= today else [now, *found]
    return {"first": first, "second": second}


def _periods(said: UserMessage, quotes: Mapping[str, str], *period_quotes: str) -> list[str]:
    """The periods in the message, or in the router's rewriting if that only adds some from the request before."""
    own = dates_in(said.text, *period_quotes)
    for number in re.findall(r"\d+", without_dates(said.text)):
        if number not in re.findall(r"\d+", quotes.get("search") or quotes.get("category", "")) and number not in own:
            raise Unclear(f"I cannot place the {number[:20]} there. {WHICH_PERIOD}")
    rewritten = [words for words in dates_in(said.standalone) if words in folded(f"{said.text} {said.earlier}")]
    return rewritten if set(own) < set(rewritten) else own


def _may_be_translated(quote: str, today: date) -> bool:
    """Whether a quote that nobody typed may translate words that we cannot read. Digits are only made up."""
    return not re.search(r"\d|^(today|this month|all time)$", quote) and period_of(quote, today) is not None


def _user_named(said: UserMessage, subject: str, ledger: Ledger) -> bool:
    """Whether a search's subject is a category or something that the user named, and not the model's own idea."""
    for name in named_in(ledger, without_dates(said.text)):
        if not any(mentions(subject, word) for word in name.split()):
            raise Unclear(f"I lost track of {name!r} there. Could you ask again, about that alone?")
    whole = f"{said.text} {said.standalone} {said.earlier}"
    return subject in ("", *CATEGORIES) or any(mentions(whole, word) for word in subject.split())


def _caption(said: UserMessage, words: str) -> str:
    typed = re.search(re.escape(words), f"{said.text}\n{said.earlier}", re.IGNORECASE)
    return f"from “{typed[0] if typed else words}”"
