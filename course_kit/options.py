"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
CourseFolder = Annotated[
    Path | None,
    typer.Option("--course", metavar="DIR", help="A course's folder.", show_default="the one that you are in"),
]
