"""The search for dates in a message. The calendar's vocabulary is dateparser's, with a little more in words.toml."""

import re
from datetime import date
from difflib import get_close_matches
from functools import cache
from typing import Any

from .amounts import NUMBER_WORDS
from .dates import EARLIEST, MONTHS, STEPS, in_english, locales, period_of
from .user_text import LETTER, WORDS, any_of, folded, listed

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_TOKEN = rf"\d+(?:[-/.:,']\w+)*{LETTER}*|{LETTER}+(?:'hui)?|\w"
_JOINING = {"in", "on", "for", "during", "at", "and", "of", "to", "the"}  # No date ends with one.


def date_spans(text: str, today: date, has_price: bool) -> list[tuple[int, int]]:
    """Where the text has a date: each longest run of calendar words and numbers that can be read whole."""
    prices = [each.span() for each in re.finditer(rf"¥ ?[\d, ]+|[\d,]+ ?{any_of(listed(WORDS['yen']))}", text)]
    tokens, spans = list(re.finditer(_TOKEN, text)), [(0, 0)]
    for place, first in enumerate(tokens):
        if first[0].lower() in _JOINING - {"the"}:
            continue
        ends = []
        for token in tokens[place : place + 12] if first.start() >= spans[-1][1] else []:
            is_known = token[0][0].isdigit() or token[0].lower() in _vocabulary()
            if not is_known or any(start <= token.start() < end for start, end in prices):
                break
            ends += [] if token[0].lower() in _JOINING else [token.end()]
        for end in reversed(ends):
            words = text[first.start() : end]
            is_dated = calendar_word().search(words) or re.search(r"\d([-/.]\d+[-/.]|/|st|nd|rd|th|-\d\d$)", words)
            period = (is_dated or not has_price and words.isdigit()) and period_of(words, today)
            if folded(words) in STEPS or period and period.start >= EARLIEST:
                spans.append((first.start(), end))
                break
    return spans[1:]


def is_a_name(words: str) -> bool:
    """Whether a date is one word that could be part of a name, such as Friday or 2nd, and unlike yesterday."""
    is_relative = "ago" in in_english(words.lower()) or words.lower() in listed(*WORDS["dates"].values())
    return not (is_relative or re.search(r" |\d\W|[\u3040-\u9fff].+[\u3040-\u9fff]", words))


def is_a_misspelt_day(word: str) -> bool:
    days = ["today", "yesterday", *WEEKDAYS.split()]
    return word.lower() not in days and bool(get_close_matches(word.lower(), days, 1, 0.85))


@cache
def calendar_word() -> re.Pattern[str]:
    return re.compile(any_of(_calendar_words()))


def _calendar_words() -> set[str]:
    """The words that only a date would have. Short foreign ones are left out, as they are ordinary words in English."""
    english, *others = every = [locale.info for locale in locales()]
    units = "day week month year"
    words = _names(f"{WEEKDAYS} {MONTHS} {units}", [english], 3) | _names(WEEKDAYS, others, 5)
    words |= _names(f"{MONTHS} {units}", others, 4) | {*listed(WORDS["calendar"], *WORDS["dates"].values()), *STEPS}
    for meaning, phrases in (pair for info in every for pair in info["relative-type"].items()):
        words |= set(map(folded, phrases)) if re.search(units.replace(" ", "|"), meaning) else set()
    return words | {f"ב{word}" if "א" <= word[0] <= "ת" else f"{word}th" for word in words | NUMBER_WORDS}


@cache
def _vocabulary() -> set[str]:
    """Every word that a date may have."""
    words = [WORDS["in_dates"], *_JOINING, *NUMBER_WORDS, *_names("ago in", [each.info for each in locales()], 1)]
    return set(re.findall(_TOKEN, " ".join([*words, *_calendar_words()])))


def _names(kinds: str, languages: list[Any], shortest: int) -> set[str]:
    words = {folded(word) for info in languages for kind in kinds.split() for word in info.get(kind, [])}
    return {word for word in words if len(word) >= shortest}
