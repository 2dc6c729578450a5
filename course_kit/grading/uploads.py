"""What goes back to Canvas or Moodle: its own file with one column of marks filled in, and a zip of feedback."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass

from course_lib.errors import CourseError
from course_lib.patterns.printable import printable

from .reports import Reports
from .roster import Roster, grade_column
from .students import Student

FILES = ("canvas-import.csv", "canvas-feedback.zip", "moodle-import.csv", "moodle-feedback.zip")

_ASSIGNMENT = re.compile(r"(.+) \((\d+)\)")  # As Canvas heads an assignment's column.


@dataclass(frozen=True)
class Upload:
    """Where marks go in the roster. With no `place`, that is a new column; otherwise they are scaled to `points`."""

    roster: Roster
    heading: str
    place: int | None = None
    points: float = 0

    @property
    def platform(self) -> str:
        return self.roster.kind.partition(" ")[0]

    def describe(self) -> str:
        if self.place is not None:
            return f'Marks go in the column "{self.heading}", scaled to its {self.points:g} points.'
        other = " --column names one that is there." if self.platform == "canvas" else ""
        return f'Marks go in a new column, "{self.heading}", with a point for each exercise.{other}'


def plan_upload(roster: Roster | None, column: str | None, lessons: Sequence[str]) -> Upload | None:
    """Decided before anything is graded, so that a mistake here costs no time."""
    if column and not (roster and roster.kind in ("canvas", "moodle gradebook")):
        raise CourseError("--column needs a gradebook's export as the --roster. Leave it out.")
    if not roster or roster.kind in ("list", "brightspace"):
        return None
    if roster.kind == "moodle":
        grade = grade_column(roster.header) or 0
        if roster.column("scale") is not None or (most := roster.column("maximumgrade") or grade + 1) == len(
            roster.header
        ):
            raise CourseError(f"{roster.path} has no maximum grade. In Moodle, set the assignment's grade to Point.")
        return Upload(roster, roster.header[grade].strip(), grade, _points(roster, roster.people[0].line, most))
    numbers = ", ".join(name[:2] if name[:2].isdigit() else name for name in lessons)
    heading = (column or f"Lesson{'s' * (len(lessons) > 1)} {numbers}").strip()
    if roster.kind == "moodle gradebook":
        if heading in map(str.strip, roster.header):
            raise CourseError(
                f'{roster.path} does not say what "{heading}" is out of. Use the assignment\'s grading worksheet as '
                "the roster, or give --column a new name."
            )
        return Upload(roster, heading)
    titles = {at: found for at, each in enumerate(roster.header) if (found := _ASSIGNMENT.fullmatch(each.strip()))}
    places = [at for at, found in titles.items() if heading.casefold() in map(str.casefold, found.group(0, 1, 2))]
    if len(places) == 1:
        return Upload(roster, titles[places[0]][0], places[0], _points(roster, _points_line(roster), places[0]))
    if column or places:
        choice = ", ".join(f'"{found[0]}"' for found in titles.values()) or "none"
        raise CourseError(f'"{heading}" is not one assignment in {roster.path}. For --column, it has: {choice}.')
    return Upload(roster, heading)


def write_upload(upload: Upload, reports: Reports, unsettled: bool) -> list[str]:
    """No hand-in scores 0, unless anything casts doubt on that. Returns what to tell the instructor."""
    roster, place, marks, output = upload.roster, upload.place, reports.totals(), reports.output
    header, rows = list(roster.header), {line: list(row) for line, row in roster.rows.items()}
    points = upload.points or max(total for *_, total in marks)
    if place is None:
        place = len(header)
        header, rows = [*header, upload.heading], {line: [*row, ""] for line, row in rows.items()}
        if roster.kind == "canvas":
            rows.setdefault(_points_line(roster), ["    Points Possible", *[""] * place])[place] = str(points)
    left = []
    for student, passed, total in marks:
        if not student.line:
            continue
        row = rows[student.line]
        if why := _why_not(roster, row, place, student, unsettled):
            left.append(f"{student.name} ({why})")
        else:
            row[place] = f"{points * passed / total:.2f}".rstrip("0").rstrip(".")
    text = io.StringIO()
    csv.writer(text).writerows([header, *(rows[line] for line in sorted(rows))])
    table, feedback = f"{upload.platform}-import.csv", f"{upload.platform}-feedback.zip"
    output.write(table, text.getvalue())
    said = [f"Import:    {output.path(table)}"]
    if names := {name: reports.page_of(each.name) for each, *_ in marks if (name := _feedback_name(roster, each))}:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, page in names.items():
                archive.write(page, name)
        output.write(feedback, packed.getvalue())
        said.append(f"Upload:    {output.path(feedback)}")
    if left:
        said.append(printable(f"The import file has no new mark for {'; '.join(left)}."))
    return said


def _why_not(roster: Roster, row: list[str], place: int, student: Student, unsettled: bool) -> str:
    mark, locked, status = _bare(row[place]), roster.column("gradecanbechanged"), roster.column("status")
    if mark in ("ex", "n/a") or (locked is not None and _bare(row[locked]) == "no"):
        return "excused or locked"
    if student.files:
        return ""
    if mark not in ("", "-"):
        return "no hand-in, but a mark already"
    if status is not None and _bare(row[status]).startswith("submitted"):
        return "submitted, but not in this download"
    return "no hand-in, unless one that is listed above is theirs" if unsettled else ""


def _feedback_name(roster: Roster, student: Student) -> str:
    """Canvas takes a file's first two numbers for its ids. Moodle splits its name at underscores."""
    if not (student.line and student.files):
        return ""
    if roster.kind == "canvas":
        return student.canvas_prefix and f"{student.canvas_prefix}feedback.html"
    name = " ".join(re.findall(r"[^\W_]+", student.name.removesuffix(f" ({student.id})")))[:80] or "Student"
    return f"{name}_{student.id}_assignsubmission_file_feedback.html" if roster.kind == "moodle" else ""


def _points_line(roster: Roster) -> int:
    return next((line for line, row in roster.rows.items() if "points possible" in map(_bare, row)), 0)


def _bare(cell: str) -> str:
    return " ".join(cell.split()).casefold()


def _points(roster: Roster, line: int, place: int) -> float:
    """10,50 has a decimal comma, but 1,000 could be one point or a thousand."""
    text = roster.rows[line][place].strip() if line else ""
    if re.fullmatch(r"\d+(\.\d+|,\d\d?|,\d{4,})?", text) and (points := float(text.replace(",", "."))):
        return points
    where = f"Line {line} of {roster.path}" if line else f'{roster.path}, which lacks its row of "Points Possible",'
    raise CourseError(
        f'{where} gives "{text}" as the most that "{roster.header[place]}" can score. I need a number like 10.5.'
    )
