"""written.csv: the answers to written questions, gathered for marking by hand. The next grading reads the marks."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from unicodedata import normalize

from course_wire.errors import CourseError

from ...handins.assignments import Assignment
from ..rosters.cells import clean, number

FILE = "written.csv"
COLUMNS = ("student", "lesson", "question", "answer", "mark", "out_of", "comment", "note", "answer_id")
LONGEST = 30_000  # Characters. A spreadsheet's cell holds little more.

_NOT_FOUND = "Their notebook does not have this question. Look there for an answer."
_BLANK = "Left blank."
_CUT = "The rest of this answer is in their notebook."
_NOT_COUNTED = "Not counted: the answer or its student's name has changed, or it is not part of this grading."

SheetRow = dict[str, str]


@dataclass(frozen=True)
class WrittenMark:
    """The mark for one student's answer to a question, or None until it has been given."""

    question: str
    mark: float | None
    out_of: float
    comment: str = ""


class WrittenSheet:
    """The sheet for this grading, which starts from the marks in the last one's. No mark that was typed is dropped."""

    def __init__(self, folder: Path, known: Mapping[str, Assignment], students: Collection[str]) -> None:
        self._earlier = _read(folder / FILE, known)
        self._students = students
        self._rows: list[SheetRow] = []
        # Only marks and comments are carried over, so a sheet with anything else typed in it must be kept.
        self.has_other_edits = any(
            row.keys() - set(COLUMNS) or row["note"] not in ("", _NOT_FOUND, _BLANK, _CUT, _NOT_COUNTED)
            for row in self._earlier
        )

    def add(self, student: str, assignment: Assignment, answers: Mapping[str, str]) -> tuple[WrittenMark, ...]:
        """Put in a row for each of the lesson's questions. An answer that was left blank is 0, unless it is marked."""
        marks = []
        for name, points in assignment.questions.items():
            answer = answers.get(name)
            text = (answer or "")[:LONGEST]
            digest = hashlib.sha256(ascii((assignment.name, name, answer)).encode()).hexdigest()
            row = {"answer": text, "mark": "", "comment": ""} | self._take(student, id := f"a{digest[:12]}")
            self.has_other_edits |= row["answer"].split() != text.split()
            row |= {"student": student, "lesson": assignment.name, "question": name, "answer_id": id}
            note = _NOT_FOUND if answer is None else _CUT * (len(answer) > LONGEST) if answer else _BLANK
            self._rows.append(row | {"answer": text, "out_of": f"{points:g}", "note": note})
            mark = number(row["mark"]) if row["mark"] else 0 if answer == "" else None
            marks.append(WrittenMark(name, mark, points, row["comment"]))
        return tuple(marks)

    def table(self) -> list[list[str]]:
        """The rows by question, so that one question can be marked at a time; or nothing, if there are none."""
        rows = sorted(self._rows, key=lambda row: (row["lesson"], row["question"]))
        rows += [row | {"note": _NOT_COUNTED} for row in self._earlier if row["mark"] or row["comment"]]
        return [list(COLUMNS), *([row.get(name, "") for name in COLUMNS] for row in rows)] if rows else []

    def _take(self, student: str, id: str) -> SheetRow:
        """The earlier row for this answer. Its student may have had another name, before there was a roster."""
        same = [row for row in self._earlier if row["answer_id"] == id]
        renamed = [row for row in same if row["student"] not in self._students]
        is_agreed = len({(row["mark"], row["comment"]) for row in renamed}) == 1
        found = [row for row in same if row["student"] == student] or (renamed if is_agreed else [])
        if found:
            self._earlier.remove(found[0])
        return found[0] if found else {}


def _read(path: Path, known: Mapping[str, Assignment]) -> list[SheetRow]:
    """The rows of a sheet as a spreadsheet saved it. Raises CourseError, with the row of a mark that cannot be used."""
    if not path.exists():
        return []
    save = f'Save it as {FILE}, in the format "CSV UTF-8", and grade again.'
    for other in (path.with_suffix(ending) for ending in (".xlsx", ".xls", ".ods", ".numbers")):
        if other.exists() and other.stat().st_mtime > path.stat().st_mtime:
            raise CourseError(f"{other} is newer than {FILE}, and its marks would not be read. {save}")
    try:
        data = path.read_bytes()
        text = re.sub(r"\Asep=.\r?\n", "", data.decode(json.detect_encoding(data)))
        delimiter = max(",;\t", key=text.partition("\n")[0].count)
        header, *lines = csv.reader(io.StringIO(text or "\n", newline=""), delimiter=delimiter, strict=True)
    except UnicodeError:
        raise CourseError(f"{path} is not UTF-8. {save}") from None
    except csv.Error as error:
        raise CourseError(f"{path} cannot be read as a table ({error}). {save}") from None
    header = [clean(each).lower() for each in header]
    if missing := [name for name in ("student", "lesson", "question", "mark", "answer_id") if name not in header]:
        raise CourseError(f"{path} has lost its column {missing[0]}, so its marks cannot be read. Put that back.")
    if twice := [name for name in COLUMNS if header.count(name) > 1]:
        raise CourseError(f"{path} has two columns called {twice[0]}. Rename the one that is not to count.")
    rows = []
    for line, cells in enumerate(lines, start=2):
        typed = {
            name: re.sub(r"^'(?=\s*[=+\-@])", "", cell).strip()
            for name, cell in zip_longest(header, cells, fillvalue="")
            if cell
        }
        row = dict.fromkeys(COLUMNS, "") | typed | {"mark": normalize("NFKC", clean(typed.get("mark", "")))}
        points = known[row["lesson"]].questions.get(row["question"]) if row["lesson"] in known else None
        mark = number(row["mark"])
        if row["mark"] and (mark is None or mark < 0 or (points is not None and mark > points)):
            most = row["out_of"] if points is None else f"{points:g}"
            raise CourseError(f'Row {line} of {path} has the mark "{row["mark"]}". Give a number from 0 to {most}.')
        rows.append(row)
    return rows
