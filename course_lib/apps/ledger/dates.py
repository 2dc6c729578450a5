"""Days and periods as people type them, in English or Japanese. Nothing here reads the clock."""

import re
from calendar import monthrange
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from .user_text import Unclear, plain

WHICH_DAY = "Which day do you mean? For example: yesterday, or 3 March."
WHICH_PERIOD = "Which period do you mean? For example: this month, last week, or March."
MONTHS = "January February March April May June July August September October November December"
EARLIEST = date(1970, 1, 1)


@dataclass(frozen=True)
class Period:
    """Both ends are included."""

    start: date
    end: date
    name: str = ""

    def holds(self, other: "Period") -> bool:
        return self.start <= other.start and other.end <= self.end

    def __str__(self) -> str:
        return self.name or (str(self.start) if self.start == self.end else f"{self.start} to {self.end}")


def month_of(day: date, back: int = 0) -> Period:
    year, month = divmod(day.year * 12 + day.month - 1 - back, 12)
    last = date(year, month + 1, monthrange(year, month + 1)[1])
    return Period(last.replace(day=1), last, f"{MONTHS.split()[month]} {year}")


def _unit(unit: str, today: date, back: int) -> Period:
    """The day, week, month or year that was `back` of them ago. Weeks start on Monday."""
    if unit == "month":
        return month_of(today, back)
    if unit == "year":
        return Period(date(today.year - back, 1, 1), date(today.year - back, 12, 31), str(today.year - back))
    if unit == "day":
        return Period(today - timedelta(back), today - timedelta(back))
    monday = today - timedelta(today.weekday() + 7 * back)
    if unit == "weekend":
        return Period(monday + timedelta(5), monday + timedelta(6))
    return Period(monday, monday + timedelta(6))


def _day(today: date, year: str | None, month: int, day: str) -> Period:
    """With no year, the latest such day; but one in the next month is more likely a slip than a year old."""
    found = date(int(year or today.year), month, int(day))
    if not year and found > today + timedelta(31):
        found = found.replace(year=today.year - 1)
    return Period(found, found)


def _month(today: date, year: str | None, month: int) -> Period:
    return month_of(date(int(year or today.year - (month > today.month)), month, 1))


def _slashed(today: date, first: str, second: str, year: str | None) -> Period:
    month, day = sorted([int(first), int(second)])
    if month != day <= 12:
        raise Unclear(f"{first}/{second} can be read in two ways. {WHICH_DAY}")
    return _day(today, f"20{year}"[-4:] if year else None, month, str(day))


def _weekday(today: date, number: int, last: object) -> Period:
    return _unit("day", today, (today.weekday() - number) % 7 or (7 if last else 0))


def _nth(today: date, day: str) -> Period:
    found = month_of(today, int(int(day) > today.day)).start.replace(day=int(day))
    return Period(found, found)


def _ago(today: date, count: str, unit: str) -> Period:
    return _unit("day", today, 7 * _count(count)) if unit == "week" else _unit(unit, today, _count(count))


def _past(today: date, count: str | None, unit: str) -> Period:
    days = {"day": 1, "week": 7, "month": 30, "year": 365}[unit] * _count(count or "1")
    return Period(today - timedelta(days - 1), today)


def _vague(today: date, found: re.Match[str]) -> Period:
    raise Unclear(f"I cannot put a date to {found[0]!r}. {WHICH_DAY}")


def _count(word: str) -> int:
    return int(word) if word.isdigit() else max(_COUNTS.split("|").index(word), 1)


def _number(month: str) -> int:
    return [name[:3] for name in MONTHS.lower().split()].index(month[:3]) + 1


