"""The subject of a question, and the entries that match it."""

import re

from .database import CATEGORIES, Ledger, Row
from .parts import Parts, cannot_place, phrases
from .user_text import LETTER, WORDS, any_of, folded, listed

CATEGORY_OF = {word: category for category, words in WORDS["categories"].items() for word in listed(words)}


def mentions(text: str, subject: str) -> bool:
    """Whether the text has each word of the subject, in the singular or the plural. Tea is not in "steak"."""
    text = folded(text)
    text += "".join(f" {plural}" for word in re.findall(f"{LETTER}+", text) for plural in _plurals(word))
    words = re.findall(rf"{LETTER}+|\w+", subject) or [subject]
    return all(word[:-1] in text and re.search(any_of([word, *_plurals(word)]), text) for word in words)


def matching(rows: list[Row], about: str) -> list[Row]:
    return [row for row in rows if not about or mentions(f"{row['item']} {row['category']}", about)]


def subject_of(ledger: Ledger, parts: Parts, quote: str) -> str:
    """What a question is about: words that some entry has, or else words that the model has quoted.

    Before a known subject, words that the ledger has never heard of only frame the question: "Figure out my taxis".
    """
    whole, rows = folded(parts.words(quote)), ledger.expenses()
    rest = [CATEGORY_OF.get(phrase, phrase) for phrase in phrases(whole)]
    for thing in [] if rest else listed(WORDS["things"]):
        is_named = re.search(rf"(?i)\b(on|for) (the |my |an? )?{thing}\b", parts.rest)
        if is_named or thing == quote and mentions(parts.rest, thing):
            return thing
    if not rest or matching(rows, whole):
        return whole
    for place, phrase in enumerate(rest):
        if (about := " ".join(rest[place:])) in CATEGORIES or matching(rows, about):
            return about
        if mentions(quote, phrase) or named_in(ledger, phrase):
            break
    if unquoted := [phrase for phrase in rest if not mentions(quote, phrase)]:
        raise cannot_place(unquoted[-1])
    return " ".join(rest)


def usual_category(ledger: Ledger, item: str) -> str | None:
    """The category that the user last gave this item, or else that of a saved shop which it names."""
    same = [row["category"] for row in ledger.entries("expenses") if folded(row["item"]) == folded(item)]
    shops = [category for shop, category in ledger.shops().items() if mentions(item, folded(shop))]
    return next(iter(same + shops), None)


def named_in(ledger: Ledger, message: str) -> list[str]:
    """The categories, shops and things bought that a message names. An entry goes by its first word, if it is long."""
    items = {folded(row["item"]) for row in ledger.expenses()}
    names = {*CATEGORIES, *map(folded, ledger.shops()), *items}
    names |= {word for item in items for word in item.split()[:1] if len(word) > 3}
    return sorted(name for name in names - {"other"} if mentions(message, name))


def _plurals(word: str) -> list[str]:
    return [re.sub("(?<=[^aeou])y$", "ie", re.sub("([sxzho])$", r"\1e", word)) + "s", f"{word}s"]
