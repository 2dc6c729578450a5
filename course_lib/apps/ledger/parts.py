"""One rule for reading a message: every part of it is a date, an amount, a filler, or the item or subject.

The readers of dates and amounts take what they can read whole. What they could not read stays among the other words,
where it cannot be placed, and so brings a question.
"""

import re
from dataclasses import dataclass
from datetime import date

from .amounts import AMOUNT, foreign_currency, number_in
from .date_search import calendar_word, date_spans, is_a_misspelt_day, is_a_name
from .dates import read_period
from .user_text import LETTER, WORDS, Unclear, any_of, listed, plain

LONGEST_MESSAGE = 300
DATE, MONEY = "\x01", "\x02"  # They stand in the text for the parts that have been read.
_LINK, _FILLER = any_of(listed(WORDS["links"])), any_of(listed(WORDS["links"], WORDS["fillers"], WORDS["things"]))
_SHIFT = any_of(listed(WORDS["shifts"]))
_DOUBT = re.compile(
    rf"{any_of(listed(WORDS['doubts']))}(?!-{LETTER})|(?<!\w)-(?={MONEY})"
    rf"|{_SHIFT}(?=[ -]*(?:of |the )*{DATE})|(?:(?<={DATE})|(?<={DATE} ))(?:{_SHIFT}|on\b)(?=\W*$|(?<![a-z]))"
)
_TIME = r"(?i)\b\d\d?(:\d\d| ?[ap]m|h\d*)\b|\d\d?時(半|\d\d?分)?"
_NAME = rf"\b(?!(?i:jpy))(?:{LETTER}+\d\w*|\d+-{LETTER}{{4,}})"  # As PS5, or 7-Eleven.
_GAP = rf"(?:{_FILLER}|[\s!-/:-@\[-`{{-~、。「」“”«»…—])"


@dataclass(frozen=True)
class Parts:
    """A message's `dates` and `amounts`, and the `rest` of it, in which each of those has left a mark."""

    dates: list[str]
    amounts: list[str]
    rest: str
    names: tuple[str, ...] = ()  # Words that look like dates, and are taken as part of the item.

    def words(self, quote: str = "") -> str:
        """The item or subject, whole, or "" if there is none. `quote` is the model's idea of it, and may be partial.

        It is one run of words, with any others that are linked to it, as in "Lunch 800 at Corner Cafe".
        """
        if doubt := _DOUBT.search(self.rest):
            raise cannot_place(doubt[0])
        # These look like the rest of a date or an amount, as in "the other day" or "50 grand for a TV".
        suspects = [word for word in own_words(self.rest) if calendar_word().fullmatch(word) and word not in self.names]
        for word in suspects + re.findall(rf"{MONEY} ?(?!{_FILLER})({LETTER}+) {_LINK}(?! {DATE})", self.rest):
            if not _is_in(word, quote):
                raise cannot_place(word)
        runs = [run for run in re.split(f"[{DATE}{MONEY}]", self.rest) if _trimmed(run)] or [""]
        quoted = [run for run in runs if any(_is_in(word, quote) for word in own_words(run))] or runs[:1]
        for run in runs:
            if run not in quoted and own_words(run) and not re.search(rf"^{_GAP}*?{_LINK}|[にでをのと]\W*$", run):
                raise cannot_place(_trimmed(run))
        return " ".join([_trimmed(runs[0], quote), *(_trimmed(run, quote, _LINK) for run in runs[1:])])


def split(message: str, today: date, has_price: bool, quote: str = "") -> Parts:
    """Take the dates out of a message, and if it `has_price`, the amounts. Raises `Unclear`."""
    check_length(message)
    text = plain(re.sub(r"(?<=\d)[\u00a0\u202f](?=\d)", ",", re.sub(f"[{DATE}{MONEY}]", " ", message)))
    text = re.sub(r"(?i)^\W*((no|non|nope|いや)[,.!、]|now\b)", " ", text)
    fillers = listed(WORDS["in_entries"]) if has_price else []
    quoted = own_words(re.sub(any_of(fillers), " ", quote)) if fillers and _is_in(quote, text) else []
    if any(map(str.isalpha, quoted)):  # The "income" of "income tax" is no filler.
        fillers = [filler for filler in fillers if not _is_in(filler, quote)]
    text = re.sub(any_of(["may i", *fillers]), " ", text)
    spans, dates, names = date_spans(text, today, has_price), list[str](), list[str]()
    for start, end in reversed(spans):
        words = text[start:end]
        if not has_price or not _may_be_a_name(text[:start], words, text[end:], quote):
            dates, text = [words, *dates], text[:start] + DATE + text[end:]
        elif len(spans) == 1 and (days := read_period(words, today)).start == days.end:
            raise Unclear(f"Is “{words}” the day, or part of the name? Put “on” before it, or add the day.")
        else:
            names.append(words)
    if has_price and not dates and (typo := next(filter(is_a_misspelt_day, own_words(text)), None)):
        raise Unclear(f"Is “{typo}” a day? Check its spelling, or add the day.")
    text = re.sub(_TIME, " ", text)
    amounts, text = _take_amounts(text) if has_price else ([], text)
    return Parts(dates, amounts, text, tuple(names))


