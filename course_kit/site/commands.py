"""The `site` command."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated

import typer

from ..options import CourseFolder

app = typer.Typer()


@app.command()
def site(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the site goes.")],
    course: CourseFolder = None,
    on: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Preview a day.", show_default="today")
    ] = None,
) -> None:
    """For instructors: build the open lessons as a static web site, to read and to run with nothing installed."""
    from course_lib.courses.current import find_course

    from ..authoring.build import ensure_built
    from .build import build_site

    found = find_course(course).on(on.date() if on else date.today())
    ensure_built(found, found.open_lessons)
    print(build_site(found, folder))
