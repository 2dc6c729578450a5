"""The file that each platform imports: the columns that it needs, and the column of marks.

A file has a row only for a student who gets a mark, and no other assignment. Canvas takes every cell that differs from
its gradebook as a change, a blank one too, so anything more would undo marks entered since the export.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from course_wire.errors import CourseError

from ..rosters.cells import clean, is_address, number
from ..rosters.formats import points_line
from ..rosters.moodle_worksheet import Worksheet, importable_date
from ..rosters.roster import Roster
from .reports import escape_formula

Marks = dict[int, str]  # By line of the roster.

# Recent versions of Moodle skip a grade of 0 in a worksheet. They take this, and store five decimal places of it.
MOODLE_ZERO = "0.000001"

_CANVAS_ASSIGNMENT = re.compile(r"(?P<title>.+) \((?P<id>\d+)\)")
_BRIGHTSPACE_ITEM = re.compile(r"(?i)(?P<title>.+) Points Grade(?: <Numeric MaxPoints:(?P<points>[\d.,]+).*>)?")


@dataclass(frozen=True)
class Column:
    """Where marks go. With no `place` in the roster it is a new column; otherwise they are scaled to `points`."""

    heading: str
    place: int | None = None
    points: float = 0


def choose_column(roster: Roster, title: str, asked: bool) -> Column:
    """The column called `title`, or a new one. If it was `asked` for, Canvas and Brightspace must have it."""
    header = list(map(clean, roster.table.header))
    if sheet := roster.worksheet:
        if sheet.maximum is None:
            raise CourseError(f"{roster.path} has no maximum grade. In Moodle, set the assignment's grade to Point.")
        line = roster.people[0].line
        return Column(header[sheet.grade], sheet.grade, _points(roster, line, sheet.maximum))
    if roster.kind == "moodle gradebook":
        if title in header:
            raise CourseError(
                f'{roster.path} does not say what "{title}" is out of. Use the assignment\'s grading worksheet as '
                "the roster, or give --column a new name."
            )
        return Column(title)
    is_canvas = roster.kind == "canvas"
    if not (is_canvas or _brightspace_keys(roster)):
        raise CourseError(f"{roster.path} has neither OrgDefinedId nor Username. Export it with both key fields.")
    pattern = _CANVAS_ASSIGNMENT if is_canvas else _BRIGHTSPACE_ITEM
    items = {at: found for at, each in enumerate(header) if (found := pattern.fullmatch(each))}
    names = {at: [found[0], found["title"], found["id"] if is_canvas else ""] for at, found in items.items()}
    places = [at for at in items if clean(title).casefold() in map(str.casefold, names[at])]
    if len(places) == 1:
        (place,) = places
        if is_canvas:
            return Column(header[place], place, _points(roster, points_line(roster.table), place))
        return Column(header[place], place, _positive(items[place]["points"] or "", str(roster.path), header[place]))
    if asked or places:
        choice = ", ".join(f'"{found[0] if is_canvas else found["title"]}"' for found in items.values()) or "none"
        raise CourseError(f'"{title}" is not one assignment in {roster.path}. For --column, it has: {choice}.')
    return Column(title if is_canvas else f"{title} Points Grade")


def import_rows(roster: Roster, column: Column, marks: Marks, points: float) -> list[list[str]]:
    """The whole file, with its headings."""
    if roster.worksheet:
        return _moodle_worksheet(roster.worksheet, marks)
    if roster.kind == "canvas":
        return _canvas(roster, column, marks, points)
    heading = column.heading if column.place is None else roster.table.header[column.place].strip()
    table, places = roster.table, key_columns(roster)
    rows = [[*(clean(table.header[at]) for at in places), heading]]
    rows += [[*(table.cells[line][at] for at in places), mark] for line, mark in marks.items()]
    if roster.kind == "brightspace":
        last = table.find("end-of-line indicator")
        ends = [clean(table.header[-1 if last is None else last]), *"#" * len(marks)]
        return [[*row, end] for row, end in zip(rows, ends, strict=True)]
    return rows


def key_columns(roster: Roster) -> Sequence[int]:
    """The columns by which Brightspace or Moodle's gradebook finds a student. The others go by their own ids."""
    if roster.kind == "brightspace":
        return _brightspace_keys(roster)
    return [_moodle_key(roster)] if roster.kind == "moodle gradebook" else []


def _canvas(roster: Roster, column: Column, marks: Marks, points: float) -> list[list[str]]:
    """Canvas's rows, with the headings in its order and in English. It goes by ID, so other cells can be escaped.

    A number in the row of points would change what the assignment is out of, so only a new one gets that row.
    """
    table, people = roster.table, {each.line: each for each in roster.people}
    sis = ["SIS User ID", "SIS Login ID"] if table.find("SIS Login ID") is not None else []
    places = {each: at for each in (*sis, "Section") if (at := table.find(each)) is not None}
    rows = [["Student", "ID", *places, column.heading]]
    if column.place is None:
        rows.append(["    Points Possible", "", *[""] * len(places), f"{points:g}"])
    for line, mark in marks.items():
        cells = [people[line].name, people[line].ids[0], *(table.cells[line][at] for at in places.values())]
        rows.append([*map(escape_formula, cells), mark])
    return rows


def _moodle_worksheet(sheet: Worksheet, marks: Marks) -> list[list[str]]:
    """The three columns that Moodle wants, under its own headings. It skips a grade that has changed since the date.

    The column of feedback comments stays out, since Moodle would put its old text back.
    """
    header = sheet.table.header
    modified = "Last modified (grade)" if sheet.graded_at is None else header[sheet.graded_at]
    rows = [[header[sheet.identifier].strip(), header[sheet.grade].strip(), modified.strip()]]  # Compared exactly.
    for line, mark in marks.items():
        date = sheet.cell(line, sheet.graded_at)
        identifier = sheet.table.rows[line][sheet.identifier].strip()
        rows.append([identifier, MOODLE_ZERO if mark == "0" else mark, importable_date(date) or "-"])
    return rows


def _moodle_key(roster: Roster) -> int:
    """The addresses if everybody has one, or else the fullest column of ids."""
    rows = roster.table.cells.values()
    if not roster.columns.ids:
        raise CourseError(f"{roster.path} has no addresses or ids for Moodle to go by. Use the grading worksheet.")
    return max(
        roster.columns.ids, key=lambda at: (sum(bool(row[at]) for row in rows), any(is_address(r[at]) for r in rows))
    )


def _brightspace_keys(roster: Roster) -> list[int]:
    """OrgDefinedId and Username, whose values Brightspace begins with "#"."""
    table = roster.table
    named = [at for at in (table.find("OrgDefinedId"), table.find("username")) if at is not None]
    marked = [at for at in roster.columns.ids if any(row[at].startswith("#") for row in table.cells.values())]
    return list(dict.fromkeys(named + marked))


def _points(roster: Roster, line: int | None, place: int) -> float:
    where = f"Line {line} of {roster.path}" if line else f'{roster.path}, which lacks its row of "Points Possible",'
    return _positive(roster.table.cells[line][place] if line else "", where, roster.table.header[place])


def _positive(text: str, where: str, heading: str) -> float:
    """Parse a column's points. 10,50 has a decimal comma, but 1,000 is refused: it could be one or a thousand."""
    if (points := number(text) or 0) > 0 and not re.search(r",\d{3}$", text):
        return points
    step = "Give it some points, and export again." if number(text) == 0 else "I need a number like 10.5."
    raise CourseError(f'{where} gives "{text}" as the most that "{heading}" can score. {step}')
