"""What grading leaves behind: grades.csv, gradebook.csv, a page for each student, and a page for the class."""

import csv
import hashlib
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from course_lib.display.charts import COLOURS, stacked_chart
from course_lib.display.printable import printable
from course_lib.display.view import clip, count
from course_lib.exercises.progress_file import Progress

from ...handins.assignments import Assignment
from ...handins.handins import Handin
from ..downloads.students import Student
from ..marker.marks import NotebookResult, Verdict
from . import written
from .copies import Copies
from .efforts import STUCK, Efforts
from .output import Output
from .written import WrittenMark, WrittenSheet

CHALLENGES = ("challenges_passed", "challenges_total")
WORDS = {
    Verdict.passed: "Passed",
    Verdict.wrong: "Not yet",
    Verdict.crashed: "Crashed",
    Verdict.not_attempted: "Not attempted",
    Verdict.out_of_time: "Out of time",
}
CUT_SHORT = "Time ran out, so this mark may be too low."
UNMARKED = "A written answer has no mark yet."
TROUBLES_IN_A_ROW = 4

_PAGES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True, undefined=StrictUndefined
)
_PAGES.filters |= {"count": count, "points": "{:g}".format}


@dataclass(frozen=True)
class Grade:
    """One student's result in an `assignment`, from the `copy` that counts. With none, it is about their other files.

    `answers` are those to its written questions, and `written` the marks for them.
    """

    assignment: Assignment | None
    notes: tuple[str, ...] = ()
    copy: Handin | None = None
    marked: NotebookResult = field(default_factory=NotebookResult)
    answers: dict[str, str] = field(default_factory=dict)
    written: tuple[WrittenMark, ...] = ()

    @property
    def lesson(self) -> str:
        return self.assignment.name if self.assignment else ""

    @property
    def points(self) -> float:
        exercises = self.marked.points(self.assignment.points) if self.assignment else 0
        return exercises + sum(each.mark or 0 for each in self.written)

    @property
    def out_of(self) -> float:
        return self.assignment.out_of if self.assignment else 0

    @property
    def unmarked(self) -> int:
        return sum(each.mark is None for each in self.written)


class Row(NamedTuple):
    """A row of grades.csv, whose headings are the names of these fields."""

    student: str
    lesson: str
    passed: int
    total: int
    note: str
    challenges_passed: int
    challenges_total: int
    points: float
    points_total: float


