"""The subject of a question, and the entries that match it."""

import re

from .database import CATEGORIES, Ledger, Row
from .date_words import without_dates
from .user_text import LETTER, any_of, folded

_FILLER = re.compile(r"\b(all|any|total|everything|none|recent|spending|money|(expense|purchase|payment)s?)\b")
_JAPANESE = dict(zip(["食費", "交通費", "住居費", "医療費", "娯楽", "衣服"], CATEGORIES, strict=False))


def mentions(text: str, subject: str) -> bool:
    """Whether the text has each word of the subject, in the singular or the plural. Tea is not in "steak"."""
    text = folded(text)
    text += "".join(f" {plural}" for word in re.findall(f"{LETTER}+", text) for plural in _plurals(word))
    words = re.findall(rf"{LETTER}+|\w+", subject) or [subject]
    return all(word[:-1] in text and re.search(any_of([word, *_plurals(word)]), text) for word in words)


def matching(rows: list[Row], about: str) -> list[Row]:
    return [row for row in rows if not about or mentions(f"{row['item']} {row['category']}", about)]


def subject_of(ledger: Ledger, words: str) -> str:
    """What to look for, without words such as "all" or "last week" that a model puts in with it."""
    about = folded(_FILLER.sub("", _JAPANESE.get(folded(words), folded(words))))
    return about if matching(ledger.expenses(), about) else folded(without_dates(about).replace(";", " "))


def named_in(ledger: Ledger, message: str) -> list[str]:
    """The categories, shops and things bought that a message names. An entry goes by its first word, if it is long."""
    items = {folded(row["item"]) for row in ledger.expenses()}
    names = {*CATEGORIES, *_JAPANESE, *map(folded, ledger.shops()), *items}
    names |= {word for item in items for word in item.split()[:1] if len(word) > 3}
    return sorted(filter(None, (subject_of(ledger, name) for name in names - {"other"} if mentions(message, name))))


def _plurals(word: str) -> list[str]:
    return [re.sub("(?<=[^aeou])y$", "ie", re.sub("([sxzho])$", r"\1e", word)) + "s", f"{word}s"]
