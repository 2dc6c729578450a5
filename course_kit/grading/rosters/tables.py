"""The table in a roster's file, whether that is text or a workbook: its headings, and the rows below them."""

import codecs
import csv
import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from course_wire.errors import CourseError

from . import workbooks
from .cells import clean, is_address, is_id, is_login, key, keys, number
from .columns import role

Rows = dict[int, list[str]]  # By line.

HEADER_WITHIN = 12  # Rows; a title may stand above it.
SAMPLE = 30  # Rows that are looked at to find the header and the delimiter.
DELIMITERS = "\t;,|"  # In a tie the first wins, so that "Lovelace, Ada" under "Name" stays whole.

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_SAVE_AS = 'open it in a spreadsheet and save it as .xlsx or "CSV UTF-8"'


@dataclass(frozen=True)
class Table:
    """The cells as they were written. Every row is as long as `header`, which is blank if there are no headings."""

    header: list[str]
    rows: Rows
    sheet: str = ""
    encoding: str | None = None  # Only if the file was not Unicode.

    @cached_property
    def cells(self) -> Rows:
        """The rows, cleaned."""
        return {line: list(map(clean, row)) for line, row in self.rows.items()}

    def find(self, headings: str) -> int | None:
        """The place of the first column that has one of these headings, which are separated by commas."""
        wanted = keys(headings)
        return next((place for place, each in enumerate(self.header) if key(each) in wanted), None)


