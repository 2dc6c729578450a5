"""What goes back to Canvas, Moodle or Brightspace: a file of the new marks, and a zip of feedback."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass

from course_lib.courses.course import number_of
from course_lib.display.printable import printable
from course_wire.errors import CourseError

from ..downloads.students import Student
from ..rosters.cells import number
from ..rosters.moodle_worksheet import importable_date
from ..rosters.roster import Roster
from .import_files import MOODLE_ZERO, Column, Marks, choose_column, import_rows, key_columns
from .reports import Reports, page_name

FILES = (
    "canvas-import.csv",
    "canvas-feedback.zip",
    "moodle-import.csv",
    "moodle-feedback.zip",
    "brightspace-import.csv",
)


@dataclass(frozen=True)
class Upload:
    """A platform's roster, and its column that gets the marks."""

    roster: Roster
    column: Column
    id_columns: Sequence[int]

    @property
    def platform(self) -> str:
        return self.roster.kind.partition(" ")[0]

    def describe(self) -> str:
        if self.column.place is not None:
            return f'Marks go in the column "{self.column.heading}", scaled to its {self.column.points:g} points.'
        other = "" if self.platform == "moodle" else " --column names one that is there."
        return f'Marks go in a new column, "{self.column.heading}", with the points that were earned.{other}'


def plan_upload(roster: Roster | None, column: str | None, lessons: Sequence[str]) -> Upload | None:
    """Choose the column for the marks before anything is graded, so that a mistake here costs no time."""
    if column and (not roster or roster.kind in ("list", "moodle")):
        raise CourseError("--column needs a gradebook's export as the --roster. Leave it out.")
    if not roster or roster.kind == "list":
        return None
    numbers = ", ".join(number_of(name) or name for name in lessons)
    title = (column or f"Lesson{'s' * (len(lessons) > 1)} {numbers}").strip()
    return Upload(roster, choose_column(roster, title, asked=bool(column)), key_columns(roster))


def write_upload(upload: Upload, reports: Reports, unsettled: bool) -> list[str]:
    """Write the platform's files, and return what to tell the instructor. A missing hand-in is 0, unless in doubt."""
    totals = reports.totals()
    points = upload.column.points or max(total for *_, total in totals)
    marks: Marks = {}
    left = []
    for student, earned, total in totals:
        if not student.line:
            continue
        if why := _why_no_mark(upload, student, reports, unsettled):
            left.append(f"{student.name} ({why})")
        else:
            marks[student.line] = f"{min(round(points * earned / total, 2), points):.12g}"
    said = _write_marks(upload, reports, dict(sorted(marks.items())), points) + _write_feedback(upload, reports)
    if left:
        said.append(f"The import file has no new mark for {'; '.join(left)}.")
    return list(map(printable, said))


def _why_no_mark(upload: Upload, student: Student, reports: Reports, unsettled: bool) -> str:
    """The reason to leave this student's cell as it is on the platform, or "" if there is none."""
    roster, sheet, line = upload.roster, upload.roster.worksheet, student.line
    row = roster.table.cells[line]
    mark = "" if upload.column.place is None else row[upload.column.place]
    if mark not in ("", "-") and number(mark) is None:
        return f'excused, or not marked in points: "{mark}"'
    if sheet and not sheet.can_change(line):
        return f'locked, since I do not read "{sheet.cell(line, sheet.changeable)}" as yes'
    if sheet and importable_date(sheet.cell(line, sheet.graded_at)) is None:
        return "the date of their last grade is not understood; download the worksheet in English"
    if upload.id_columns and not any(row[at].strip("#") for at in upload.id_columns):
        return "no id or address in the roster"
    if student.files:
        return reports.withheld.get(student.name, "")
    if number(mark) is not None:
        return "no hand-in, but a mark already"
    if sheet and (submitted := sheet.has_submitted(line)) is not False:
        return "submitted, but not in this download" if submitted else "no hand-in, but they may have submitted"
    if sheet and sheet.has_extension(line):
        return "no hand-in, but an extension"
    return "no hand-in was matched, but there may be one" if unsettled else ""


def _write_marks(upload: Upload, reports: Reports, marks: Marks, points: float) -> list[str]:
    if not marks:
        return ["No import file was written, since nobody gets a new mark."]
    name, text = f"{upload.platform}-import.csv", io.StringIO()
    csv.writer(text).writerows(import_rows(upload.roster, upload.column, marks, points))
    reports.output.write(name, text.getvalue())
    said = [f"Import:    {reports.output.path(name)}"]
    if upload.roster.worksheet and "0" in marks.values():
        said.append(f"Some versions of Moodle skip a 0, so it is written {MOODLE_ZERO}, which Moodle rounds to 0.")
    if upload.column.place is None and upload.platform != "canvas":
        said.append(f"The file cannot say what a new column is out of. Set its maximum to {points:g}.")
    return said


def _write_feedback(upload: Upload, reports: Reports) -> list[str]:
    if upload.roster.worksheet and upload.roster.worksheet.group:
        return ["There is no feedback zip for a group assignment, since Moodle could give a page to the wrong group."]
    pages = {name: page_name(each.name) for each, _ in reports.students if (name := _name_in_zip(upload.roster, each))}
    if not pages:
        return []
    name, packed = f"{upload.platform}-feedback.zip", io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for inside, page in pages.items():
            archive.write(reports.output.path(f"feedback/{page}"), inside)
    reports.output.write(name, packed.getvalue())
    return [f"Upload:    {reports.output.path(name)}"]


def _name_in_zip(roster: Roster, student: Student) -> str:
    """A page's name in the zip. Canvas takes its first two numbers for ids, and Moodle splits it at underscores."""
    if not (student.line and student.files):
        return ""
    if roster.kind == "canvas":
        return student.canvas_prefix and f"{student.canvas_prefix}feedback.html"
    name = " ".join(re.findall(r"[^\W_]+", student.bare_name))[:80] or "Student"
    return f"{name}_{student.id}_assignsubmission_file_feedback.html" if roster.kind == "moodle" else ""
