"""The `teach` command."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def teach(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the course goes.")],
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="URL", help="Where it installs the kit from.", show_default="as you did"),
    ] = None,
) -> None:
    """For instructors: start a course of your own, with a lesson and a workflow that publishes it."""
    from .teach import teach as write_course

    print(write_course(folder, source))
