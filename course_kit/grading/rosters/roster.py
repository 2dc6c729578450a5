"""The class, from a platform's export or from a list of one's own."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from course_wire.errors import CourseError

from .cells import clean, is_address, is_id, is_name, key, keys, plain_id
from .columns import Columns, group_prefixes, role
from .formats import Kind, kind_of, student_columns
from .moodle_worksheet import Worksheet, find_worksheet
from .tables import Table, read_tables

_TOTALS = keys("total, totals, count, average, class average, points, moyenne, Summe, Gesamt, итого, всего, 合計, 合计")


@dataclass(frozen=True)
class Person:
    """A student on a roster. `ids` are numbers, logins and addresses; a platform's own id comes first."""

    name: str
    ids: tuple[str, ...]
    line: int
    late: bool = False
    groups: tuple[str, ...] = ()


@dataclass(frozen=True)
class Roster:
    """A class list. `table` and `columns` are kept for the file that goes back to the platform."""

    path: Path
    kind: Kind
    table: Table
    columns: Columns
    people: list[Person] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    worksheet: Worksheet | None = None  # If the kind is "moodle".


def read_roster(path: Path, encoding: str | None = None) -> Roster:
    """Read a roster. Of a workbook's sheets, take the first that is most like a class list."""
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


def _roster(path: Path, table: Table) -> Roster:
    worksheet = find_worksheet(table)
    kind = "moodle" if worksheet else kind_of(table)
    roster = Roster(path, kind, table, student_columns(table, kind, worksheet), worksheet=worksheet)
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
    """Split cells that list several groups. "Ada, Alan" is one, unless Ada or Alan is a group in another cell."""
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
