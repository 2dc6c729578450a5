"""Rows of data as a table."""

from collections.abc import Iterable, Mapping

from .printable import printable
from .view import View, render


def table(rows: Iterable[Mapping[str, object]], title: str = "") -> View:
    """A table with a row for each dictionary, and a column for every key. For example:

    table([{"city": "London", "degrees": 15}, {"city": "Tokyo", "degrees": 18}])
    """
    data = list(rows)
    keys = list(dict.fromkeys(key for row in data for key in row))
    if not keys:
        return View("(no rows)", render("table.html", title="(no rows)", names=[], rows=[], numeric=[]))
    names = [str(key) for key in keys]
    cells = [[_cell(row.get(key)) for key in keys] for row in data]
    numeric = [all(type(row.get(key)) in (int, float, type(None)) for row in data) for key in keys]
    html = render("table.html", title=title, names=names, rows=cells, numeric=numeric)
    return View("\n".join(filter(None, [title, _text([names, *cells], numeric)])), html)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1 else str(round(value, 3))
    return "" if value is None else str(value)


def _text(rows: list[list[str]], numeric: list[bool]) -> str:
    flat = [[printable(" ".join(cell.split())) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 60) for column in zip(*flat, strict=True)]
    flat.insert(1, ["-" * width for width in widths])
    pads = [str.rjust if right else str.ljust for right in numeric]
    return "\n".join(
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip() for row in flat
    )
