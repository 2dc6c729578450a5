"""Charts of an evaluation's scores. The general charts, and their colours, are in `display/charts.py`."""

from collections import Counter
from collections.abc import Iterable, Mapping

from course_wire.errors import CourseError

from ..display.charts import COLOURS, checked_numbers, lay_out_legend, round_step
from ..display.tables import table
from ..display.view import SVG, View, clip, render
from .scores import Score


def interval_chart(scores: Mapping[str, Score], title: str = "Right turns, with 95% intervals") -> View:
    """A chart of named `Score`s: a dot for each rate, on a line that spans its interval."""
    if not scores:
        raise CourseError("There is nothing to draw. Give the chart at least one Score.")
    rows = [(clip(name, 30), each) for name, each in scores.items()]
    letters = max(len(name) for name, _ in rows)
    text = "\n".join([title, *(f"{name:<{letters}}  {each}" for name, each in rows)])
    return View(text, render("intervals.svg", title=title, rows=rows, letters=letters, colours=COLOURS), SVG)


def tradeoff_chart(scores: Mapping[str, Score], costs: Mapping[str, float], title: str = "", unit: str = "") -> View:
    """A chart of named `Score`s against what each one cost: a numbered dot, on a line that spans its interval."""
    if scores.keys() != costs.keys() or min(checked_numbers(costs.values())) < 0:
        raise CourseError("Give each score one cost, of zero or more, under the same name.")
    rows = [{"": name, unit or "cost": costs[name], "right": score} for name, score in scores.items()]
    points, step = [(scores[name], costs[name]) for name in scores], round_step(max(costs.values()) / 5 or 1)
    legend = lay_out_legend(f"{number}: {name}" for number, name in enumerate(scores, 1))
    svg = render("tradeoff.svg", title=title, unit=unit, points=points, step=step, legend=legend, colours=COLOURS)
    return View(table(rows, title).text, svg, SVG)


def confusion_table(pairs: Iterable[tuple[str, str]], title: str = "Expected (rows) against chosen (columns)") -> View:
    """A grid of how often each (expected, chosen) pair came up. Right answers lie on the diagonal."""
    counts = Counter(pairs)
    expected = list(dict.fromkeys(wanted for wanted, _ in counts))
    columns = dict.fromkeys([*expected, *(chosen for _, chosen in counts)])
    figures = table([{"": row} | {name: counts[row, name] or None for name in columns} for row in expected], title)
    if not counts:
        return figures
    letters = min(max(len(str(name)) for name in columns), 20)
    grid = {"rows": expected, "columns": list(columns), "counts": counts, "letters": letters}
    return View(figures.text, render("confusion.svg", title=title, colours=COLOURS, **grid), SVG)
