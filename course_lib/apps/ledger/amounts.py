"""Amounts, read whole by Babel, number-parser and kanjize. Money is a whole number of yen, and never a float."""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from functools import cache

from .date_words import number_word, without_dates
from .user_text import LETTER, Unclear, any_of, folded

LARGEST = 999_999_999
HOW_MUCH = "How much, in yen? For example: 800 yen."
# Beside a number these change its worth. They are taken as part of it, so that it is not read without them.
_BEFORE = "minus,negative,few,several,couple,couple of,half,half a,half of,twice,x,×,*,マイナス,数,各"
_AFTER = "x,×,+,plus,twice,each,ea,apiece,per,a,split,off,and a half,grand,mil,mille,man,lakh,ずつ,割り勘,引き,만"
_CURRENCY_SLANG = "buck bucks quid cents rmb cn btc kr rs rm rp tl zł kč руб"  # CLDR has the proper names.
# Currencies that are ordinary words too. They count only straight after a number, or in capitals.
_ORDINARY = "all try top cup pen mop gel rub bob mad cop ron amd php won real mark marks gold pound sol soles taka kip"
_TIME_OR_NAME = rf"\d\d?(:\d\d|時| ?[ap]m\b)|7-(eleven|11)|\b(?!x\d|jpy){LETTER}+\d\d?(?=,? |$)"  # 7:30, PS5.
_SCALES = {"": 1, "hundred": 100, "k": 1000, "thousand": 1000, "千": 1000, "万": 10**4, "m": 10**6, "million": 10**6}
_KANJI = "[〇一二三四五六七八九十百千万億]"


def read_amount(typed: object) -> int:
    """The yen in a text that is one amount and nothing else, such as `800円`, `¥1,200`, `1.5k` or `1万2千円`."""
    found = _pattern().fullmatch(folded(typed))
    if not found or found["before"] or found["after"] or (value := number_in(found["number"])) is None:
        raise Unclear(f"I cannot read {str(typed)[:40]!r} as an amount. {HOW_MUCH}")
    if not 0 < value <= LARGEST or value % 1:
        raise Unclear(f"An amount must be a whole number of yen, from ¥1 to ¥{LARGEST:,}. {HOW_MUCH}")
    return int(value)


def amounts_in(message: str) -> list[str]:
    """The phrases of a message that may be amounts. Raises `Unclear` if it names another currency."""
    text = re.sub(_TIME_OR_NAME, ";", without_dates(message))
    has_sign = "Sc" in map(unicodedata.category, text.replace("¥", ""))
    if has_sign or _foreign_currency().search(text) or re.search(any_of(_ORDINARY.upper().split()), message):
        raise Unclear("This ledger is kept in yen. How much is that in yen?")
    sizes = [each.start() for each in re.finditer(rf"\d[\d.]*{LETTER}", text)]  # As 500ml.
    found = [each for each in _pattern().finditer(text) if each.start() not in sizes or not each[0][-1].isdigit()]
    return [each[0] for each in found if not _is_a_count(each, len(found) == 1)]


def number_in(text: str) -> Decimal | None:
    """The value of the first number in a text, or None if it has none that can be read in just one way."""
    from babel.numbers import parse_decimal
    from kanjize import kanji2number
    from number_parser import parse_number

    number = found["number"] if (found := _pattern().search(text)) else ""
    with suppress(ValueError, TypeError, ArithmeticError):
        if re.search(r"\.\d{3}|万 ?[\d一二三四五六七八九]$", number):  # 1.200 may be 1,200, and 1万5 is often 15,000.
            return None
        if (parts := re.fullmatch(r"([\d,.' ]*\d) ?(\D*)", number)) and parts[2] in _SCALES:
            return parse_decimal(re.sub("[' ]", ",", parts[1]), "en", strict=True) * _SCALES[parts[2]]
        if not re.search(r"\.|\d.*[a-z]", number):
            return Decimal(parse_number(number, "en") if number.isascii() else kanji2number(re.sub("[, ]", "", number)))
    return None


def _is_a_count(found: re.Match[str], alone: bool) -> bool:
    """Whether it is a small bare number that cannot multiply the price: "dinner for 2", or "2 tickets, 900"."""
    before, after, value = found.string[: found.start()], found.string[found.end() :], number_in(found[0]) or 100
    has_noun = re.match(r" ?[^\W\d]", after)
    is_total = before.endswith("for ") or re.match(rf"( {LETTER}+)+(,| for) ¥?\d", after) or value == 1 and has_noun
    return bool(found[0] == found["number"] and value < (100 if has_noun else 10) and (alone or is_total))


@cache
def _pattern() -> re.Pattern[str]:
    """A run of numerals, with its sign for yen and the words that change its worth."""
    digits, word = r"\.?\d+(?:[,.']\d+| \d{3}(?!\d))*", number_word()
    japanese = rf"(?:(?:{digits} ?)?{_KANJI}(?: (?=\d))?)+(?:{digits}|(?<=\d万)|(?![一-龥])|(?=[円杯個本枚冊人回点]))"
    number = rf"{japanese}|(?:{digits}|{word})(?:(?: and | |-)?{word}| ?[km]\b)*"
    before, after = rf"(?<!\w)-|{any_of(_BEFORE.split(','))} ?", rf",? ?{any_of(_AFTER.split(','))}| ?{_KANJI}"
    yen = any_of(["円", "¥", "yen", "yens", "jpy"])
    return re.compile(rf"(?P<before>{before})?(?:(?:¥|jpy) ?)?(?P<number>{number})(?: ?{yen})?(?P<after>{after})?")


@cache
def _foreign_currency() -> re.Pattern[str]:
    """What CLDR calls the world's other currencies: in English anywhere, and in other languages after a number."""
    from babel import Locale, numbers

    lands = map(str, Locale("en").territories)
    codes = {code for land in lands for code in numbers.get_territory_currencies(land)} - {"JPY"}

    def nouns(languages: str, place: int) -> set[str]:
        names = {numbers.get_currency_name(code, n, tag) for code in codes for n in (1, 5) for tag in languages.split()}
        return {re.findall(r"[ァ-ヺー]+|[^\Wァ-ヺー]+", folded(name))[place] for name in names}

    english = {*map(folded, codes), *nouns("en", -1), *_CURRENCY_SLANG.split()}
    anywhere = any_of(english - set(_ORDINARY.split()))
    others = any_of({"元", *english, *nouns("ja de ru ko zh", -1), *nouns("fr es pt he", 0)})
    return re.compile(rf"{anywhere}|(?:\d|{_KANJI}|{number_word()}) ?(?:(?!for|[io]n|yen)[a-z米]+ ?)?{others}")
