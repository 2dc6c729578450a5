"""The search for phrases in a message that give a date. The calendar's vocabulary is dateparser's."""

import re
from functools import cache
from typing import Any

from .user_text import LETTER, any_of, folded

LANGUAGES = "en ja fr es de it pt nl sv pl ru uk he ar id vi ko zh"
MONTHS = "january february march april may june july august september october november december"
SYNONYMS = {  # Common words that dateparser lacks.
    "today": "tonight,this morning,this afternoon,this evening,earlier today,just now,今朝,今夜,今晩,本日",
    "yesterday": "last night,きのう,昨夜,昨晩",
    "2 days ago": "おととい",
    "2 months ago": "month before last,先々月",
}
# These move a date, as in "before March". Beside one they are part of it, so that it is not read without them.
SHIFTS = (
    "before,after,since,until,till,to,by,through,between,except,excluding,besides,outside,apart,aside,not,other,"
    "other than,onwards,onward,pre,post,ahead,following,starting,early,earlier,late,mid,middle,start,beginning,end,"
    "half,rest,time,avant,après,depuis,jusqu'à,jusqu'en,début,fin,prochain,antes,después,desde,hasta,seit,bis,nach,"
    "anfang,ende,から,まで,以前,以降,以来,以外,より,前半,後半,上旬,中旬,下旬,初め,末,過去,翌,一"
)
_VAGUE = (
    "all time,ever,ago,before last,recently,lately,yday,yest,thur,thurs,weds,ytd,mtd,先日,この前,先々,週末,月末,年末"
)
# These may be ordinary words, as in "sun cream". Like a unit or a foreign month, one is no date before another word.
_ORDINARY = "sun sat mon wed may mar date weekend weekends quarter spring summer autumn fall winter christmas easter"
_NTH = r"first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|[a-z]+teen|[a-z]+tie)th"
_GAP = r"[ ,-]*+(?:(?:of|the|on|in|from|and|de) |の){0,3}"
_NO_MONEY = r"(?![\d%]|[,.':]\d| 000| ?(?:yen|jpy|円|k\b|万|[ap]m\b))"


def dates_in(message: str, *quotes: str) -> list[str]:
    """The phrases that name a day or a period, or may do. A quote counts if it is there, and not in a longer one."""
    text = folded(message)
    found = _pattern().findall(text)
    for quote in quotes:
        if quote and re.search(any_of([quote]), text) and not any(quote in words for words in found):
            found = [quote, *(words for words in found if words not in quote)]
    return sorted(set(found), key=text.index)


def without_dates(message: str) -> str:
    return _pattern().sub(";", folded(message))


def locales() -> list[Any]:
    from dateparser.languages.loader import default_loader  # It takes half a second to import.

    return [default_loader.get_locale(language) for language in LANGUAGES.split()]


def number_word() -> str:
    from number_parser.data.en import info

    return any_of([*info["UNIT_NUMBERS"], *info["DIRECT_NUMBERS"], *info["TENS"], *info["BIG_POWERS_OF_TEN"]])


@cache
def _pattern() -> re.Pattern[str]:
    """A run of calendar words, with their numbers and the words that shift them."""
    english, *others = every = [locale.info for locale in locales()]

    def names(kinds: str, languages: list[Any], shortest: int) -> set[str]:
        words = {folded(word) for info in languages for kind in kinds.split() for word in info.get(kind, [])}
        return {word for word in words if len(word) >= shortest}

    weekdays, units = "monday tuesday wednesday thursday friday saturday sunday", "day week fortnight month year"
    phrases = [(meaning, words) for info in every for meaning, words in info["relative-type"].items()]
    sure = {folded(word) for meaning, words in phrases for word in words if re.search("day|week|month|year", meaning)}
    rules = [pair for info in others for rule in info.get("simplifications", []) for pair in rule.items()]
    sure |= {word for word, meaning in rules if word.isalpha() and re.search(r"\d \w", str(meaning))}
    sure |= names(f"{weekdays} {MONTHS}", [english], 3) | names(weekdays, others, 5) | names(units, others, 4)
    sure |= set(",".join([_VAGUE, *SYNONYMS.values()]).split(","))
    ordinary = {*_ORDINARY.split(), *names(units, [english], 3), *(f"{name}s" for name in weekdays.split())}
    month, unit = any_of(names(MONTHS, [english], 3) | names(MONTHS, others, 4)), any_of(names(units, every, 3))
    ago = any_of({"back", *names("ago", every, 1)} - {"before"})
    shift = rf"(?:{any_of(SHIFTS.split(','))}|\b(?:last|this|next|past|previous|current|{_NTH})\b)"

    day = rf"(?<![\d,.¥])(?:[12]\d|3[01]|0?\d)(?:st|nd|rd|th|er)?{_NO_MONEY}"
    year = rf"(?:,? (?:19|20)\d\d{_NO_MONEY})"
    count = rf"(?<![\d,.])\d{{1,3}} ?|(?:(?:{number_word()}|\b(?:an?|each|every|per))[ -]){{1,4}}"
    certain = [
        rf"\d+[-/.]\w+[-/.]\d+|(?<![\d,])\d\d?/\d\d?(?!\d)|\b20\d\d-\d\d\b|(?<=\bin )20\d\d{_NO_MONEY}",
        r"\d\d?日[ァ-龥]|(?:[\d一二三四五六七八九十数]+[かヶ]?[年月週日])+間?[前後]?|[月火水木金土日]曜日?",
        rf"{day}(?:\.?[ -]| of | de )?{month}{year}?|{month}(?:\.?[ -]?(?:the )?{day}{year}?|{year})",  # 3 March.
        rf"(?:{count}){unit}(?: {ago})?",  # Two days ago.
        any_of(sure - ordinary),
    ]
    of_the_verb = "(?:to|by|through) [io]n "  # What did it come to in May?
    lead = f"(?:(?!{of_the_verb})(?:{shift}|{ago}(?<!back)){_GAP})"
    unsure = rf"(?:\b(?:\d\d?(?:st|nd|rd|th)|{_NTH})\b|{any_of(ordinary)}|{month})"
    lone = rf"(?:{lead}{{1,4}}|(?<=\b[ioe]n )|(?<=\bon the )){unsure}|{unsure}(?![ '](?!{_GAP}{shift}|{ago}){LETTER})"
    step = f"(?:{lead}{{0,4}}(?:{'|'.join(certain)})|{lone})"
    return re.compile(rf"{step}(?:{_GAP}{step})*(?:(?:{_GAP}(?:{shift}|now|on|{ago})){{1,4}}(?! ?{LETTER}))?")
