"""The class, from a platform's export or from a list of one's own."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from course_wire.errors import CourseError

from .cells import clean, is_address, is_id, is_name, key, keys, plain_id
from .columns import Columns, find_columns, group_prefixes, is_group_heading, role
from .moodle_worksheet import Worksheet, find_worksheet
from .tables import Table, read_tables

Kind = Literal["list", "canvas", "moodle", "moodle gradebook", "brightspace"]  # "moodle" is a grading worksheet.

_TOTALS = keys("total, totals, count, average, class average, points, moyenne, Summe, Gesamt, итого, всего, 合計, 合计")


@dataclass(frozen=True)
class Person:
    """`ids` are numbers, logins and addresses. On a platform's roster, the first is the one in its downloads."""

    name: str
    ids: tuple[str, ...]
    line: int
    late: bool = False
    groups: tuple[str, ...] = ()


@dataclass(frozen=True)
class Roster:
    """`table` and `columns` are kept for the file that goes back to the platform."""

    path: Path
    kind: Kind
    table: Table
    columns: Columns
    people: list[Person] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    worksheet: Worksheet | None = None  # If the kind is "moodle".

    @property
    def encoding(self) -> str | None:
        """The encoding that was asked for, if the file was not Unicode."""
        return self.table.encoding


def read_roster(path: Path, encoding: str | None = None) -> Roster:
    """Of a workbook's sheets, the first that is most like a class list."""
    rosters = [roster for table in read_tables(path, encoding) if (roster := _roster(path, table)).people]
    if not rosters:
        raise CourseError(f"The roster {path} lists no student. Give the platform's export, or one name on each line.")
    best = max(rosters, key=lambda each: (each.kind != "list", _is_familiar(each.table) + bool(each.columns.ids)))
    if others := ", ".join(f'"{each.table.sheet}"' for each in rosters if each is not best):
        best.remarks.append(
            f'The roster is the sheet "{best.table.sheet}" of {path.name}, and not {others}. '
            "To use another sheet, save it as a file of its own."
        )
    return best


def points_line(table: Table) -> int | None:
    """The line that says what each assignment is out of, in Canvas's export. Canvas does not translate it."""
    return next((line for line, row in table.cells.items() if "pointspossible" in map(key, row)), None)


def _roster(path: Path, table: Table) -> Roster:
    worksheet = find_worksheet(table)
    kind = "moodle" if worksheet else _kind(table)
    roster = Roster(path, kind, table, _columns(table, kind, worksheet), worksheet=worksheet)
    prefixes = group_prefixes(list(map(clean, table.header)), list(table.cells.values()), roster.columns.groups)
    people = {line: _person(roster, line, prefixes) for line in table.rows}
    if not any(table.header) and len(people) > 2:
        first, *rest = people.values()
        if first and not first.ids and all(each and each.ids for each in rest):
            roster.remarks.append(f'"{first.name}", atop {path.name}, was taken for a heading.')
            del people[first.line]
    seen: dict[tuple[str, ...], int] = {}  # Places in roster.people. With no id, the same name twice is two people.
    for line, person in people.items():
        if not person:
            if kind != "canvas" or _TOTALS.intersection(map(key, table.cells[line])):  # Canvas has rows of its own.
                roster.remarks.append(f"Line {line} of {path.name} names no student, and was left out.")
            continue
        identity = person.ids[:1] if kind in ("canvas", "moodle") else (person.name, *person.ids)
        place = seen.setdefault(identity, len(roster.people)) if person.ids else len(roster.people)
        if place == len(roster.people):
            roster.people.append(person)
            continue
        earlier = roster.people[place]
        if kind != "list":
            raise CourseError(f"Lines {earlier.line} and {line} of {path} have the same id. Export it again.")
        if more := tuple(each for each in person.groups if each not in earlier.groups):
            roster.people[place] = replace(earlier, groups=earlier.groups + more)
        else:
            roster.remarks.append(f"Line {line} of {path.name} repeats line {earlier.line}, and was left out.")
    if kind == "list" and any(table.header) and not all(role(table.header[at]) for at in roster.columns.names or [0]):
        used = ", ".join(f'"{clean(table.header[at])}"' for at in (*roster.columns.names, *roster.columns.ids))
        roster.remarks.append(f"Students in {path.name} are known by these columns: {used}.")
    return _with_groups_split(roster)


