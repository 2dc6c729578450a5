"""The results of the reading tools: the data, a chart of it, and a `reply` whose figures are worked out here."""

from collections import Counter
from collections.abc import Mapping

from .database import CATEGORIES, Ledger, Row, total
from .dates import Period, month_of
from .parts import own_words
from .subjects import matching, named_in
from .user_text import folded

MAX_LISTED = 10  # Expenses in one reply.


def spending(ledger: Ledger, period: Period, category: str = "") -> Row:
    about, note = _subject(ledger, category)
    rows = matching(ledger.expenses(period), about)
    parts: Counter[str] = Counter()
    for row in rows:
        parts[row["item" if about else "category"]] += row["amount"]
    reply = f"{note}You spent ¥{total(rows):,}{_on(about)} ({period})."
    data = {"reply": reply, "period": str(period), "about": about, "total": total(rows)}
    return data | _chart(f"Spending{_on(about)}, {period}", dict(parts.most_common()))


def comparison(ledger: Ledger, first: Period, second: Period, category: str = "") -> Row:
    about, note = _subject(ledger, category)
    one, two = (total(matching(ledger.expenses(period), about)) for period in (first, second))
    gap = f"¥{abs(one - two):,} {'more' if one > two else 'less'} than" if one != two else "the same as"
    so_far = " so far" if first.start <= ledger.today < first.end else ""
    reply = f"{note}You spent ¥{one:,}{_on(about)} ({first}{so_far}), which is {gap} the ¥{two:,} of {second}."
    chart = _chart(f"Spending{_on(about)}", {str(first): one, str(second): two})
    return {"reply": reply, "about": about, "difference": one - two} | chart


def found(ledger: Ledger, period: Period, search: str = "") -> Row:
    about, note = _subject(ledger, search)
    rows = matching(ledger.expenses(period), about)
    heading = f"{note}Expenses{_on(about)} ({period}): {len(rows)}, for ¥{total(rows):,} in all."
    lines = [f"- {row['date']} {row['item']}: ¥{row['amount']:,}" for row in rows[:MAX_LISTED]]
    more = [f"And {len(rows) - MAX_LISTED} older."] if len(rows) > MAX_LISTED else []
    reply = "\n".join([heading, *lines, *more])
    return {"reply": reply, "period": str(period), "about": about, "count": len(rows), "expenses": rows[:MAX_LISTED]}


def balance(ledger: Ledger) -> Row:
    earned, spent = total(ledger.income()), total(ledger.expenses())
    sign = "-" if earned < spent else ""
    reply = f"Your balance is {sign}¥{abs(earned - spent):,}: ¥{earned:,} came in, and ¥{spent:,} went out."
    return {"reply": reply, "balance": earned - spent} | _chart("All time", {"in": earned, "out": spent})


def budgets(ledger: Ledger) -> Row:
    month, limits = month_of(ledger.today), ledger.budgets()
    rows = ledger.expenses(month)
    left = {
        name: limit - total([r for r in rows if name in ("total", r["category"])]) for name, limit in limits.items()
    }
    lines = [
        f"- {name}: ¥{limit:,}, with ¥{abs(left[name]):,} {'left' if left[name] >= 0 else 'overspent'}"
        for name, limit in limits.items()
    ]
    reply = "\n".join([f"Budgets for {month}:", *lines]) if lines else "You have no budgets yet."
    return {"reply": reply, "budgets": limits, "left": left} | _chart("Monthly budgets", limits)


def shops(ledger: Ledger) -> Row:
    saved = ledger.shops()
    names = ", ".join(f"{name} ({category})" for name, category in saved.items())
    return {"reply": f"Your shops: {names}." if saved else "You have no shops yet.", "shops": saved}


def subscriptions(ledger: Ledger) -> Row:
    saved = ledger.subscriptions()
    names = ", ".join(f"{name} ¥{amount:,}" for name, amount in saved.items())
    monthly = sum(saved.values())
    reply = f"Your subscriptions cost ¥{monthly:,} a month: {names}." if saved else "You have no subscriptions yet."
    return {"reply": reply, "total": monthly} | _chart("Subscriptions, each month", saved)


def _subject(ledger: Ledger, words: str) -> tuple[str, str]:
    """What to look for, and a note if the ledger has never heard of it."""
    about = folded(words) if own_words(words) or not words.isascii() else ""  # A model may write "all".
    if about in ("", *CATEGORIES) or matching(ledger.expenses(), about):
        return about, ""
    nearest = "".join(f"Try {name!r}. " for name in named_in(ledger, about)[:1])
    return about, f"No expense mentions {about[:40]!r}. {nearest}"


def _on(about: str) -> str:
    return f" on {about}" if about else ""


def _chart(title: str, values: Mapping[str, int]) -> Row:
    return {"chart": {"title": title, "unit": "yen", "values": dict(values)}} if values else {}