def check_length(message: str) -> None:
    if len(message) > LONGEST_MESSAGE:
        raise Unclear(f"That is over {LONGEST_MESSAGE} characters. Could you send one short request at a time?")


def _take_amounts(text: str) -> tuple[list[str], str]:
    unnamed = re.sub(_NAME, lambda name: "x" * len(name[0]), text)
    found = [each for each in AMOUNT.finditer(unnamed) if not re.match(LETTER, text[each.end() :])]  # Not 500ml.
    found = [each for each in found if not _is_a_count(each, len(found) == 1)]
    for each in reversed(found):
        follows_the_item = re.search(rf"\b(?!{_FILLER} $){LETTER}+ $", text[: each.start()])
        if follows_the_item and re.match(r"\d+ (?!.*(000|yens))\d", each[0]):  # French puts a space in every price.
            raise Unclear(f"“{each[0]}” may be one number or two. How much, in yen? Write it with no space.")
        text = text[: each.start()] + MONEY + text[each.end() :]
    if foreign_currency(MONEY).search(text):
        raise Unclear("This ledger is kept in yen. How much is that in yen?")
    return [each[0] for each in found], text


def own_words(text: str) -> list[str]:
    """The words that are not fillers."""
    return re.findall(r"\w+", re.sub(rf"(?i){_FILLER}|'s\b", " ", text))


def phrases(text: str) -> list[str]:
    """The runs of words between the fillers."""
    return [" ".join(words) for part in re.split(_FILLER, text) if (words := own_words(part))]


def cannot_place(words: str) -> Unclear:
    return Unclear(f"I cannot place “{words[:40]}” there, so I have done nothing. Could you say it without that?")


def _trimmed(run: str, quote: str = "", start: str = "(?!)") -> str:
    """The run without the fillers at its ends, other than those in the `quote`, and a `start` that is to stay."""
    gaps = [(each.start(), each.end()) for each in re.finditer(f"{_GAP}+", run)]
    first = next((end for begin, end in gaps if not begin), 0)
    last = next((begin for begin, end in gaps if end == len(run)), len(run))
    kept = [each for each in [re.search(start, run), own_words(quote) and re.search(any_of([quote]), run)] if each]
    return run[min([first, *(each.start() for each in kept)]) : max([last, *(each.end() for each in kept)])]


def _is_in(word: str, quote: str) -> bool:
    return bool(re.search(any_of([word]), quote))


def _may_be_a_name(before: str, word: str, after: str, quote: str) -> bool:
    """Whether a day's name belongs with the word beside it, as in "Ruby Tuesday" or "sun cream"."""
    beside = own_words(" ".join(re.findall(rf"{LETTER}+ $", before) + re.findall(rf"^(?: {LETTER}+|[ァ-龥]+)", after)))
    is_title = word.istitle() and any(each[0].isupper() for each in beside)
    return bool(beside) and is_a_name(word) and (is_title or len(word) < 5 or _is_in(word, quote))


def _is_a_count(found: re.Match[str], alone: bool) -> bool:
    """Whether it is a small bare number that cannot multiply the price: "dinner for 2", or "2 tickets, 900"."""
    before, after, value = found.string[: found.start()], found.string[found.end() :], number_in(found[0]) or 100
    has_noun = bool(re.match(r" ?[^\W\d]", after))
    is_small = found[0] == found["number"] and value < (100 if has_noun else 10)
    is_total = before.endswith(("for ", "pour ")) or bool(re.match(rf"( {LETTER}+)+(,| for| pour) ¥?\d", after))
    return is_small and (alone or is_total or value == 1 and has_noun)