@dataclass
class Reports:
    """Writes the reports one student at a time, and keeps only their rows and the class's counts."""

    output: Output
    known: dict[str, Assignment]
    remarks: list[str]
    sheet: WrittenSheet
    copies: Copies = field(default_factory=Copies)
    efforts: Efforts = field(default_factory=Efforts)
    unmarked: dict[str, int] = field(default_factory=dict)  # By student, the written answers that await a mark.
    students: list[tuple[Student, list[Row]]] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)
    withheld: dict[str, str] = field(default_factory=dict)  # By student, why their mark is not fit for a platform.
    broken_checks: dict[str, str] = field(default_factory=dict)  # By exercise, the error.
    ungraded: list[str] = field(default_factory=list)  # Those with files, of which none could be graded.
    retried: int = 0
    uploads: list[str] = field(default_factory=list)  # What to say of the files for the platform.
    outcomes: dict[str, dict[str, Counter[str]]] = field(default_factory=dict)  # By lesson, then by exercise.
    challenges: dict[tuple[str, str], Counter[str]] = field(default_factory=dict)  # By lesson and name.
    messages: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # By lesson, exercise and text.

    @property
    def rows(self) -> list[Row]:
        return [row for _, rows in self.students for row in rows]

    def totals(self) -> list[tuple[Student, float, float]]:
        """Each student's points, and out of how many."""
        return [(each, sum(r.points for r in rows), sum(r.points_total for r in rows)) for each, rows in self.students]

    def add(self, student: Student, grades: list[Grade], progress: Progress) -> None:
        grades = [self._gather(student, each, progress) for each in grades]
        self._page(f"feedback/{page_name(student.name)}", "student.html", student=student.name, grades=grades)
        rows = [_row(student, each) for each in grades]
        if unmarked := sum(each.unmarked for each in grades):
            self.unmarked[student.name] = unmarked
            self.withheld[student.name] = "a written answer has no mark yet"
        if student.files and not any(each.copy for each in grades):
            self.ungraded.append(student.name)
            self.withheld[student.name] = "nothing that they handed in could be graded"
            student = replace(student, note=f"{student.note} No notebook of theirs could be graded.".strip())
        self.students.append((student, rows))
        if any(each.marked.cut_short for each in grades):
            self.cut_short.append(student.name)
        if any(each.marked.computer_was_busy for each in grades):
            self.withheld[student.name] = "time ran out while this computer was busy; grade again when it is quiet"
        for grade in grades:
            for name, mark in grade.marked.marks.items():
                self.outcomes.setdefault(grade.lesson, {}).setdefault(name, Counter())[mark.outcome] += 1
                said = f"Hidden case {mark.for_instructor}" if mark.for_instructor else mark.message
                first_line = clip(said.partition("\n")[0], 300)
                if mark.reason == "broken_check":
                    self.broken_checks[name] = first_line
                    self.withheld[student.name] = f"the check of {name} has a fault"
                if mark.outcome in (Verdict.wrong, Verdict.crashed):
                    self.messages[grade.lesson, name, first_line] += 1
            for name, mark in grade.marked.challenges.items():
                self.challenges.setdefault((grade.lesson, name), Counter())[mark.outcome] += 1

    def finish(self) -> None:
        self.output.remove_earlier("feedback/")  # A student may have had another name, or have left.
        self.output.write("grades.csv", excel_csv([Row._fields, *self.rows]))
        self.output.write("gradebook.csv", self._gradebook())
        if not self.sheet.has_other_edits:
            self.output.accept(written.FILE)
        if table := self.sheet.table():
            self.output.write(written.FILE, excel_csv(table))
        else:
            self.output.remove(written.FILE)
        charts = {lesson: _chart(self.outcomes[lesson]) for lesson in self.known if lesson in self.outcomes}
        values = {"students": self.students, "remarks": self.remarks, "slow": self.cut_short, "page_name": page_name}
        values |= {"common": self.messages.most_common(15), "challenges": self.challenges, "has_written": bool(table)}
        self._page(
            "class.html", "class.html", charts=charts, copies=self.copies.matches(), efforts=self.efforts, **values
        )

    def _gather(self, student: Student, grade: Grade, progress: Progress) -> Grade:
        """Keep what the class's page and the sheet need of a grade. Returns it with its written marks."""
        if not (grade.assignment and grade.copy):
            return grade
        results = grade.marked.marks | grade.marked.challenges
        passed = [name for name, each in results.items() if each.outcome == Verdict.passed]
        self.efforts.add(student.name, grade.assignment, progress, passed)
        self.copies.add(student, grade.assignment, grade.copy)
        return replace(grade, written=self.sheet.add(student.name, grade.assignment, grade.answers))

    def _gradebook(self) -> str:
        lessons = [row.lesson for row in self.students[0][1] if row.lesson]
        table: list[list[object]] = [["student", "id", *lessons, "total", "out_of", "late", "note", *CHALLENGES]]
        for (student, points, out_of), (_, rows) in zip(self.totals(), self.students, strict=True):
            marks = [row.points for row in rows if row.lesson]
            notes = (
                student.note,
                CUT_SHORT * (student.name in self.cut_short),
                UNMARKED * (student.name in self.unmarked),
            )
            challenges = sum(row.challenges_passed for row in rows), sum(row.challenges_total for row in rows)
            note = " ".join(filter(None, notes))
            table.append([student.name, student.id, *marks, points, out_of, "yes" * student.late, note, *challenges])
        return excel_csv(table)

    def _page(self, name: str, template: str, **values: Any) -> None:
        shared = {
            "titles": {name: each.title for name, each in self.known.items()},
            "stuck": STUCK,
            "words": WORDS,
            "colours": COLOURS,
            "cut_short": CUT_SHORT,
        }
        self.output.write(name, printable(_PAGES.get_template(template).render(values | shared)))


def escape_formula(cell: str) -> str:
    """The cell, with an apostrophe in front if a spreadsheet would take it for a formula."""
    return f"'{cell}" if re.match(r"\s*[=+\-@]", cell) else cell


def excel_csv(table: Iterable[Iterable[object]]) -> str:
    """CSV with a BOM, so that Excel reads it as UTF-8, and with no cell that it would take for a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    for row in table:
        writer.writerow(
            escape_formula(printable(f"{cell:g}" if isinstance(cell, float) else str(cell))) for cell in row
        )
    return "\ufeff" + text.getvalue()


def page_name(student: str) -> str:
    """A file name that is safe on every system. The digest keeps "Ada" and "ada" apart where case is ignored."""
    plain = re.sub(r"\W+", "-", student).strip("-")[:50] or "student"
    return f"{plain}-{hashlib.sha256(student.encode()).hexdigest()[:6]}.html"


def _row(student: Student, grade: Grade) -> Row:
    total, optional = map(len, (it.counted, it.challenges)) if (it := grade.assignment) else (0, 0)
    challenges, points = (grade.marked.challenges_passed, optional), (grade.points, grade.out_of)
    return Row(student.name, grade.lesson, grade.marked.passed, total, _note(grade), *challenges, *points)


def _note(grade: Grade) -> str:
    troubles = grade.marked.troubles
    more = len(troubles) - TROUBLES_IN_A_ROW
    rest = [f"The feedback page has {more} more."] if more > 0 else []
    notes = [CUT_SHORT] * grade.marked.cut_short + [UNMARKED] * bool(grade.unmarked) + list(grade.notes)
    return clip(" ".join([*notes, *(clip(each, 160) for each in troubles[:TROUBLES_IN_A_ROW]), *rest]), 2000)


def _chart(exercises: dict[str, Counter[str]]) -> dict[str, Any]:
    shown = [
        each for each in WORDS if each != Verdict.out_of_time or any(counts[each] for counts in exercises.values())
    ]
    failures = shown[1:]
    values = {name: {WORDS[each]: counts[each] for each in failures} for name, counts in exercises.items()}
    graded = max(counts.total() for counts in exercises.values())
    return {
        "graded": graded,
        "shown": shown,
        "counts": exercises,
        "svg": stacked_chart(values).rich if any(sum(v.values()) for v in values.values()) else "",
    }