_COUNTS = "a|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_FULL = MONTHS.lower().replace(" ", "|").replace("may", r"may(?! (?:i|we|be|have|not)\b)")
_MONTH = rf"\b({_FULL}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b"
_NO_MONEY = r"(?!\d|[,.]\d| ?(?:yen|円|k\b|万))"
_YEAR = rf"(?:,? (20[2-9]\d){_NO_MONEY})?"
_NTH = r"(\d{1,2})(?:st|nd|rd|th)?"
_WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_UNIT = "(day|week|month|year)"
_RELATIVE = {
    r"(?:the )?day before yesterday|一昨日|おととい": ("day", 2),
    r"yesterday|last night|昨日|きのう|昨夜|昨晩": ("day", 1),
    r"today|tonight|this (?:morning|afternoon|evening)|just now|今日|きょう|今朝|今夜|本日": ("day", 0),
    r"tomorrow|明日|あした": ("day", -1),
    r"(?:the )?month before last|先々月": ("month", 2),
    "今週": ("week", 0),
    "先週": ("week", 1),
    "来週": ("week", -1),
    "今月": ("month", 0),
    "先月": ("month", 1),
    "来月": ("month", -1),
    "今年": ("year", 0),
    "去年|昨年": ("year", 1),
}
Reader = Callable[[date, re.Match[str]], Period]


def _fixed(unit: str, back: int) -> Reader:
    return lambda today, found: _unit(unit, today, back)


# Where two patterns overlap, the earlier one wins.
_READERS: dict[str, Reader] = {
    r"(\d{4})[-/年](\d{1,2})[-/月](\d{1,2})日?": lambda t, m: _day(t, m[1], int(m[2]), m[3]),
    r"(\d{1,2})月(\d{1,2})日": lambda t, m: _day(t, None, int(m[1]), m[2]),
    r"(?<![\d/])(\d{1,2})/(\d{1,2})(?:/(\d{4}|\d\d))?(?!\d)": lambda t, m: _slashed(t, m[1], m[2], m[3]),
    rf"(?<![\d,.¥])(?:the )?{_NTH} (?:of )?{_MONTH}{_YEAR}": lambda t, m: _day(t, m[3], _number(m[2]), m[1]),
    rf"{_MONTH} (?:the )?{_NTH}{_NO_MONEY}{_YEAR}": lambda t, m: _day(t, m[3], _number(m[1]), m[2]),
    rf"(?:last )?\b({_FULL})\b{_YEAR}": lambda t, m: _month(t, m[2], _number(m[1])),
    rf"(?:(?<=in )|(?<=for )|^){_MONTH}{_YEAR}": lambda t, m: _month(t, m[2], _number(m[1])),
    r"(?:(\d{4})年)?(\d{1,2})月": lambda t, m: _month(t, m[1], int(m[2])),
    r"\b(20\d\d)-(\d\d)\b": lambda t, m: _month(t, m[1], int(m[2])),
    r"the other day|(?:few|several|couple of|some) \w+ (?:ago|back)|a while (?:ago|back)|先日|この前": _vague,
    **{pattern: _fixed(*meaning) for pattern, meaning in _RELATIVE.items()},
    rf"\b(\d{{1,4}}|{_COUNTS}) {_UNIT}s? ago": lambda t, m: _ago(t, m[1], m[2]),
    r"(\d{1,4})日前": lambda t, m: _ago(t, m[1], "day"),
    rf"(?:past|last(?= \w+ {_UNIT}s)) (?:(\d{{1,4}}|{_COUNTS}) )?{_UNIT}s?\b": lambda t, m: _past(t, m[2], m[3]),
    rf"next (?:{_WEEKDAYS})": lambda t, m: _unit("week", t, -1),
    rf"(last )?({_WEEKDAYS})": lambda t, m: _weekday(t, _WEEKDAYS.split("|").index(m[2]), m[1]),
    r"([月火水木金土日])曜日?": lambda t, m: _weekday(t, "月火水木金土日".index(m[1]), None),
    r"(this|current|last|previous|next)[ _](weekend|week|month|year)": lambda t, m: _unit(
        m[2], t, {"last": 1, "previous": 1, "next": -1}.get(m[1], 0)
    ),
    r"the (\d{1,2})(?:st|nd|rd|th)\b|(\d{1,2})日": lambda t, m: _nth(t, m[1] or m[2]),
    rf"(?:(?<=in )(?=20)|^(?=20\d\d$))(20\d\d){_NO_MONEY}": lambda t, m: _unit("year", t, t.year - int(m[1])),
    r"all time|\bever\b": lambda t, m: Period(EARLIEST, t, "all time"),
}


