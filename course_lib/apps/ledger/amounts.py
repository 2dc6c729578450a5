"""Amounts, in digits or in words. Money is a whole number of yen, and never a float."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cache

from .user_text import WORDS, Unclear, any_of, folded, listed

LARGEST = 999_999_999
HOW_MUCH = "How much, in yen? For example: 800 yen."
_SCALES = {"": 1, "hundred": 100, "k": 1000, "thousand": 1000, "mille": 1000, "אלף": 1000, "千": 1000, "万": 10**4}
_SCALES |= {"m": 10**6, "million": 10**6}
_VALUES = [
    {word: int(value) for word, value in (entry.rsplit(" ", 1) for entry in listed(language))}
    for language in WORDS["numbers"].values()
]
NUMBER_WORDS = {word for values in _VALUES for word in values}

_DIGITS, _KANJI = r"(?:\d{1,3}(?: \d{3}(?!\d))+|\.?\d+(?:[,.']\d+)*)", "[〇一二三四五六七八九十百千万億]"
_WORD = any_of(prefix + word for word in NUMBER_WORDS for prefix in ["", *"בו"[: 2 * (not word.isascii())]])
_JAPANESE = rf"(?:(?:{_DIGITS} ?)?{_KANJI}(?: (?=\d))?)+(?:{_DIGITS}|(?<=\d万)|(?![一-龥])|(?=[円杯個本枚冊人回点]))"
_NUMBER = rf"{_JAPANESE}|{_DIGITS}(?: ?{any_of(filter(None, _SCALES))})*|{_WORD}(?:(?: and | et | |-){_WORD})*"
_YEN = any_of(listed(WORDS["yen"]))
AMOUNT = re.compile(rf"(?i)(?:(?:¥|jpy) ?)?(?P<number>{_NUMBER})(?: ?{_YEN})?")
"""A run of numerals, with its sign for yen."""


def read_amount(typed: object) -> int:
    """The yen in a text that is one amount and nothing else, such as `800円`, `¥1,200`, `1.5k` or `1万2千円`."""
    if len(text := folded(typed)) > 80 or not AMOUNT.fullmatch(text) or (value := number_in(text)) is None:
        raise Unclear(f"I cannot read {str(typed)[:40]!r} as an amount. {HOW_MUCH}")
    if not 0 < value <= LARGEST or value % 1:
        raise Unclear(f"An amount must be a whole number of yen, from ¥1 to ¥{LARGEST:,}. {HOW_MUCH}")
    return int(value)


def number_in(text: str) -> Decimal | None:
    """The value of the first number in a text, or None if it has none that can be read in just one way."""
    from babel.numbers import parse_decimal
    from kanjize import kanji2number

    number = found["number"].lower() if (found := AMOUNT.search(text[:80])) else ""
    with suppress(ValueError, TypeError, ArithmeticError):
        if re.search(r"\.\d{3}|万 ?[\d一二三四五六七八九]$", number):  # 1.200 may be 1,200, and 1万5 is often 15,000.
            return None
        if (parts := re.fullmatch(r"([\d,.' ]*\d) ?(\D*)", number)) and parts[2] in _SCALES:
            return parse_decimal(re.sub("[' ]", ",", parts[1]), "en", strict=True) * _SCALES[parts[2]]
        if re.search(_KANJI, number) and "." not in number:
            return Decimal(kanji2number(re.sub("[, ]", "", number)))
        spelt = re.sub(r" (and|et) |-| ו|^ב", " ", number)
        for values in _VALUES:
            if number and not re.sub(any_of(values), "", spelt).strip():
                return _sum_of([values[word] for word in re.findall(any_of(values), spelt)])
    return None


def _sum_of(values: list[int]) -> Decimal | None:
    """Each word multiplies those before it, or is small enough to add to them. "Four fifty" does neither."""
    terms: list[int] = []
    for value in values:
        if value in (100, 1000, 10**6):
            terms = [term for term in terms if term > value] + [value * (sum(t for t in terms if t <= value) or 1)]
        elif terms and (terms[-1] % 10 or value >= {60: 20, 80: 20}.get(terms[-1], 10 ** (len(str(terms[-1])) - 1))):
            return None
        else:
            terms.append(value)
    return Decimal(sum(terms))


@cache
def foreign_currency(amount: str) -> re.Pattern[str]:
    """What CLDR calls the world's other currencies: in English anywhere, and in other languages after an `amount`."""
    from babel import Locale, numbers

    lands = map(str, Locale("en").territories)
    codes = {code for land in lands for code in numbers.get_territory_currencies(land)} - {"JPY"}

    def nouns(languages: str, place: int) -> set[str]:
        names = {numbers.get_currency_name(code, n, tag) for code in codes for n in (1, 5) for tag in languages.split()}
        return {re.findall(r"[ァ-ヺー]+|[^\Wァ-ヺー]+", folded(name))[place] for name in names}

    english = {*map(folded, codes), *nouns("en", -1), *listed(WORDS["currency_slang"])}
    ordinary = listed(WORDS["ordinary_currencies"])
    others = any_of({"元", *english, *nouns("ja de ru ko zh", -1), *nouns("fr es pt he", 0)})
    capitals = "|".join(ordinary).upper()
    return re.compile(rf"{any_of(english - set(ordinary))}|\b(?:{capitals})\b|{amount} ?米?{others}|[$¢£₠-₿฿]")
