"""The formats of roster: how to recognise each platform's export, and which of its columns describe a student."""

import re
from dataclasses import replace
from typing import Literal

from .cells import clean, key
from .columns import Columns, find_columns, is_group_heading, role
from .moodle_worksheet import Worksheet
from .tables import Table

Kind = Literal["list", "canvas", "moodle", "moodle gradebook", "brightspace"]  # "moodle" is a grading worksheet.


def kind_of(table: Table) -> Kind:
    """Recognise an export. Brightspace ends each row with "#", and Moodle's gradebook with the time in seconds."""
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


def student_columns(table: Table, kind: Kind, worksheet: Worksheet | None) -> Columns:
    """The columns of names, ids and groups. A platform's marks, dates and comments are never taken for those."""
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


def points_line(table: Table) -> int | None:
    """The line that says what each assignment is out of, in Canvas's export. Canvas does not translate it."""
    return next((line for line, row in table.cells.items() if "pointspossible" in map(key, row)), None)
