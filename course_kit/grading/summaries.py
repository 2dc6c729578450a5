"""What `course grade` prints: the dry run's table, the plan before grading, and the summary after it."""

from rich.console import Console
from rich.table import Table

from course_lib.display.printable import printable
from course_lib.display.view import count

from .downloads.students import first_few
from .plan import FileLine, Plan, with_counts
from .results import written
from .results.reports import Reports


def describe_dry_run(plan: Plan) -> str:
    """A row for each file, with its student and its lesson."""
    table = Table("Student", "ID", "Late", "Lesson", "File", box=None, pad_edge=False)
    for each in plan.found.students:
        for file in plan.files[each.name] or [FileLine("", "No notebook was found." if each.files else each.note)]:
            is_due = any(file.lesson == one.name for one in plan.due)
            fate = " (not due)" if file.is_copy and not is_due else " (a spare copy, not run)" * file.is_spare
            row = each.name, each.id, "late" * each.late, file.lesson or "-", file.text + fate
            table.add_row(*map(printable, row))
    console = Console(width=10_000, markup=False, emoji=False)  # Wide enough that no name is wrapped or cut.
    lines = ["".join(part.text for part in line).rstrip() for line in console.render_lines(table, pad=False)]
    ending = f"Grading would run {count(plan.runs, 'notebook')}. Nothing was run or written."
    return "\n".join([*lines, "", describe_plan(plan), ending])


def describe_plan(plan: Plan) -> str:
    found = plan.found
    lines = [f"Read as {found.layout.description}: {count(len(found.students), 'student')}.", *_what_is_due(plan)]
    if with_hidden := [each.name for each in plan.due if each.hidden_cases]:
        lines.append(f"With hidden cases: {', '.join(with_hidden)}.")
    return printable("\n".join(lines + found.remarks + ([plan.upload.describe()] if plan.upload else [])))


def describe_results(reports: Reports) -> str:
    rows, out = reports.rows, reports.output.folder
    lines = [
        f"Graded {count(len(reports.students), 'student')}: {count(len(rows), 'row')}, "
        f"{sum(bool(row.note) for row in rows)} with a note.",
        f"Marks:     {out / 'grades.csv'}",
        f"Gradebook: {out / 'gradebook.csv'}",
        f"Class:     {out / 'class.html'}",
        f"Feedback:  {out / 'feedback'}",
        *reports.uploads,
    ]
    if any(row.challenges_total for row in rows):
        lines.append(f"Challenges passed: {sum(row.challenges_passed for row in rows)}. They are in no mark.")
    if reports.unmarked:
        lines.append(
            f"Written answers with no mark yet: {sum(reports.unmarked.values())}. "
            f"Enter the marks in {out / written.FILE}, and grade again."
        )
    if reports.ungraded:
        lines.append(f"Handed in, but nothing could be graded: {'; '.join(reports.ungraded)}. Their notes say why.")
    lines += [f"The check of {name} has a fault: {why}. Correct it." for name, why in reports.broken_checks.items()]
    if reports.retried:
        lines.append(f"Run again alone, because time ran out: {count(reports.retried, 'notebook')}.")
    if reports.cut_short:
        lines.append(
            f"Time ran out for {'; '.join(reports.cut_short)}, even alone, so their marks may be too low. "
            "If their code is only slow, grade again with a larger --timeout."
        )
    if kept := reports.output.kept:
        lines.append(
            f"Changed by hand since the last grading: {first_few(kept)}. "
            f"Your versions are now in {reports.output.edited}. The new files have none of those changes."
        )
    return printable("\n".join(lines))


def _what_is_due(plan: Plan) -> list[str]:
    due = [each.name for each in plan.due]
    out_of = f"{(points := sum(each.out_of for each in plan.due)):g} point{'s' * (points != 1)}"
    if plan.named:
        idle = [f"Nobody worked on {name}." for name in due if name not in plan.worked_on]
        return [f"Due: {', '.join(due)}. Everyone is marked out of {out_of}.", *idle]
    if not due:
        return ["Nothing is due, since nobody has worked on any lesson. --lesson names what is due."]
    lines = [f"Due, since somebody worked on it: {with_counts(plan.worked_on)}. Everyone is marked out of {out_of}."]
    if untouched := sorted({file.lesson for each in plan.files.values() for file in each} - {"", *due}):
        lines.append(f"Not due, since nobody did: {', '.join(untouched)}.")
    return [*lines, "--lesson names what is due."]
