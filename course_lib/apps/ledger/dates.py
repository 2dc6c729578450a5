"""Days and periods, read whole by dateparser. Nothing here reads the clock."""

import re
from calendar import monthrange
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import permutations
from typing import Any

from .amounts import NUMBER_WORDS, number_in
from .user_text import WORDS, Unclear, any_of, folded, listed

LANGUAGES = "en ja fr he es de it pt nl sv pl ru uk ar id vi ko zh"
MONTHS = "january february march april may june july august september october november december"
# Phrases such as "the month before", each with its unit and how many of them it goes back.
STEPS = {
    words: (unit, back)
    for back, table in ((1, WORDS["step_back"]), (-1, WORDS["step_on"]))
    for unit, phrases in table.items()
    for words in listed(phrases)
}

WHICH_DAY = "Which day do you mean? For example: yesterday, or 3 March."
WHICH_PERIOD = "Which period do you mean? For example: last week, March, or 1 March to 9 March."
EARLIEST = date(1970, 1, 1)
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_COUNT_IN_WORDS = rf"{any_of(NUMBER_WORDS)}(-\w+)?(?= (day|jour|ימים))|[一二三四五六七八九十]+(?=[日月週か])"


@dataclass(frozen=True)
class Period:
    """Both ends are included."""

    start: date
    end: date
    name: str = ""

    def __str__(self) -> str:
        return self.name or (str(self.start) if self.start == self.end else f"{self.start} to {self.end}")


def month_of(day: date, back: int = 0) -> Period:
    year, month = divmod(day.year * 12 + day.month - 1 - back, 12)
    last = date(year, month + 1, monthrange(year, month + 1)[1])
    return Period(last.replace(day=1), last, f"{MONTHS.split()[month].title()} {year}")


def read_period(typed: object, today: date) -> Period:
    """The first and last day of a period such as "last month". Raises `Unclear` unless every word is understood."""
    if period := period_of(typed, today):
        return period
    raise Unclear(f"I cannot put dates to {str(typed)[:40]!r}. {WHICH_PERIOD}")


def read_day(typed: object, today: date) -> date:
    """The day on which something happened. A period that is still running, such as "this month", means today."""
    period = period_of(typed, today)
    if period is None or period.start < EARLIEST or period.start != period.end < today:
        raise Unclear(f"I cannot read {str(typed)[:40]!r} as one day. {WHICH_DAY}")
    if period.start > today:
        raise Unclear(f"{period} is still to come, and the ledger holds what has happened. {WHICH_DAY}")
    return min(period.end, today)


def period_of(typed: object, today: date) -> Period | None:
    """What the words mean, or None if any is left over, or they can be read in two ways."""
    words = folded(str(typed)[:100]).replace("_", " ")
    words = re.sub(r"^((so far|in|on|for|during|over|from|the|el(?= \d)|am|im|en|le|la) |l'|ב-?(?=\d))+", "", words)
    for meaning, synonyms in WORDS["dates"].items():
        words = re.sub(any_of(listed(synonyms)), meaning, words)
    words = re.sub(_COUNT_IN_WORDS, lambda count: str(number_in(count[0]) or count[0]), words)
    for pattern, wording in WORDS["date_wordings"]:
        words = re.sub(pattern, wording, words)
    if words == "all time":
        return Period(EARLIEST, today, "all time")
    *first, last = re.split(" to | until | - ", words, maxsplit=1)
    with suppress(ValueError, OverflowError):  # The calendar has no such day.
        if len(words) < 80 and (end := _nested_date(last, today, today)):
            start = _nested_date(first[0], today, end.end) if first else end
            return None if not start or start.start > end.end else Period(start.start, end.end) if first else end
    return None


def step_from(period: Period, words: str) -> Period:
    """The period that words such as "the month before" mean, after a question about `period`."""
    unit, back = STEPS[words]
    for own in _DAYS:
        if unit in ("same", own) and str(_unit(own, period.start, 0)) == str(period):
            return _unit(own, period.start, back)
    raise Unclear(WHICH_PERIOD)


def locales() -> list[Any]:
    from dateparser.languages.loader import default_loader  # It takes half a second to import.

    return [default_loader.get_locale(language) for language in LANGUAGES.split()]


@lru_cache(1024)
def in_english(words: str) -> str:
    """dateparser's translation, such as "1 day ago" for "hier". It is empty if no language has all the words."""
    from dateparser.conf import settings

    words = re.sub("曜$", "曜日", words.replace("ヶ", "か").replace("previous", "last").replace("current", "this"))
    known = (
        each.translate(words, settings=settings) for each in locales() if each.is_applicable(words, False, settings)
    )
    return re.sub(r" +(morning|afternoon|evening|night|[\d:]+ ?[ap]m|\d+:\d\d)$", "", next(known, "").strip())


