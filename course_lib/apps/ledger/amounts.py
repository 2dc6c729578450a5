"""Amounts as people type them. Money is a whole number of yen, and never passes through a float."""

import re
from fractions import Fraction

from .dates import without_dates
from .user_text import Unclear, plain

LARGEST = 999_999_999
HOW_MUCH = "How much, in yen? For example: 800 yen."

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
_VALUES = dict(zip(_SMALL.split(), [*range(20), *range(20, 100, 10)], strict=True))
_VALUES |= {digit: value for value, digit in enumerate("〇一二三四五六七八九")}
_SCALES = {"十": 10, "百": 100, "千": 1000, "hundred": 100}
_GROUPS = {"k": 1000, "thousand": 1000, "万": 10**4, "m": 10**6, "million": 10**6, "億": 10**8, "billion": 10**9}

_DIGITS = r"\.?\d+(?:[,.]\d+| \d{3}(?= ?(?:yen|円)))*"
_WORD = rf"(?:{'|'.join(_SMALL.split())}|hundred|thousand|million|billion)\b"
_NUMBER = (
    rf"(?:(?:{_DIGITS}|[〇一二三四五六七八九])?[十百千万億])+(?:{_DIGITS}|[一二三四五六七八九])?"
    rf"|{_DIGITS}(?:k\b|m\b| (?:hundred|thousand|million|billion)\b)?"
    rf"|\b{_WORD}(?:(?: and |[ -]){_WORD})*"
)
_FOREIGN = r"[$€£₩₹]|ドル|ユーロ|(?:dollars?|bucks?|euros?|pounds?|quid|cents?|usd|eur|gbp)\b"
_AMOUNT = re.compile(
    rf"(?P<minus>(?<![a-z\d])-|minus |negative |マイナス)?(?P<before>(?:¥|jpy|[$€£₩₹]|usd|eur|gbp) ?)?(?P<inner>-)?"
    rf"(?P<number>{_NUMBER})(?P<after> ?(?:円|¥|(?:yen|jpy)(?![a-z])|{_FOREIGN}))?"
)
_VAGUE = re.compile(
    r"\d(?: ?yen|円)? ?(?:or|[-~〜x×*+]|か) ?¥?\d|between ¥?\d|(?:\d|yen) (?:each|apiece)\b(?! month)|\de\d"
    r"|(?:few|several|couple of|couple|half a) (?:hundred|thousand|million)|数[百千万]|\bsplit\b|割り勘"
)


def read_amount(typed: object) -> int:
    """The yen in a text that is one amount and nothing else, such as `800円`, `¥1,200`, `1.5k` or `1万2千円`."""
    found = _AMOUNT.fullmatch(plain(typed))
    if found is None:
        raise Unclear(f"I cannot read {str(typed)[:40]!r} as an amount. {HOW_MUCH}")
    return _yen(found)


def amount_in(message: str, hint: object = None) -> int | None:
    """The amount that a message gives, or None. Among several, `hint` says which: it is the model's reading."""
    text = re.sub(r"\d{1,2}:\d\d|\d{1,2} ?[ap]m\b|7-(?:eleven|11)", " ", without_dates(message))
    if _VAGUE.search(text):
        raise Unclear("I cannot tell the exact amount. How much in all, in yen?")
    found = list(_AMOUNT.finditer(text))
    marked = [each for each in found if each["before"] or each["after"]]
    found = marked or [each for each in found if _is_price(each, text)]
    if len({each["number"] for each in found}) > 1:
        found = [each for each in found if _is_same(each, hint)]
        if not found:
            raise Unclear("I see more than one amount there. Which one do you mean?")
    return _yen(found[0]) if found else None


def _is_price(found: re.Match[str], text: str) -> bool:
    """With no currency beside it, a number may be a count ("2 coffees", "one more") or part of a name ("PS5")."""
    number, before, after = found["number"], text[: found.start()], text[found.end() :]
    if re.search(r"[a-z]$", before) or re.match(r"[a-z%個本人枚回杯冊]", after):
        return False
    if not re.search(r"\d", number):
        return bool(re.search(r"hundred|thousand|million|.[百千万]", number))
    return not (len(number) == 1 and number != "0" or len(number) == 2 and re.match(r" [a-z]+s\b", after))


def _is_same(found: re.Match[str], hint: object) -> bool:
    try:
        return _value(found["number"]) == read_amount(hint)
    except Unclear:
        return False


def _yen(found: re.Match[str]) -> int:
    if re.search(_FOREIGN, f"{found['before']} {found['after']}"):
        raise Unclear("This ledger is kept in yen. How much is that in yen?")
    value = _value(found["number"])
    if found["minus"] or found["inner"] or value == 0:
        raise Unclear(f"An amount must be more than zero. {HOW_MUCH}")
    if value.denominator != 1:
        raise Unclear(f"There are no fractions of a yen. {HOW_MUCH}")
    if value > LARGEST:
        raise Unclear(f"That is more than this ledger takes (¥{LARGEST:,}). {HOW_MUCH}")
    return int(value)


def _value(number: str) -> Fraction:
    """Add up the parts: a scale multiplies the digits before it, and a group everything since the last group."""
    total = group = digits = Fraction(0)
    for part in re.findall(rf"{_DIGITS}|[a-z]+|[^ -]", re.sub(r"(?<=\d) (?=\d)", ",", number)):
        if part in _SCALES:
            group, digits = group + (digits or 1) * _SCALES[part], Fraction(0)
        elif part in _GROUPS:
            total, group, digits = total + (group + digits or 1) * _GROUPS[part], Fraction(0), Fraction(0)
        elif part in _VALUES:
            digits += _VALUES[part]
        elif re.fullmatch(r"(\d{1,15}|\d{1,3}(,\d{3}){1,4})(\.\d{1,2})?", part):  # "1.200" could be 1,200 or 1.2.
            digits += Fraction(part.replace(",", ""))
        elif part != "and":
            raise Unclear(f"I am not sure how to read {part[:40]}. {HOW_MUCH}")
    return total + group + digits
