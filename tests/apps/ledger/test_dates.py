from datetime import date

import pytest

from course_lib.apps.ledger import Unclear, read_day, read_period

TODAY = date(2026, 3, 18)  # A Wednesday.


@pytest.mark.parametrize(
    ("typed", "day"),
    [
        ("Yesterday", "2026-03-17"),
        ("the day before yesterday", "2026-03-16"),
        ("一昨日", "2026-03-16"),
        ("three days ago", "2026-03-15"),
        ("on Monday", "2026-03-16"),
        ("last Wednesday", "2026-03-11"),
        ("last week on Monday", "2026-03-09"),
        ("Monday 2 March", "2026-03-02"),
        ("yesterday, 17 March", "2026-03-17"),
        ("先月の5日", "2026-02-05"),
        ("３月５日", "2026-03-05"),
        ("Dec 24th", "2025-12-24"),
        ("the 25th", "2026-02-25"),
        ("14/3", "2026-03-14"),
        ("29 February 2024", "2024-02-29"),
        ("this month", "2026-03-18"),
        ("16 Mar 25", "2025-03-16"),
        ("yesterday evening", "2026-03-17"),
    ],
)
def test_days(typed, day):
    assert read_day(typed, TODAY).isoformat() == day


@pytest.mark.parametrize(
    "typed",
    ["30 February", "2026-13-01", "tomorrow", "20 March", "3/4", "last week", "the other day", "soon", "", None]
    + ["yesterday or today", "next Friday", "0001-01-01", "2026-03-155", "3 days before yesterday", "12"]
    + ["yesterday 800", "2 days", "1-10 March", "Friday in February", "16 March 12", "24/7", "the 31st", "9" * 5000],
)
def test_a_day_that_is_impossible_or_unclear_gets_a_question(typed):
    with pytest.raises(Unclear, match=r"\?"):
        read_day(typed, TODAY)


@pytest.mark.parametrize(
    ("typed", "period"),
    [
        ("今月", "March 2026"),
        ("先月", "February 2026"),
        ("last week", "2026-03-09 to 2026-03-15"),
        ("in december", "December 2025"),
        ("March last year", "March 2025"),
        ("in 2025", "2025"),
        ("2026年2月", "February 2026"),
        ("previous month", "February 2026"),
        ("2 months ago", "January 2026"),
        ("all time", "all time"),
        ("the last 7 days", "2026-03-12 to 2026-03-18"),
        ("since February", "2026-02-01 to 2026-03-18"),
        ("from 1 March to 9 March", "2026-03-01 to 2026-03-09"),
    ],
)
def test_periods(typed, period):
    assert str(read_period(typed, TODAY)) == period


def test_last_month_crosses_the_new_year_and_knows_leap_days():
    assert read_period("last month", date(2026, 1, 31)).start == date(2025, 12, 1)
    assert read_period("last month", date(2024, 3, 31)).end == date(2024, 2, 29)
