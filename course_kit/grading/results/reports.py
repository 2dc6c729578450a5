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

from ..downloads.students import Student
from ..marker.marks import NotebookResult, Verdict
from .output import Output

CHALLENGES = ("challenges_passed", "challenges_total")  # Last, as in grades.csv, so that no other column moves.
WORDS = {
    Verdict.passed: "Passed",
    Verdict.wrong: "Not yet",
    Verdict.crashed: "Crashed",
    Verdict.not_attempted: "Not attempted",
    Verdict.out_of_time: "Out of time",
}
CUT_SHORT = "Time ran out, so this mark may be too low."
TROUBLES_IN_A_ROW = 4

_PAGES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True, undefined=StrictUndefined
)
_PAGES.filters["count"] = count


@dataclass(frozen=True)
class Grade:
    """One student's result in one lesson. With no `lesson`, it is about files that belong to none."""

    lesson: str
    total: int
    notes: tuple[str, ...] = ()
    file: str = ""
    marked: NotebookResult = field(default_factory=NotebookResult)
    challenges_total: int = 0


class Row(NamedTuple):
    """A row of grades.csv, whose headings are the names of these fields."""

    student: str
    lesson: str
    passed: int
    total: int
    note: str
    challenges_passed: int
    challenges_total: int


@dataclass
class Reports:
    """Writes the reports one student at a time, and keeps only their rows and the class's counts."""

    output: Output
    titles: dict[str, str]
    remarks: list[str]
    students: list[tuple[Student, list[Row]]] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)
    withheld: dict[str, str] = field(default_factory=dict)  # By student, why their mark is not fit for a platform.
    broken_checks: dict[str, str] = field(default_factory=dict)  # By exercise, the error.
    ungraded: list[str] = field(default_factory=list)  # Those with files, of which none could be graded.
    retried: int = 0
    uploads: list[str] = field(default_factory=list)  # What to say of the files for the platform.
    outcomes: dict[str, dict[str, Counter[str]]] = field(default_factory=dict)  # By lesson, then by exercise.
    challenges: dict[tuple[str, str], Counter[str]] = field(default_factory=dict)  # By lesson and name.
    messages: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def rows(self) -> list[Row]:
        return [row for _, rows in self.students for row in rows]

    def totals(self) -> list[tuple[Student, int, int]]:
        """What each student passed, and out of how many."""
        return [(each, sum(r.passed for r in rows), sum(r.total for r in rows)) for each, rows in self.students]

    def add(self, student: Student, grades: list[Grade]) -> None:
        self._page(f"feedback/{page_name(student.name)}", "student.html", student=student.name, grades=grades)
        rows = [_row(student, each) for each in grades]
        if student.files and not any(each.file for each in grades):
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
                first_line = clip(mark.message.partition("\n")[0], 300)
                if mark.reason == "broken_check":
                    self.broken_checks[name] = first_line
                    self.withheld[student.name] = f"the check of {name} has a fault"
                if mark.outcome in (Verdict.wrong, Verdict.crashed):
                    self.messages[name, first_line] += 1
            for name, mark in grade.marked.challenges.items():
                self.challenges.setdefault((grade.lesson, name), Counter())[mark.outcome] += 1

    def finish(self) -> None:
        self.output.remove_earlier("feedback/")  # A student may have had another name, or have left.
        self.output.write("grades.csv", excel_csv([Row._fields, *self.rows]))
        self.output.write("gradebook.csv", self._gradebook())
        charts = {lesson: _chart(self.outcomes[lesson]) for lesson in sorted(self.outcomes)}
        values = {"students": self.students, "remarks": self.remarks, "slow": self.cut_short, "page_name": page_name}
        values |= {"common": self.messages.most_common(15), "challenges": self.challenges}
        self._page("class.html", "class.html", charts=charts, **values)

    def _gradebook(self) -> str:
        lessons = [row.lesson for row in self.students[0][1] if row.lesson]
        table: list[list[object]] = [["student", "id", *lessons, "total", "out_of", "late", "note", *CHALLENGES]]
        for (student, passed, total), (_, rows) in zip(self.totals(), self.students, strict=True):
            marks = [row.passed for row in rows if row.lesson]
            note = " ".join(filter(None, [student.note, CUT_SHORT * (student.name in self.cut_short)]))
            challenges = sum(row.challenges_passed for row in rows), sum(row.challenges_total for row in rows)
            table.append([student.name, student.id, *marks, passed, total, "yes" * student.late, note, *challenges])
        return excel_csv(table)

    def _page(self, name: str, template: str, **values: Any) -> None:
        shared = {"titles": self.titles, "words": WORDS, "colours": COLOURS, "cut_short": CUT_SHORT}
        self.output.write(name, printable(_PAGES.get_template(template).render(values | shared)))


def escape_formula(cell: str) -> str:
    """The cell, with an apostrophe in front if a spreadsheet would take it for a formula."""
    return f"'{cell}" if re.match(r"\s*[=+\-@]", cell) else cell


def excel_csv(table: Iterable[Iterable[object]]) -> str:
    """CSV with a BOM, so that Excel reads it as UTF-8, and with no cell that it would take for a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    for row in table:
        writer.writerow(escape_formula(printable(str(cell))) for cell in row)
    return "\ufeff" + text.getvalue()


def page_name(student: str) -> str:
    """A file name that is safe on every system. The digest keeps "Ada" and "ada" apart where case is ignored."""
    plain = re.sub(r"\W+", "-", student).strip("-")[:50] or "student"
    return f"{plain}-{hashlib.sha256(student.encode()).hexdigest()[:6]}.html"


def _row(student: Student, grade: Grade) -> Row:
    challenges = grade.marked.challenges_passed, grade.challenges_total
    return Row(student.name, grade.lesson, grade.marked.passed, grade.total, _note(grade), *challenges)


def _note(grade: Grade) -> str:
    troubles = grade.marked.troubles
    more = len(troubles) - TROUBLES_IN_A_ROW
    rest = [f"The feedback page has {more} more."] if more > 0 else []
    notes = [CUT_SHORT] * grade.marked.cut_short + list(grade.notes)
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
