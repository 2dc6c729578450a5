"""The learner's commands and their options."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from .workspace import CopyReport

app = typer.Typer()

Folder = Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Your own folder.", show_default="my-course")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


@app.command()
def lab(
    folder: Folder = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="JupyterLab's port.")] = None,
    update: Annotated[
        bool | None, typer.Option(help="Take a new edition, if there is one.", show_default="ask")
    ] = None,
) -> None:
    """Copy the lessons to your own folder, never over your work, and open JupyterLab."""
    from . import jupyter

    copied = _copy_lessons(folder)
    if copied.changed and update is None and _at_terminal():
        update = typer.confirm("Update now? Your notebooks are backed up first.", default=True)
    if copied.changed and update:
        _update(copied.folder)
    raise typer.Exit(jupyter.launch(copied.folder, browser=browser, port=port))


@app.command()
def init(folder: Folder = None) -> None:
    """Copy the lessons to your own folder, never over your work."""
    _copy_lessons(folder)
    print(f"In an editor or a Jupyter of your own, choose this Python as the kernel: {sys.executable}")


@app.command()
def update(folder: Folder = None) -> None:
    """Bring your lessons to this edition, with your answers and notes. The old ones go to a backup folder."""
    from . import workspace

    raise typer.Exit(0 if _update(folder or workspace.default_folder()) else 1)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="ZIP", help="From `submit`, or the site's Download my work.")],
    folder: Folder = None,
) -> None:
    """Bring in your notebooks and progress from a zip. What they replace goes to a backup folder."""
    from . import restore as restoring
    from . import workspace

    folder = workspace.copy_lessons(folder or workspace.default_folder()).folder
    done = restoring.restore([file.expanduser()], folder)
    print(restoring.describe(done))
    _copy_lessons(folder)  # It says if those notebooks are of another edition.
    raise typer.Exit(1 if done.failed else 0)


@app.command()
def submit(
    folder: Folder = None,
    name: Annotated[str | None, typer.Option(help="Your name, for the zip.", show_default="your login")] = None,
    out: Annotated[Path | None, typer.Option(help="The folder to put the zip in.", show_default="DIR")] = None,
) -> None:
    """Zip your notebooks and progress, to hand in or to restore elsewhere."""
    from . import workspace
    from .submit import submit as make_zip

    print(make_zip(folder or workspace.default_folder(), name, out))


@app.command()
def doctor(
    as_json: AsJson = False,
    ping: Annotated[bool, typer.Option("--ping", help="Also try a reply, a tool call, a schema and a stream.")] = False,
) -> None:
    """Explain the set-up, and say what is wrong with it."""
    from .doctor.report import describe, examine

    report = examine(ping=ping)
    print(json.dumps(report, indent=2) if as_json else describe(report))
    raise typer.Exit(1 if report["problems"] else 0)


def _copy_lessons(folder: Path | None) -> "CopyReport":
    from . import workspace
    from .doctor.imports import import_problems

    copied = workspace.copy_lessons(folder or workspace.default_folder())
    print(workspace.describe(copied), flush=True)
    for problem in import_problems(copied.folder):
        print(f"Problem: {problem}", file=sys.stderr, flush=True)
    return copied


def _at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _update(folder: Path) -> bool:
    """Update the folder, and return whether every lesson is now up to date."""
    from .updating import update as updating

    done = updating.update(folder)
    print(updating.describe(done), flush=True)
    return not done.failed