def _kind(table: Table) -> Kind:
    """Brightspace ends each row with "#", and Moodle's gradebook with the time of the export, in seconds."""
    ends = [row[-1] for row in table.cells.values() if row[-1]]
    if table.find("end-of-line indicator") is not None or (any(table.header) and set(ends) == {"#"}):
        return "brightspace"
    has_canvas_columns = None not in (table.find("student, last name"), table.find("id"), table.find("section"))
    if has_canvas_columns and (table.find("SIS login id, SIS user id") is not None or points_line(table)):
        return "canvas"
    has_items = any(clean(each).endswith((")", "）")) for each in table.header)  # Such as "Course total (Real)".
    has_time = all(re.fullmatch(r"[12]\d{9}", each) for each in ends) and len({each[:7] for each in ends}) == 1
    if table.find("last downloaded from this course, course total (real)") is not None or (has_items and has_time):
        return "moodle gradebook"
    return "list"


def _columns(table: Table, kind: Kind, worksheet: Worksheet | None) -> Columns:
    """A platform's marks, dates and comments are blanked first, so that none is taken for a name or an id."""
    header = list(map(clean, table.header))
    if header == [""]:  # A name, an id or an address on each line.
        return Columns(names=(0,))
    places = range(len(header))
    if worksheet:
        end = worksheet.status or worksheet.grade
        personal = [at for at in places if at != worksheet.identifier and (at < end or role(header[at]))]
    elif kind == "list":
        personal = list(places)
    else:
        marks = next((at for at in places if header[at].endswith((")", "）", ">"))), len(header) - (kind != "canvas"))
        added = [at for at in places if re.fullmatch(r"\w+( \w+)?", header[at]) and is_group_heading(header[at])]
        personal = [at for at in places if at < marks or role(header[at]) or at in added]
    rows = [[cell if at in personal else "" for at, cell in enumerate(row)] for row in table.cells.values()]
    columns = find_columns(header, rows)
    if worksheet and worksheet.group:
        return replace(columns, groups=(worksheet.group,))
    if kind == "brightspace":
        marked = [at for at in personal if any(re.match("#.", row[at]) for row in rows)]
        return replace(columns, ids=tuple(dict.fromkeys([*columns.ids, *marked])))
    if not (columns.names or columns.ids) and (filled := [at for at in places if any(row[at] for row in rows)]):
        return replace(columns, names=(filled[0],))
    return columns


def _person(roster: Roster, line: int, prefixes: dict[int, str]) -> Person | None:
    table, columns, worksheet = roster.table, roster.columns, roster.worksheet
    row = table.cells[line]
    name = " ".join(row[at] for at in columns.names if row[at])
    ids = [id for at in columns.ids if (id := plain_id(row[at]))]
    groups = tuple(prefixes[at] + row[at] for at in columns.groups if key(row[at]))
    if table.find("GitHub username") is not None and (place := table.find("identifier")) is not None:
        name = row[place] or name  # GitHub Classroom's "name" is whatever the student's profile says.
    if not (worksheet or roster.kind == "canvas"):
        label = name if is_name(name) else next(filter(None, row), "")
        if key(label) in _TOTALS and not any(is_address(each) or is_id(each) for each in ids):
            return None
        ids = ids or ([name] if is_address(name) or is_id(name) else [])
        is_student = ids or (name and role(name) != "name")
        return Person(name or ids[0], tuple(ids), line, groups=groups) if is_student else None
    own = row[worksheet.identifier if worksheet else table.find("id") or 0]
    name = worksheet.name(line) if worksheet else name
    if key(own) in _TOTALS or (not own and key(name) in {"", "pointspossible", *_TOTALS}):
        return None
    number = worksheet.participant(line) if worksheet else plain_id(own.removesuffix(".00"))
    if not number.isdecimal():
        raise CourseError(
            f'Line {line} of {roster.path} has "{own}" where the platform\'s id should be. A spreadsheet may have '
            "changed it. Export the file again, and use it without saving it."
        )
    late = bool(worksheet and worksheet.is_late(line))
    return Person(name or own, tuple(dict.fromkeys([number, *ids])), line, late, groups)


def _with_groups_split(roster: Roster) -> Roster:
    """A cell may list several groups. But "Ada, Alan" is one, unless Ada or Alan is a group in another cell too."""
    if roster.worksheet:
        return roster
    parts = {cell: re.split(r"\s*[,;]\s*", cell) for person in roster.people for cell in person.groups}
    uses = Counter(part for each in parts.values() for part in set(each))
    is_plural = any(key(roster.table.header[at]).endswith("s") for at in roster.columns.groups)

    def split(cell: str) -> list[str]:
        is_list = is_plural or ";" in cell or any(uses[part] > 1 for part in parts[cell])
        return [part for part in parts[cell] if part] if is_list else [cell]

    people = [replace(each, groups=tuple(one for cell in each.groups for one in split(cell))) for each in roster.people]
    return replace(roster, people=people)


def _is_familiar(table: Table) -> bool:
    """Whether a heading says where the names are."""
    return any(role(each) in ("name", "first", "last") for each in table.header)
