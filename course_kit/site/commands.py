"""The `site` command."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def site(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the site goes.")]) -> None:
    """For instructors: build the course as a static web site, to read and to run with nothing installed."""
    from .build import build_site

    print(build_site(folder))