def _nested_date(words: str, today: date, base: date) -> Period | None:
    """One date, or two of which one lies in the other, and only once: "Monday last week", but not "Monday in May"."""
    found = {_single_date(words, today, base)} - {None}
    for gap in () if found else re.finditer(",? (?:(?:on|of|in) )?|の", words):
        for part, rest in permutations([words[: gap.start()], words[gap.end() :]]):
            if re.search(r"[^\W\d]", part) and (outer := _single_date(rest, today, base)):
                inner = [_single_date(part, today, day) for day in (outer.start + timedelta(6), outer.end)]
                found |= {each for each in inner if each and outer.start <= each.start and each.end <= outer.end}
    return found.pop() if len(found) == 1 else None


def _single_date(words: str, today: date, base: date) -> Period | None:
    """One date. "Yesterday" is counted from `today`, and "Friday" is the latest such day by `base`."""
    first, _, rest = words.partition(" ")
    if {first, rest.rpartition(" ")[2]} & {"on", *listed(WORDS["shifts"])} - {"last"}:
        return None  # dateparser would skip the "after" of "after May".
    if ago := re.fullmatch(r"(\d+) (day|week|month|year) ago|in (\d+) (day|week|month|year)", in_english(words)):
        back, unit = int(ago[1] or f"-{ago[3]}"), ago[2] or ago[4]
        return _unit("day", today, 7 * back) if unit == "week" and "ago" in words else _unit(unit, today, back)
    if first in ("last", "past") and (span := re.fullmatch(r"(?:(\d+) )?(day|week|month|year)", in_english(rest))):
        return Period(today - timedelta(int(span[1] or 1) * _DAYS[span[2]] - 1), today)
    if rest == "weekend" and (week := _single_date(f"{first} week", today, base)):
        return Period(week.end - timedelta(1), week.end)
    if first == "last" and (latest := _absolute_date(rest, base)):
        return latest if latest.end < base else _absolute_date(rest, latest.start - timedelta(1))
    if nth := re.fullmatch(r"(\d\d?)(st|nd|rd|th|日)", words):
        return _unit("day", month_of(base, int(nth[1]) > base.day).start.replace(day=int(nth[1])), 0)
    return _absolute_date(words, base)


def _absolute_date(words: str, base: date) -> Period | None:
    """A calendar date. dateparser guesses freely, so each order of day, month and year is tried, and must agree."""
    from dateparser.date import DateDataParser

    english = in_english(words)
    pieces, found = re.findall(r"\d+|[a-z]+", english.replace("year", "")), set()
    settings = {"RELATIVE_BASE": datetime.combine(base, time()), "PARSERS": ["absolute-time"], "TIMEZONE": "UTC"}
    for order in [] if re.fullmatch(r"\d{0,3}", english) else ["MDY"] if "月" in words else ["DMY", "MDY", "YMD"]:
        read = DateDataParser(["en"], settings=settings | {"DATE_ORDER": order, "STRICT_DATE_ORDER": "all"})
        day, parts = (data := read.get_date_data(english)).date_obj and data.date_obj.date(), data.parts
        if not day or "time" in parts or len(pieces) != len(parts) and not re.fullmatch(r"(this )?[a-z]+day", english):
            continue
        if "year" not in parts and month_of(day).start > base + timedelta(31 * ("day" in parts)):
            day = day.replace(year=day.year - 1)  # A day in the next month is more likely a slip than a year old.
        is_stale = "year" not in parts and not re.search(r"[^\W\d]", words) and (base - day).days > 60  # As "24/7".
        if str(day.year) in pieces or 0 <= base.year - day.year <= 1 and ("day" in parts or "year" not in parts):
            found.add(None if is_stale else _unit(parts[-1], day, 0))
    return found.pop() if len(found) == 1 else None


def _unit(unit: str, today: date, back: int) -> Period:
    """The day, week, month or year that was `back` of them ago. Weeks start on Monday."""
    if unit == "year":
        return Period(date(today.year - back, 1, 1), date(today.year - back, 12, 31), str(today.year - back))
    start = today - timedelta(today.weekday() + 7 * back if unit == "week" else back)
    return month_of(today, back) if unit == "month" else Period(start, start + timedelta(_DAYS[unit] - 1))