def _matches(text: str) -> list[tuple[re.Match[str], Reader]]:
    taken: list[tuple[re.Match[str], Reader]] = []
    for pattern, reader in _READERS.items():
        for found in re.finditer(pattern, text):
            if all(found.end() <= other.start() or other.end() <= found.start() for other, _ in taken):
                taken.append((found, reader))
    return sorted(taken, key=lambda pair: pair[0].start())


def _phrases(text: str) -> list[tuple[int, int]]:
    """Where each date begins and ends. Neighbours, as in "Monday last week", are one."""
    spans: list[tuple[int, int]] = []
    for found, _ in _matches(text):
        joined = spans and text[spans[-1][1] : found.start()].strip() in ("", ",", "on", "of", "の")
        spans.append((spans.pop()[0] if joined else found.start(), found.end()))
    return spans


def _narrowed(text: str, today: date) -> Period:
    """One phrase. Its shortest part is counted from the end of its longest: the Monday of last week."""
    parts = [(reader(today, found), found, reader) for found, reader in _matches(text)]
    parts.sort(key=lambda part: (part[0].start - part[0].end, not re.search(r"\d", part[1][0])))
    outer = parts[0][0]
    for _, found, reader in parts[1:]:
        inner = next((p for p in (reader(today, found), reader(outer.end, found)) if outer.holds(p)), None)
        if inner is None:
            raise Unclear(f"The parts of {text!r} do not agree. {WHICH_DAY}")
        outer = inner
    return outer


def dates_in(message: str) -> list[str]:
    """The words in a message that name a day or a period, in their order."""
    text = plain(message)
    return list(dict.fromkeys(text[start:end] for start, end in _phrases(text)))


def period_in(message: str) -> str | None:
    """The words that name the message's one period, which may be "since March" or "1 May to 9 May"."""
    text = plain(message)
    spans, words = _phrases(text), dates_in(text)
    if len(spans) == len(words) == 2 and text[spans[0][1] : spans[1][0]].strip() in ("to", "until", "and", "-", "から"):
        return " to ".join(words)
    if len(words) != 1:
        return None
    return f"since {words[0]}" if text[: spans[0][0]].endswith("since ") else words[0]


def without_dates(message: str) -> str:
    text = plain(message)
    for found, _ in reversed(_matches(text)):
        text = f"{text[: found.start()]};{text[found.end() :]}"
    return text


def read_period(typed: object, today: date) -> Period:
    """The first and last day of a period such as "last month". Raises `Unclear` if it cannot be told."""
    text = plain(typed)
    try:
        periods = [_narrowed(words, today) for words in dates_in(text)]
    except Unclear:
        raise
    except (ValueError, OverflowError):
        raise Unclear(f"The calendar has no {str(typed)[:40]!r}. {WHICH_DAY}") from None
    if len(periods) == 2 and " to " in text and periods[0].start <= periods[1].end:
        return Period(periods[0].start, periods[1].end)
    if len(periods) != 1:
        raise Unclear(f"I cannot put a date to {str(typed)[:40]!r}. {WHICH_PERIOD}")
    return Period(periods[0].start, today) if text.startswith("since ") else periods[0]


def read_day(typed: object, today: date) -> date:
    """The day on which something happened. A period that is still running, such as "this month", means today."""
    if not dates_in(str(typed)):
        raise Unclear(f"I cannot read {str(typed)[:40]!r} as a date. {WHICH_DAY}")
    period = read_period(typed, today)
    if period.start > today:
        raise Unclear(f"{period} is still to come, and the ledger holds what has happened. {WHICH_DAY}")
    if period.end >= today:
        return today
    if period.start != period.end or period.start < EARLIEST:
        raise Unclear(f"I need one day, and I read that as {period}. {WHICH_DAY}")
    return period.start
