"""Validation of the model's tool calls. The model picks the tool, and code reads its values from the user's own words.

The model's arguments may be partial, missing or made up, so they serve only as a second opinion on those words.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from agents import FunctionTool, ModelResponse

from ...patterns.callbacks.responses import calls_of, read_arguments, response_text
from ...patterns.protocol import Call, ConversationError
from .amounts import number_in, read_amount
from .changes import corrected, read_change
from .database import CATEGORIES, Ledger
from .dates import WHICH_DAY, period_of, read_day
from .messages import UserMessage, read_entry, read_question, refuse_other_times
from .parts import cannot_place, split
from .subjects import usual_category
from .tools import CHANGING
from .user_text import Unclear, folded

TRY_AGAIN = "I did not manage that, and nothing was saved. Could you put it another way?"
LONGEST_NAME = 80
Captions = dict[str, dict[str, str]]  # For each call's id, where each of its values came from.


def validate_response(
    response: ModelResponse, tools: Mapping[str, FunctionTool], said: UserMessage, ledger: Ledger, captions: Captions
) -> ModelResponse | str | None:
    """The result for an `after_model` callback: each call once, with valid arguments, or else words for the user."""
    calls = [item for item in response.output if item.type == "function_call"]
    if not calls:
        text = response_text(response).strip()  # Without a call, a model can only ask: any figure would be made up.
        return None if text.endswith(("?", "？")) and not looks_like_a_call(text) else TRY_AGAIN
    amounts = {number_in(folded(call.arguments.get("amount"))) for call in calls_of(response)}
    pieces = re.split(r",? and |, |、|;", said.text)
    clauses = {number_in(clause): clause for clause in pieces}
    is_a_list = len(pieces) == len(amounts) > 1 and amounts == clauses.keys()
    unique: dict[tuple[str, str], Any] = {}
    for item in calls:
        tool, given = tools.get(item.name), read_arguments(item.arguments)
        if tool is None or given is None or given.keys() - tool.params_json_schema["properties"].keys():
            return TRY_AGAIN
        try:
            own = said
            if is_a_list:  # Each purchase has a call, and a clause of its own.
                own = UserMessage(clauses[number_in(folded(given.get("amount")))], said.text, said.text)
            arguments, captions[item.call_id] = _validated_arguments(tool, given, own, ledger)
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
    name = "entry"
    try:
        entry = ledger.find(str(arguments.get(name)))[1] if call.name in CHANGING else None
        for name in schema["properties"]:
            if entry and (name == "entry" or name not in arguments):
                continue
            if name == "date" and (days := period_of(arguments.get(name), ledger.today)) and days.start != days.end:
                raise Unclear(f"I need one day, and I read that as {days}. {WHICH_DAY}")
            arguments |= _read_field(schema, name, arguments.get(name), ledger.today)
            if entry:
                corrected(entry, {name: arguments[name]})
    except Unclear as question:
        raise ConversationError(f"Not saved yet. {question}", field=name) from None
    return arguments


def _validated_arguments(
    tool: FunctionTool, given: Mapping[str, Any], said: UserMessage, ledger: Ledger
) -> tuple[dict[str, Any], dict[str, str]]:
    """The call's arguments, and captions that say where they came from. Raises `Unclear` to ask the user first."""
    if tool.name in CHANGING:
        return read_change(said, ledger, tool.name == "remove_entry")
    schema, captions = tool.params_json_schema, dict[str, str]()
    fields = schema["properties"]
    arguments = {name: given[name] for name in fields if given.get(name) not in (None, "")}
    named = next((name for name in ("item", "source", "name", "search", "category") if name in fields), "")
    quote = folded(arguments.get(named, ""))[:LONGEST_NAME]
    if "amount" in fields:
        words, arguments["amount"], day = read_entry(said, quote, ledger.today)
        captions["amount"] = f"from “{arguments['amount']}”"
        if "date" in fields:
            arguments["date"], captions["date"] = day or "today", f"from “{day}”" if day else "no date given, so today"
        else:
            refuse_other_times([day] if day else [], ledger.today, "this month")
        arguments[named] = words if named != "category" or words in CATEGORIES else arguments.get(named)
    elif "period" in fields or "first" in fields:
        subject, periods = read_question(said, quote, ledger, "first" in fields)
        arguments = dict(zip(["period"] if "period" in fields else ["first", "second"], periods, strict=False))
        arguments |= {named: subject} if subject else {}
    elif tool.name == "add_shop":
        if amounts := split(folded(said.text).replace(quote, " ", 1), ledger.today, True).amounts:
            raise cannot_place(amounts[0])
    elif tool.name.startswith(("get_", "list_")):
        now = "today" if tool.name == "get_balance" else "this month"
        refuse_other_times(split(said.text, ledger.today, False).dates, ledger.today, now)
    if named == "item" and (usual := usual_category(ledger, arguments["item"])):
        arguments["category"], captions["category"] = usual, "as you filed it before"
    elif "category" in fields and named in ("item", "name") and folded(arguments.get("category")) not in CATEGORIES:
        arguments["category"] = "other"  # The card shows it, and can change it.
    for name in fields:
        arguments |= _read_field(schema, name, arguments.get(name), ledger.today)
    return {name: arguments[name] for name in fields if name in arguments}, captions


def _read_field(schema: Mapping[str, Any], name: str, value: Any, today: date) -> dict[str, Any]:
    """The argument as its tool needs it, or nothing if it is to stay as it is."""
    if name in ("amount", "date"):
        return {name: read_amount(value) if name == "amount" else read_day(value, today).isoformat()}
    field = schema["properties"][name]
    if choices := field.get("anyOf", [field])[0].get("enum"):
        if folded(value) not in choices:
            raise Unclear(f"Which {name} is it? Choose from: {', '.join(choices)}.")
        return {name: folded(value)}
    if name == "item" or name in schema.get("required", []):
        words = " ".join(value.split()) if isinstance(value, str) else ""
        if not 0 < len(words) <= LONGEST_NAME:
            raise Unclear(f"What is the {name}? Give it in a few words.")
        return {name: words}
    return {}
