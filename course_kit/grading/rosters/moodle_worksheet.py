"""Moodle's grading worksheet, in any language. Its words are translated, but its columns keep this order:

    Identifier, [Full name, Email address and the like], Status, [three dates], [Group], [Marker],
    Grade, Maximum grade or Scale, [Workflow state], Grade can be changed,
    [Last modified (submission), [Online text]], Last modified (grade), [Feedback comments]

A column is found by its English heading if it has one, and otherwise by its place and its values.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property

from .cells import clean, key, keys, number
from .columns import is_group_heading, role
from .tables import Table

_YES = keys(
    "yes, oui, ja, sí, sim, tak, ano, áno, igen, kyllä, jah, taip, da, evet, bai, po, ya, có, ναι, да, так, иә, כן,"
    "نعم, بله, بلی, हाँ, हां, ใช่, はい, 是, 예, 네"
)
_STATUS = "status, statut, estado, estatus, stato, estat, stav, tila, durum, статус, ステータス, 状态, 狀態, 상태, מצב"
_IDENTIFIER = re.compile(r"\D{2,}(\d+)")  # Participant 11
_YEAR = re.compile(r"\d{4}")


@dataclass(frozen=True)
class Worksheet:
    """The places of the columns. Somebody may have deleted those that can be None."""

    table: Table
    identifier: int
    grade: int
    maximum: int | None
    status: int | None
    group: int | None  # Only where students hand in as groups.
    changeable: int | None
    submitted_at: int | None
    graded_at: int | None

    def cell(self, line: int, place: int | None) -> str:
        return "" if place is None else self.table.cells[line][place]

    def participant(self, line: int) -> str:
        """The number in the names of this student's files, or "" if the row has none."""
        found = _IDENTIFIER.fullmatch(self.cell(line, self.identifier))
        return found[1] if found else ""

    def name(self, line: int) -> str:
        """The student's name, or "" under blind marking."""
        place = _either(self.table.find("full name"), self.identifier + 1)
        return "" if place in (self.status, self.grade) else self.cell(line, place)

    def can_change(self, line: int) -> bool:
        return self.changeable is None or key(self.cell(line, self.changeable)) in _YES

    def has_submitted(self, line: int) -> bool | None:
        """Whether Moodle holds any work of theirs. None if the worksheet does not tell."""
        if _is_date(self.cell(line, self.submitted_at)):
            return True
        if self._dates_submissions:
            return False if self.cell(line, self.submitted_at) == "-" else None
        return {"nosubmission": False, "submittedforgrading": True}.get(key(self._statuses(line)[0]))

    def has_extension(self, line: int) -> bool:
        """Whether the status has a date in it, which only an extension has."""
        return any(map(_YEAR.search, self._statuses(line)))

    def is_late(self, line: int) -> bool:
        """Whether work came late. With no work, a length of time in the status is how overdue it is."""
        has_duration = any(re.search(r"\d", each) and not _YEAR.search(each) for each in self._statuses(line)[1:])
        return has_duration and bool(self.has_submitted(line))

    @cached_property
    def _dates_submissions(self) -> bool:
        """Whether any submission has a date. If not, the column is missing, or nobody had handed in yet."""
        return any(_is_date(self.cell(line, self.submitted_at)) for line in self.table.rows)

    def _statuses(self, line: int) -> list[str]:
        return re.split(" [-–—] ", self.cell(line, self.status))


def find_worksheet(table: Table) -> Worksheet | None:
    """The table as a grading worksheet, or None if it is something else."""
    places = range(len(table.header))
    identifier = table.find("identifier") or 0
    rows = [row for row in table.cells.values() if _IDENTIFIER.fullmatch(row[identifier])]
    if not any(table.header) or 2 * len(rows) < max(len(table.rows), 1):
        return None
    columns = [{row[at] for row in rows} for at in places]
    dates = [at for at in places if _is_last_modified(table.header[at], columns[at])]
    top = _either(table.find("maximum grade, scale"), _top_of_range(columns, dates))
    if top is None:
        return None
    grade = table.find("grade") or top - 1
    dates = [at for at in dates if at > top]
    changeable = dates[0] - 1 if dates and dates[0] - 1 > top else None
    earlier = [at for at in places[identifier + 1 : grade] if not role(table.header[at]) and _has_text(columns[at])]
    group = next((at for at in earlier[::-1][:2] if is_group_heading(clean(table.header[at]))), None)
    status = _either(table.find(_STATUS), max((at for at in earlier if at < (group or grade)), default=None))
    return Worksheet(
        table,
        identifier,
        grade,
        maximum=top if any(number(cell) for cell in columns[top]) and table.find("scale") is None else None,
        status=status,
        group=group if group and group > (status or 0) else None,
        changeable=_either(table.find("grade can be changed"), changeable),
        submitted_at=_either(table.find("last modified (submission)"), dates[0] if len(dates) > 1 else None),
        graded_at=_either(table.find("last modified (grade)"), dates[-1] if dates else None),
    )


@cache
def importable_date(cell: str) -> str | None:
    """A "Last modified" cell as Moodle can read it back, which is only in English. None if it is not understood."""
    if not _is_date(cell):
        return cell
    import dateparser  # It takes a while to load.

    if dateparser.parse(cell, languages=["en"]) and re.search("[A-Za-z]{3}", cell):
        return cell
    date = dateparser.parse(cell, settings={"STRICT_PARSING": True})
    return f"{date:%Y-%m-%d %H:%M}" if date and 2000 < date.year <= datetime.now().year + 1 else None


def _is_last_modified(heading: str, values: set[str]) -> bool:
    """Whether it is a "Last modified" column. Its brackets tell it from a due date, a birthday or online text."""
    return bool(re.search("[(（]", heading)) and all(cell == "-" or _is_date(cell) for cell in values)


def _top_of_range(columns: list[set[str]], dates: list[int]) -> int | None:
    """The place of the maximum grade or the scale. It is the same for everybody, and dates follow it closely."""
    same = [at for at in range(2, len(columns)) if len(columns[at]) == 1 and at - 1 not in dates]
    maximums = [at for at in same if all(map(number, columns[at])) and {at + 1, at + 2, at + 3} & set(dates)]
    scales = [at for at in same if at + 2 in dates and set(map(key, columns[at + 1])) & _YES]
    return max(maximums or scales, default=None)


def _is_date(cell: str) -> bool:
    """A year, a day and a time, in any order and among any words."""
    return len(cell) < 80 and bool(_YEAR.search(cell)) and len(re.findall(r"\d+", cell)) >= 3


def _has_text(values: set[str]) -> bool:
    """Whether a column holds more than dates. A status may end with one."""
    return any(" - " in cell or (cell and not _is_date(cell)) for cell in values)


def _either(first: int | None, second: int | None) -> int | None:
    return second if first is None else first
