"""Corrections and removals: which entry a message means, and what is to change in it."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from ...patterns.protocol import Step
from ...patterns.runs.card_outcomes import was_not_run
from .amounts import read_amount
from .database import CATEGORIES, TABLES, Ledger, Row, name_of
from .dates import read_day, read_period
from .messages import UserMessage
from .parts import DATE, MONEY, check_length, phrases, split
from .subjects import CATEGORY_OF, mentions
from .user_text import WORDS, Unclear, any_of, folded, has_any, listed

WHICH_ENTRY = "Which entry do you mean? For example: delete yesterday's lunch, or change the taxi to 900."
WHAT_CHANGE = "What should change? For example: change the taxi to 900."
_WORDS = WORDS["changes"]
_RENAMED = re.compile(
    rf"(?i){any_of(listed(_WORDS['rename']))}(?:.*? (?:to|as|en)| it| that) "
    r"(?!to |as )(?P<name>\w.*?)(?:,? please)?[.!?]*$"
)
Value = tuple[str, str]  # A field, and the user's words for its value.


def read_change(said: UserMessage, ledger: Ledger, removes: bool) -> tuple[Row, dict[str, str]]:
    """The arguments of `remove_entry` or `correct_entry`, and their captions. Each value is an old one or a new one."""
    text, values = said.text, values_in(said.text, ledger.today)
    tables = [table for table in TABLES if has_word(text, table)]
    recent = [(table, row) for table, row in entry_of(said.earlier_call, ledger) if table in tables or not tables]
    new = [] if removes else _new_values(text, values, bool(recent))
    old = [value for place, value in enumerate(values) if place not in new]
    rows = recent + [(table, row) for table in tables or TABLES[:2] for row in ledger.entries(table)]
    old += [("item", thing) for thing in listed(WORDS["things"]) if _is_named(thing, text, rows)]
    if not (old or recent or tables or has_word(text, "last")) or removes and has_word(text, "contrast"):
        raise Unclear(WHICH_ENTRY)
    for value in old:
        if not (rows := [(table, row) for table, row in rows if _fits(row, value, ledger.today)]):
            raise Unclear(f"I found no such entry with “{value[1][:40]}”, so I have done nothing. {WHICH_ENTRY}")
    if not rows:
        raise Unclear(f"There is no such entry yet. {WHICH_ENTRY}")
    (table, row), alike = rows[0], len({str(each) for each in rows})
    captions = {"entry": f"the last saved, of {alike} that fit" if old and alike > 1 else "as it is now"}
    if removes:
        return {"entry": name_of(table, row)}, captions
    changes = dict(values[place] for place in new)
    if len(changes) < len(new) or (after := corrected(row, read_values(changes, ledger.today))) == row:
        raise Unclear(f"I have the {name_of(table, row)}. {WHAT_CHANGE}")
    fields = {_field(column): value for column, value in after.items() if column != "id"}
    return {"entry": name_of(table, row)} | fields, captions | {name: f"from “{changes[name]}”" for name in changes}


def corrected(row: Row, changes: Mapping[str, Any]) -> Row:
    """The row with each of the `changes` that is not None. Raises `Unclear` if such a row cannot have one."""
    columns = {_field(column): column for column in row}
    given = {name: value for name, value in changes.items() if value is not None}
    for name, value in given.items():
        if name not in columns or (name, value) == ("category", "total") and "item" in columns:
            raise Unclear(f"That entry cannot have the {name} “{value}”. {WHAT_CHANGE}")
    return row | {columns[name]: value for name, value in given.items()}


def values_in(text: str, today: date) -> list[Value]:
    """Each date, amount, category and item that a message names, in order."""
    check_length(text)
    if renamed := _RENAMED.search(text):  # A new name is taken whole, whatever words it has.
        return [*values_in(text[: renamed.start("name")], today), ("item", renamed["name"])]
    parts = split(re.sub(any_of(listed(*_WORDS.values())), ",", text), today, True)
    read = {DATE: ("date", iter(parts.dates)), MONEY: ("amount", iter(parts.amounts))}
    values: list[Value] = []
    for piece in re.split(f"([{DATE}{MONEY},])", parts.rest):
        if piece in read:
            values.append((read[piece][0], next(read[piece][1])))
        for words in phrases(piece):
            category = CATEGORY_OF.get(folded(words), folded(words))
            values.append(("category", category) if category in CATEGORIES else ("item", words))
    return values


def _new_values(text: str, values: list[Value], is_just_saved: bool) -> list[int]:
    """The places of the values that the entry is to get. The others say which entry it is."""
    fields = [field for field, _ in values]
    places = [place for place, field in enumerate(fields) if field != "item" or has_word(text, "rename")]
    if has_word(text, "contrast"):  # "900, not 800", or "not 800 but 900".
        twice = [place for place, field in enumerate(fields) if fields.count(field) == 2]
        before = re.split(any_of(listed(_WORDS["contrast"])), text)[0]
        return [twice[0] if folded(values[twice[0]][1]) in folded(before) else twice[-1]] if twice else []
    is_all_new = is_just_saved and len(set(fields)) == len(fields) == len(places)
    return places if is_all_new else places[-1:]


def entry_of(call: Step | None, ledger: Ledger) -> list[tuple[str, Row]]:
    """The entry that the call before has saved, or has offered to change, if it is there."""
    if call is None or "amount" not in call.arguments and not {"name", "entry"} & call.arguments.keys():
        return []
    rows = [(table, row) for table in TABLES for row in ledger.entries(table)]
    if was_not_run(call.result):
        return [(table, row) for table, row in rows if name_of(table, row) == call.arguments.get("entry")][:1]
    saved = {value for name, value in call.arguments.items() if name != "entry"}
    return [(table, row) for table, row in rows if saved == {row[column] for column in row.keys() - {"id"}}][:1]


def _fits(row: Row, value: Value, today: date) -> bool:
    field, words = value
    if field == "date":
        days = read_period(words, today)
        return str(days.start) <= str(row.get("date", "")) <= str(days.end)
    if field == "amount":
        return bool(row.get("amount") == read_amount(words))
    return mentions(" ".join(str(row[column]) for column in row if _field(column) in (field, "item")), folded(words))


def _is_named(thing: str, text: str, rows: list[tuple[str, Row]]) -> bool:
    """Whether a word that may be a filler, such as "book", is both in the message and in some entry's name."""
    return mentions(text, thing) and any(mentions(row.get("item", ""), thing) for _, row in rows)


def read_values(changes: Mapping[str, Any], today: date) -> Row:
    """The changes, with their amount as a number and their date as the ledger stores it."""
    amount, day = changes.get("amount"), changes.get("date")
    return {**changes, "amount": amount and read_amount(amount), "date": day and str(read_day(day, today))}


def _field(column: str) -> str:
    return "item" if column in ("source", "name") else column


def has_word(text: str, kind: str) -> bool:
    return has_any(text, _WORDS[kind])
