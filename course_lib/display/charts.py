"""Small charts, drawn as SVG in colours that suit a light or a dark page. Their text forms hold the figures."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from course_wire.errors import CourseError

from .tables import table
from .view import SVG, View, clip, render

COLOURS = ("#3b82f6", "#e08a1e", "#12a37f", "#a163e8", "#e5547a", "#8a94a3")


def bar_chart(values: Mapping[str, float], title: str = "", unit: str = "", limit: float | None = None) -> View:
    """A chart with a bar for each label. `limit` draws a dashed line, such as the model's window.

    `values` maps each label to its number. For example:

        bar_chart({"first": 20, "second": 45}, "Size of each request", "tokens")
    """
    return stacked_chart({label: {"": value} for label, value in values.items()}, title, unit, limit)


def reply_chart(values: Mapping[str, float], title: str = "", unit: str = "") -> View:
    """A `bar_chart` for a reply's bubble, which may be narrow: each label stands above its bar."""
    words, top = bar_chart(values, title, unit).text, max(values.values()) or 1
    bars = [(clip(str(label), 40), value / top, _amount(value, unit)) for label, value in values.items()]
    return View(words, render("reply_chart.html", title=title, words=words, bars=bars, colour=COLOURS[0]))


def stacked_chart(
    values: Mapping[str, Mapping[str, float]], title: str = "", unit: str = "", limit: float | None = None
) -> View:
    """A bar for each label, made of named parts: `{"turn 1": {"instructions": 20, "history": 45}, ...}`."""
    checked_numbers(value for parts in values.values() for value in parts.values())
    if any(value < 0 for parts in values.values() for value in parts.values()):
        raise CourseError("A bar cannot be shorter than zero. For negative numbers, use line_chart.")
    names = list(dict.fromkeys(name for parts in values.values() for name in parts))
    top = max(limit or 0, *(sum(parts.values()) for parts in values.values())) or 1
    width = max(len(str(label)) for label in values)
    bars, lines = [], [title] if title else []
    for label, parts in values.items():
        sizes = [parts.get(name, 0) for name in names]
        total = _amount(sum(sizes), unit)
        spans = [((end - size) / top, size / top) for size, end in zip(sizes, accumulate(sizes), strict=True)]
        bars.append({"label": clip(str(label), 40), "spans": spans, "end": sum(sizes) / top, "total": total})
        detail = ", ".join(f"{name} {_amount(size)}" for name, size in parts.items() if name)
        bar = "█" * round(24 * sum(sizes) / top)
        lines.append(f"{label!s:<{width}}  {bar:<24}  {total}" + (f" ({detail})" if detail else ""))
    rule = {"at": limit / top, "label": f"limit: {_amount(limit, unit)}"} if limit else None
    svg = render(
        "bars.svg",
        title=title,
        bars=bars,
        legend=lay_out_legend(names),
        rule=rule,
        colours=COLOURS,
        letters=min(width, 40),
    )
    return View("\n".join([*lines, str(rule["label"])] if rule else lines), svg, SVG)


def line_chart(
    series: Mapping[str, Sequence[float]],
    title: str = "",
    x_label: str = "",
    y_label: str = "",
    limit: float | None = None,
) -> View:
    """A chart with a line for each name, over the steps 1, 2, 3 and so on. `limit` draws a dashed line."""
    numbers = checked_numbers(value for values in series.values() for value in values)
    steps = max(map(len, series.values()))
    low, high = min(0, *numbers), max(0, limit or 0, *numbers)
    tick = round_step((high - low or 1) / 5)
    ticks = [tick * n for n in range(math.floor(low / tick), max(math.ceil(high / tick), 1) + 1)]

    def x(step: int) -> float:
        return (step - 1) / (steps - 1) if steps > 1 else 0.5

    def y(value: float) -> float:
        return (value - ticks[0]) / (ticks[-1] - ticks[0])

    every = max(int(round_step(steps / 12)), 1)
    svg = render(
        "lines.svg",
        title=title,
        x_label=x_label,
        y_label=y_label,
        lines=[[(x(step), y(value)) for step, value in enumerate(values, 1)] for values in series.values()],
        x_ticks=[(x(step), step) for step in range(every, steps + 1, every)],
        y_ticks=[(y(value), _amount(value)) for value in ticks],
        rule={"at": y(limit), "label": f"limit: {_amount(limit)}"} if limit else None,
        legend=lay_out_legend(series),
        colours=COLOURS,
    )
    rows = [
        {x_label or "step": step + 1} | {name: values[step] for name, values in series.items() if step < len(values)}
        for step in range(steps)
    ]
    heading = f"{title} ({y_label})" if title and y_label else title or y_label
    return View(table(rows, heading).text + (f"\nlimit: {_amount(limit)}" if limit else ""), svg, SVG)


def checked_numbers(values: Iterable[float]) -> list[float]:
    numbers = list(values)
    if not numbers:
        raise CourseError("There is nothing to draw. Give the chart at least one number.")
    for number in numbers:
        if not isinstance(number, int | float) or not math.isfinite(number):
            raise CourseError(f"A chart needs finite numbers, and one of these is {clip(repr(number), 60)}.")
    return numbers


def round_step(rough: float) -> float:
    """The first of 1, 2, 5, 10, 20... (or 0.1, 0.2...) that is at least `rough`."""
    power = 10.0 ** math.floor(math.log10(rough))
    return next((power * factor for factor in (1, 2, 5) if power * factor >= rough), power * 10)


def _amount(number: float, unit: str = "") -> str:
    figure = f"{number:.3g}" if abs(number) < 1 else f"{number:,.2f}".rstrip("0").rstrip(".")
    return f"{figure}{'' if unit in ('', '%') else ' '}{unit}"


def lay_out_legend(names: Iterable[str]) -> list[tuple[int, int, str]]:
    """The x, row and text of each entry."""
    entries, x, row = [], 0, 0
    for name in names:
        text = clip(str(name), 60)
        width = 34 + 7 * len(text)
        if x and x + width > 640:
            x, row = 0, row + 1
        entries.append((x, row, text))
        x += width
    return entries if any(text for *_, text in entries) else []
