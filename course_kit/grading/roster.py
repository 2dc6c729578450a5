"""Read a list of the class: a platform's export, or a list of one's own, as a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from course_lib.errors import CourseError
from course_model.env_file import decoded, tidy

Kind = Literal["list", "canvas", "moodle", "moodle gradebook", "brightspace"]  # "moodle" is a grading worksheet.
Rows = dict[int, list[str]]  # By line.

HEADER_WITHIN = 12  # Rows; a title may stand above it.

# What a column holds, by its heading in small letters with nothing between the words. Ids come best first.
_HEADINGS = {
    "name": "(students?|full|studentfull|display|learner|pupil)?names?|students?|learners?|pupils?|vollständigername",
    "first": "(student)?(first|given|fore)names?|first|vorname|prénom|nombre",
    "last": "(student)?(last|family|sur)names?|last|nachname|nom(defamille)?|apellidos?",
    "github": "github(username|login|handle|account)?",
    "login": "user(name)?|login(id)?|sisloginid|netid",
    "id": "(student|user|sisuser|canvas|moodle)?id(number)?|student(number|no)|identifi(er|ant|cador|cativo)"
    "|orgdefinedid",
    "group": "(group|team)s?(name)?",
    "email": "(student)?e?mail(address|adresse)?",
}
_OWN_ID = "id|identifi.*"
_SAVE_AS = 'In your spreadsheet, choose Save As and "CSV UTF-8", and name that file.'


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
    """`header` and `rows` are the cells as they were written, for the file that goes back to the platform."""

    path: Path
    kind: Kind
    header: list[str]
    rows: Rows
    people: list[Person]
    remarks: list[str] = field(default_factory=list)
    encoding: str | None = None  # Only if the file was not Unicode.

    def column(self, heading: str) -> int | None:
        return _find(self.header, heading)


def read_roster(path: Path, encoding: str | None = None) -> Roster:
    try:
        text = decoded(path)
    except OSError as error:
        raise CourseError(f"The roster {path} cannot be read: {error.strerror}. Check the path.") from None
    if text.raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf")) or "\0" in str(text):
        raise CourseError(f"The roster {path} is a workbook or a document, or has an unclear encoding. {_SAVE_AS}")
    header, rows = _table(path, str(text))
    kind = _kind(header, rows)
    roster = Roster(path, kind, header, rows, [])
    if not text.encoding.startswith("utf") and not str(text).isascii():
        roster.remarks.append(f'{path.name} was read as Western European. If names look wrong, save it as "CSV UTF-8".')
    seen: dict[tuple[str, ...], int] = {}
    roles = _roles(header)
    for line, row in rows.items():
        person = _person(roster, roles, line, row)
        if not person:
            if kind != "canvas" or "total" in map(_word, row):  # Canvas has rows of its own under the header.
                roster.remarks.append(f"Line {line} of {path.name} names no student, and was left out.")
        elif (key := person.ids[:1] if kind in ("canvas", "moodle") else (person.name, *person.ids)) not in seen:
            roster.people.append(person)
            seen |= {key: line} if person.ids else {}  # With no id, the same name twice is two people.
        elif kind == "list":
            roster.remarks.append(f"Line {line} of {path.name} repeats line {seen[key]}, and was left out.")
        else:
            raise CourseError(f"Lines {seen[key]} and {line} of {path} have the same id. Export it again.")
    if not header and len(roster.people) > 2 and [each for each in roster.people if not each.ids] == roster.people[:1]:
        roster.remarks.append(f'"{roster.people.pop(0).name}", atop {path.name}, was taken for a heading.')
    if not roster.people:
        raise CourseError(f"The roster {path} lists no student. Give the platform's export, or one name on each line.")
    return roster


def grade_column(header: list[str]) -> int | None:
    """In Moodle's worksheet, in any language, "Grade" is the heading that "Last modified (grade)" ends with."""
    words = [_clean(each).casefold() for each in header]
    ends = {end[1] for each in words if (end := re.search(r"\((.+)\)$", each))} | {"grade"}
    return next((place for place, each in enumerate(words) if each in ends), None)


