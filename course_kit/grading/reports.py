"""What grading leaves behind: grades.csv, a page for each student, and a page for the class."""

import csv
import hashlib
import io
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from course_lib.display.charts import COLOURS, stacked_chart
from course_lib.display.view import clip, count, printable
from course_lib.paths import write_atomically

from .marking import Marked

COLUMNS = ("student", "lesson", "passed", "total", "note")
WORDS = {"passed": "Passed", "wrong": "Not yet", "crashed": "Crashed", "not_attempted": "Not attempted"}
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
    marked: Marked = field(default_factory=Marked)


@dataclass(frozen=True)
class Row:
    student: str
    lesson: str
    passed: int
    total: int
    note: str


@dataclass
class Reports:
    """Takes one student at a time, and keeps only their rows and the class's counts."""

    out: Path
    titles: dict[str, str]
    rows: list[Row] = field(default_factory=list)
    outcomes: dict[str, dict[str, Counter[str]]] = field(default_factory=dict)  # By lesson, then by exercise.
    messages: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, student: str, grades: list[Grade]) -> None:
        self._page(f"feedback/{page_name(student)}", "student.html", student=student, grades=grades)
        for grade in grades:
            self.rows.append(Row(student, grade.lesson, grade.marked.passed, grade.total, _note(grade)))
            for name, mark in grade.marked.marks.items():
                self.outcomes.setdefault(grade.lesson, {}).setdefault(name, Counter())[mark.outcome] += 1
                if mark.outcome in ("wrong", "crashed"):
                    self.messages[name, clip(mark.message.partition("\n")[0], 300)] += 1

    def finish(self) -> None:
        write_atomically(self.out / "grades.csv", as_csv(self.rows))
        students: dict[str, list[Row]] = {}
        for row in self.rows:
            students.setdefault(row.student, []).append(row)
        charts = {lesson: _chart(self.outcomes[lesson]) for lesson in sorted(self.outcomes)}
        common = self.messages.most_common(15)
        self._page("class.html", "class.html", students=students, charts=charts, common=common, page_name=page_name)

    def _page(self, path: str, template: str, **values: Any) -> None:
        text = _PAGES.get_template(template).render(values, titles=self.titles, words=WORDS, colours=COLOURS)
        write_atomically(self.out / path, printable(text))


def as_csv(rows: list[Row]) -> str:
    """For Excel: a BOM, so that it reads UTF-8, and an apostrophe before anything that it would take for a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for row in rows:
        cells = (printable(str(getattr(row, column))) for column in COLUMNS)
        writer.writerow("'" + cell if re.match(r"\s*[=+\-@]", cell) else cell for cell in cells)
    return "\ufeff" + text.getvalue()


def page_name(student: str) -> str:
    """Safe on every system. The digest keeps "Ada" and "ada" apart where file names ignore case."""
    plain = re.sub(r"\W+", "-", student).strip("-")[:50] or "student"
    return f"{plain}-{hashlib.sha256(student.encode()).hexdigest()[:6]}.html"


def _note(grade: Grade) -> str:
    troubles = grade.marked.troubles
    more = len(troubles) - TROUBLES_IN_A_ROW
    rest = [f"The feedback page has {more} more."] if more > 0 else []
    return clip(" ".join([*grade.notes, *(clip(each, 160) for each in troubles[:TROUBLES_IN_A_ROW]), *rest]), 2000)


def _chart(exercises: dict[str, Counter[str]]) -> dict[str, Any]:
    failures = [outcome for outcome in WORDS if outcome != "passed"]
    values = {name: {WORDS[each]: counts[each] for each in failures} for name, counts in exercises.items()}
    graded = max(counts.total() for counts in exercises.values())
    return {
        "graded": graded,
        "svg": stacked_chart(values).rich if any(sum(v.values()) for v in values.values()) else "",
    }
