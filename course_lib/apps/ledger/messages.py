"""What a message asks for: an entry to save, or a question. A follow-up keeps the parts that it does not change."""

import re
from dataclasses import dataclass
from datetime import date

from ...patterns.protocol import Step
from .amounts import HOW_MUCH
from .database import Ledger
from .dates import STEPS, WHICH_PERIOD, period_of, read_period, step_from
from .parts import Parts, split
from .subjects import subject_of
from .user_text import WORDS, Unclear, any_of, folded, has_any, listed

QUESTIONS = ("get_spending", "compare_spending", "find_expenses")


@dataclass(frozen=True)
class UserMessage:
    """The user's message, the request before it, the router's rewriting of the two, and that request's call."""

    text: str
    earlier: str = ""
    standalone: str = ""
    earlier_call: Step | None = None

    @property
    def follows_a_question(self) -> bool:
        return self.earlier_call is not None and self.earlier_call.name in QUESTIONS

    @property
    def leans_on(self) -> str:
        """The request from which a follow-up takes the parts that it lacks, or "" for a message that stands alone."""
        opening, ending = (any_of(listed(WORDS[name])) for name in ("openings", "endings"))
        leans = self.standalone or re.search(rf"^\W*{opening}|{ending}\W*$|{any_of(STEPS)}", folded(self.text))
        return self.earlier if leans or self.follows_a_question and not is_a_request(self.text) else ""


def is_a_request(text: str) -> bool:
    """Whether a message asks for something by itself, and does not only name a subject, a date or an amount."""
    return has_any(re.sub(any_of(listed(WORDS["openings"])), "", text), WORDS["requests"])


def read_entry(said: UserMessage, quote: str, today: date) -> tuple[str, str, str]:
    """The user's words for the item, the amount and the date. The last is "" if they gave none."""
    before = "" if said.follows_a_question else said.leans_on
    own, earlier = (split(text, today, True, quote) for text in (said.text, before))
    if len(own.amounts) > 1:
        raise Unclear(f"I see more than one number: {', '.join(own.amounts)[:80]}. How much in all, in yen?")
    item, dates = own.words(quote), own.dates or earlier.dates
    amounts = own.amounts or ([] if item else earlier.amounts)  # A new item never has the last one's price.
    if len(amounts) != 1:
        raise Unclear(HOW_MUCH)
    if len(dates) > 1:
        raise Unclear(f"I see more than one date: {', '.join(dates)[:80]}. Which day was it?")
    filler = quote if quote.isalpha() and quote in folded(said.text) else ""  # Such as "book", or "won".
    return item or filler or earlier.words(quote), amounts[0], "".join(dates)


def read_question(said: UserMessage, quote: str, ledger: Ledger, compares: bool) -> tuple[str, list[str]]:
    """The subject of a question, and its period if it has one. One that `compares` always gets two."""
    if not compares and has_any(said.text, WORDS["comparisons"]):
        raise Unclear("Which two periods shall I compare? For example: compare this month with last month.")
    today, between = ledger.today, r"(?i)\b(to|since|between)\b" if compares else "(?!)"
    own = split(re.sub(between, ",", said.text), today, False)
    earlier = _as_answered(said) or split(re.sub(between, ",", said.leans_on), today, False)
    subject = subject_of(ledger, own, quote)
    if not subject and not has_any(said.text, WORDS["everything"]):
        subject = subject_of(ledger, earlier, quote)
    periods = [folded(words) for words in own.dates or earlier.dates]
    before = [*earlier.dates, "this month"][0] if own.dates and said.leans_on and len(earlier.dates) < 2 else ""
    for place, words in enumerate(periods):
        if before and words in STEPS:
            periods[place] = str(step_from(read_period(before, today), words))
        before = periods[place]
    first, *_ = [read_period(words, today) for words in periods or ["this month"]]
    if len(periods) > 1 + compares:
        raise Unclear(f"{WHICH_PERIOD} I can look at one, or compare two.")
    if compares and len(periods) < 2:  # The other is the current one of its kind, or else the one before.
        days = (first.end - first.start).days
        unit = "week" if days < 7 else "month" if days < 31 else "year"
        now, last = (f"this {unit}", f"last {unit}") if days else ("today", "yesterday")
        periods = [[*periods, now][0], last] if first.end >= today else [now, *periods]
    return subject, periods


def _as_answered(said: UserMessage) -> Parts | None:
    """The question that this leans on, as it was understood. Its words may have been only "and the month before?"."""
    if not (said.leans_on and (call := said.earlier_call) and said.follows_a_question):
        return None
    periods = [call.arguments[name] for name in ("period", "first", "second") if name in call.arguments]
    return Parts(periods, [], call.arguments.get("category") or call.arguments.get("search") or "")


def refuse_other_times(dates: list[str], today: date, now: str) -> None:
    """A tool that knows only how things stand `now` must not seem to answer for another time."""
    for words in dates:
        if period_of(words, today) not in (period_of(now, today), period_of("today", today)):
            raise Unclear(f"I can do that only as things stand now, and not for “{words}”. Could you ask without it?")
