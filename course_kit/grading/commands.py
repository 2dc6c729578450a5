"""The grading commands and their options."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..options import CourseFolder
from .downloads.layouts import Layout

app = typer.Typer()


@app.command()
def grade(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A platform's download, or a folder of hand-ins.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the marks and the pages go.")] = None,
    roster: Annotated[Path | None, typer.Option(metavar="FILE", help="A gradebook's export, or a list.")] = None,
    column: Annotated[str | None, typer.Option(help="The gradebook's column to fill.", show_default="new")] = None,
    layout: Annotated[Layout | None, typer.Option(help="How to read PATH.", show_default="from its names")] = None,
    encoding: Annotated[str | None, typer.Option(help="Of a roster or a zip that is not Unicode.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list students, files and lessons.")] = False,
    lesson: Annotated[list[str] | None, typer.Option(help="Grade only this lesson. May be repeated.")] = None,
    checks: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Private checks. May be repeated.")] = None,
    count_challenges: Annotated[bool, typer.Option("--count-challenges", help="Put challenges in the mark.")] = False,
    jobs: Annotated[int | None, typer.Option(min=1, help="Notebooks at once.", show_default="one a core")] = None,
    timeout: Annotated[int, typer.Option(min=1, help="Seconds for a cell. A notebook has ten times as long.")] = 30,
    memory: Annotated[int, typer.Option(min=256, help="Megabytes for a notebook.")] = 2048,
    no_sandbox: Annotated[bool, typer.Option("--no-sandbox", help="Run students' code as you, unconfined.")] = False,
    course: CourseFolder = None,
) -> None:
    """For instructors: run and mark a class's notebooks, each in a sandbox."""
    from course_lib.courses.current import find_course

    from . import grade as grading
    from . import plan as planning
    from . import summaries
    from .marker.limited_kernel import Limits
    from .marker.sandbox import Sandbox, find_sandbox

    if not (out or dry_run):
        raise typer.BadParameter("name a folder for the marks, or add --dry-run.", param_hint="--out")
    plan = planning.plan(
        find_course(course),
        path,
        lessons=lesson or (),
        checks=checks or (),
        roster=roster,
        column=column,
        layout=layout,
        count_challenges=count_challenges,
        encoding=encoding,
    )
    if dry_run:
        print(summaries.describe_dry_run(plan))
    elif out:
        sandbox = Sandbox.none if no_sandbox else find_sandbox()
        print(summaries.describe_plan(plan), sandbox.description, sep="\n", flush=True)
        print(summaries.describe_results(grading.grade(plan, out, Limits(sandbox, timeout, memory), jobs)))


@app.command()
def export(
    kind: Annotated[Literal["nbgrader"], typer.Argument(metavar="FORMAT")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The nbgrader course's folder.")],
    lesson: Annotated[list[str] | None, typer.Option(help="Export only this lesson. May be repeated.")] = None,
    course: CourseFolder = None,
) -> None:
    """For instructors: write the lessons as nbgrader source assignments."""
    from course_lib.courses.current import find_course

    from .nbgrader_export import export_nbgrader

    print(export_nbgrader(find_course(course), folder, lesson or ()))