def _table(path: Path, text: str) -> tuple[list[str], Rows]:
    """The header, which a bare list lacks, and the rows below it that hold anything."""
    lines = list(io.StringIO(re.sub(r'(?i)\A\ufeff?"?sep=.[^\r\n]*|\A\ufeff', "", text), newline=""))
    best, top, delimiter = 0.0, 0, next((each for each in "\t;," if each in text), ",")
    for each in "\t;,|":  # In a tie the tab wins, so that "Lovelace, Ada" under "Name" stays whole.
        for place, line in [(at, line) for at, line in enumerate(lines) if line.strip(",;\t \r\n")][:HEADER_WITHIN]:
            cells = next(csv.reader([line[:20_000]], delimiter=each, skipinitialspace=True))
            width = (len(cells) > 1) + (sum(map(bool, cells)) > 1)  # "Students" alone may be only a title.
            score = sum(map(len, _roles(cells).values())) + width / 3
            if score >= 1 and score > best:
                best, top, delimiter = score, place, each
    reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=not best or f"{delimiter} " in lines[top])
    rows: Rows = {}
    number = top + 1
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # A worksheet holds each student's online text.
    for row in reader:
        if len(spanned := lines[number - 1 : top + reader.line_num]) > 1:
            try:
                list(csv.reader(spanned, reader.dialect, strict=True))
            except csv.Error:
                raise CourseError(f"Line {number} of {path} opens a quote that is not closed. Correct that.") from None
        if any(map(_word, row)) and ((best and not rows) or not row[0].startswith("# ")):
            rows[number] = row
        number = top + reader.line_num + 1
    header = rows.pop(top + 1) if best else []
    for number, row in rows.items():
        if header and any(map(_clean, row[len(header) :])):
            raise CourseError(
                f"Line {number} of {path} has more cells than there are headings. "
                f'Put quotes around a name with "{delimiter}" in it, or add the heading.'
            )
    padded = {number: (row + [""] * len(header))[: len(header) or None] for number, row in rows.items()}
    return header, {number: row for number, row in padded.items() if row != header}


def _kind(header: list[str], rows: Rows) -> Kind:
    if _find(header, "endoflineindicator") is not None:
        return "brightspace"
    if _find(header, "student|lastname") is not None and None not in (_find(header, "id"), _find(header, "section")):
        exported = _find(header, "sisloginid|sisuserid") is not None
        if exported or any("points possible" in "".join(row).casefold() for row in rows.values()):
            return "canvas"
    place, graded = _find(header, _OWN_ID), grade_column(header) is not None
    numbered = place is not None and any(re.fullmatch(r"\D{4,}\d+", _clean(row[place])) for row in rows.values())
    if numbered and graded and (_find(header, "maximumgrade|gradecanbechanged") or "(" in "".join(header)):
        return "moodle"
    return "list" if _find(header, "lastdownloadedfromthiscourse|coursetotalreal") is None else "moodle gradebook"


def _person(roster: Roster, roles: dict[str, list[int]], line: int, row: list[str]) -> Person | None:
    cells = [_clean(each) for each in row]
    if not roster.header:
        ids = [each for each in cells if "@" in each or (re.search(r"\d", each) and " " not in each)]
        words = [each for each in cells if each and each not in ids]
        return Person(" ".join(words) or ids[0], tuple(ids), line)

    def held(*wanted: str) -> list[str]:
        return [cells[place] for role in wanted for place in roles.get(role, ()) if cells[place]]

    whole = held("first", "last") if "last" in roles and "first" in roles else held("first") + held("name")[:1]
    name, ids = " ".join(whole or held("name")[:1] or held("last")), held("github", "login", "id", "email")
    ids, groups = [each.removeprefix("#") for each in ids], tuple(held("group"))
    if "github" in roles and (place := roster.column("identifier")) is not None:
        name = cells[place] or name  # GitHub Classroom's "name" is whatever the student's profile says.
    if roster.kind not in ("canvas", "moodle"):
        is_label = not ids and re.fullmatch(f"totals?|count|average|{_HEADINGS['name']}", _word(name))
        return Person(name or ids[0], tuple(ids), line, False, groups) if (name or ids) and not is_label else None
    own = cells[roster.column(_OWN_ID) or 0]
    if _word(own) == "total" or (not own and _word(name) in ("", "pointspossible", "total")):
        return None
    if not (number := re.fullmatch(r"(\d+)(?:\.0+)?" if roster.kind == "canvas" else r"\D+(\d+)", own)):
        raise CourseError(
            f'Line {line} of {roster.path} has "{own}" where the platform\'s id should be. A spreadsheet may have '
            "changed it. Export the file again, and use it without saving it."
        )
    if roster.kind == "moodle" and not name:
        name = "" if roster.column("status|statut|estado|stato") == 1 else cells[1]  # Blind marking gives no names.
    status = roster.column("status")
    late = status is not None and bool(re.search(r"\blate\b", cells[status]))
    return Person(name or own, (number[1], *ids), line, late, groups)


def _roles(header: list[str]) -> dict[str, list[int]]:
    words = [_word(each) for each in header]
    found = {role: [at for at, one in enumerate(words) if re.fullmatch(like, one)] for role, like in _HEADINGS.items()}
    return {role: places for role, places in found.items() if places}


def _find(header: list[str], heading: str) -> int | None:
    return next((place for place, each in enumerate(header) if re.fullmatch(heading, _word(each))), None)


def _word(heading: str) -> str:
    return re.sub(r"[\W_]+", "", _clean(heading).casefold())


def _clean(cell: str) -> str:
    """Excel keeps the zeros of an id that is written ="007", or '007."""
    text = " ".join(unicodedata.normalize("NFC", tidy(cell)).split())
    return re.sub(r"""^="(.*)"$|^'(\d+)$""", r"\1\2", text)