def read_tables(path: Path, encoding: str | None) -> list[Table]:
    """One table, or one for each sheet of a workbook. `encoding` is for text that is not Unicode."""
    try:
        with path.open("rb") as file:
            data = file.read(workbooks.MOST_BYTES + 1)
    except OSError as error:
        raise CourseError(f"The roster {path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > workbooks.MOST_BYTES:
        raise CourseError(f"{path} is too large for a roster. Check the path, or export only the list of students.")
    if data.startswith((workbooks.ZIP, workbooks.OLD_EXCEL)):
        return [_sheet_table(name, rows) for name, rows in workbooks.read_sheets(path, data).items()]
    if data.lower().startswith((b"%pdf", b"{\\rtf", b"<html", b"<!doctype", b"<?xml", b"<table")):
        raise CourseError(f"The roster {path} is a document or a web page. To use its table, {_SAVE_AS}.")
    text, used = _decode(path, data, encoding)
    return [_text_table(path, text, used)]


def _decode(path: Path, data: bytes, encoding: str | None) -> tuple[str, str | None]:
    """The text, and `encoding` if it was needed. Zero bytes are a sign of UTF-16 that was read as UTF-8."""
    marked = json.detect_encoding(data) if data.startswith(_BYTE_ORDER_MARKS) else None
    if (text := _text_in(data, marked or "utf-8")) is not None:
        return text, None
    if marked:
        raise CourseError(f"The roster {path} begins as Unicode, but the rest is damaged. Export or save it again.")
    if not encoding:
        raise CourseError(
            f"The roster {path} is not UTF-8, and to guess its encoding could garble the names. Name the encoding, as "
            "in --encoding cp1252 (Western European), cp1250 (Central European), cp1251 (Cyrillic), cp932 (Japanese), "
            f"gbk (Chinese) or utf-16-le; or {_SAVE_AS}."
        )
    if (text := _text_in(data, encoding)) is None:
        raise CourseError(f"The roster {path} is neither UTF-8 nor {encoding}. Give another --encoding, or {_SAVE_AS}.")
    return text, encoding


def _text_in(data: bytes, encoding: str) -> str | None:
    try:
        text = data.decode(encoding)
    except UnicodeError:
        return None
    return None if "\0" in text else text


def _sheet_table(name: str, grid: list[list[str]]) -> Table:
    rows = {line: row for line, row in enumerate(grid, 1) if any(map(key, row))}
    return Table(*_split(rows, _header_line(rows)[1]), sheet=name)


def _text_table(path: Path, text: str, encoding: str | None) -> Table:
    lines = list(io.StringIO(re.sub(r'(?i)\A\ufeff?"?sep=.[^\r\n]*|\A\ufeff', "", text), newline=""))
    sample = [(at, line[:20_000]) for at, line in enumerate(lines, 1) if key(line[:200]) and line[:2] != "# "][:SAMPLE]
    readings = {
        each: {at: next(csv.reader([line], delimiter=each, skipinitialspace=True)) for at, line in sample}
        for each in DELIMITERS
    }
    headers = {each: _header_line(rows) for each, rows in readings.items()}
    delimiter = max(headers, key=lambda each: headers[each][0])
    if not (top := headers[delimiter][1]):
        delimiter = max(readings, key=lambda each: sum(len(row) > 1 for row in readings[each].values()))
        if not any(re.search(r"[\d@\t;|]|,\S", line) for _, line in sample):  # Only names, such as Lovelace, Ada.
            delimiter = "\t"
    rows = _parse(path, lines, max(top, 1), delimiter, spaced=not top or f"{delimiter} " in lines[top - 1])
    for line, row in rows.items():
        if top and any(map(clean, row[len(rows[top]) :])):
            raise CourseError(
                f"Line {line} of {path} has more cells than there are headings. "
                f'Put quotes around a name with "{delimiter}" in it, or add the heading.'
            )
    return Table(*_split(rows, top), encoding=encoding)


def _parse(path: Path, lines: list[str], first: int, delimiter: str, spaced: bool) -> Rows:
    """The rows from line `first` on, without blank ones and comments."""
    csv.field_size_limit(workbooks.MOST_BYTES)  # Moodle's worksheet holds each student's online text.
    reader = csv.reader(lines[first - 1 :], delimiter=delimiter, skipinitialspace=spaced)
    rows, line = {}, first
    for row in reader:
        following = first + reader.line_num
        if following - line > 1:
            try:
                list(csv.reader(lines[line - 1 : following - 1], reader.dialect, strict=True))
            except csv.Error:
                raise CourseError(f"Line {line} of {path} opens a quote that is not closed. Correct that.") from None
        if any(map(key, row)) and not lines[line - 1].startswith("# "):
            rows[line] = row
        line = following
    return rows


def _split(rows: Rows, top: int) -> tuple[list[str], Rows]:
    """The header on line `top`, or a blank one for 0, and the rows below it."""
    header = rows[top] if top else [""] * max(map(len, rows.values()), default=0)
    below = {line: (row + [""] * len(header))[: len(header)] for line, row in rows.items() if line > top}
    return header, {line: row for line, row in below.items() if row != header}


def _header_line(rows: Rows) -> tuple[float, int]:
    """The score and the line of the row that is most like a header, or zeros if none is."""
    lines = list(rows)[:SAMPLE]
    sample = [list(map(clean, rows[line])) for line in lines]
    scores = [(_header_score(sample[:at], row, sample[at + 1 :]), lines[at]) for at, row in enumerate(sample)]
    return max([(0.0, 0), *scores[:HEADER_WITHIN]], key=lambda each: each[0])


def _header_score(above: Sequence[list[str]], row: list[str], below: Sequence[list[str]]) -> float:
    """A point for each familiar heading, and for each column in which words stand above numbers or addresses."""
    below = [each for each in below if each != row]
    columns = [[each[at] for each in below if at < len(each) and each[at]] for at in range(len(row))]
    headed = [(cell, values) for cell, values in zip(row, columns, strict=True) if cell and cell not in values]
    familiar = sum(role(cell) not in ("", "other") for cell, _ in headed)
    labels = sum(not _is_data(cell) and 2 * sum(map(_is_data, values)) > len(values) for cell, values in headed)
    if not (familiar or (labels and _filled(row) > 1)):
        return 0
    if familiar < 2 and any(is_address(cell) or (is_id(cell, 5) and cell.isascii()) for cell in row):
        return 0
    if not (familiar > 1 or (familiar and labels)) and any(_filled(each) >= max(2, _filled(row)) for each in above):
        return 0  # A title is narrower than a header, so these are students.
    return familiar + labels + ((len(row) > 1) + (_filled(row) > 1)) / 3  # "Students" alone may be only a title.


def _is_data(cell: str) -> bool:
    return number(cell) is not None or is_id(cell) or is_address(cell) or is_login(cell)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))
