"""The `course` command. Each command imports what it needs when it runs, so that the others start at once."""

import codecs
import io
import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from course_lib.errors import CourseError

from . import model_commands
from .grading.identity.layouts import Layout

if TYPE_CHECKING:
    from .workspace import Copied

app = typer.Typer(
    help="Agents from the Wire Up: a notebook course on the OpenAI Agents SDK.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They can print local variables, and so a key.
)
app.add_typer(model_commands.app, name="model")

Folder = Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Your own folder.", show_default="my-course")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Target = Annotated[
    str,
    typer.Argument(
        metavar="APP",
        help="assistant, weather, ledger, or MODULE:NAME for your own Agent or function that opens a conversation.",
    ),
]
XRay = Annotated[bool, typer.Option("--xray", help="Show what each turn sends to the model.")]


class Export(StrEnum):
    """The other editions that can be written."""

    nbgrader = "nbgrader"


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


def _copy_lessons(folder: Path | None) -> "Copied":
    from . import doctor, workspace

    copied = workspace.copy_lessons(folder or workspace.default_folder())
    print(workspace.describe(copied), flush=True)
    for problem in doctor.import_problems(copied.folder):
        print(f"Problem: {problem}", file=sys.stderr, flush=True)
    return copied


def _at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _update(folder: Path) -> bool:
    """Returns whether every lesson is now up to date."""
    from .updating import update as updating

    done = updating.update(folder)
    print(updating.describe(done), flush=True)
    return not done.failed


@app.command()
def doctor(
    as_json: AsJson = False,
    ping: Annotated[bool, typer.Option("--ping", help="Also try a reply, a tool call, a schema and a stream.")] = False,
) -> None:
    """Explain the set-up, and say what is wrong with it."""
    from .doctor import describe, examine

    report = examine(ping=ping)
    print(json.dumps(report, indent=2) if as_json else describe(report))
    raise typer.Exit(1 if report["problems"] else 0)


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the project goes.")],
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="URL", help="Where it installs the course from.", show_default="as you did"),
    ] = None,
) -> None:
    """Start a project of your own: an agent, its tests, evaluation cases and CI. No file is written over."""
    from .new import new as write_project

    print(write_project(folder, source))


@app.command()
def chat(
    name: Target,
    as_json: AsJson = False,
    file: Annotated[Path | None, typer.Option(help="Keep your own ledger in this file.", show_default=False)] = None,
    xray: XRay = False,
) -> None:
    """Chat in the terminal, one message a line. /new starts again, and /undo takes back the ledger's last entry."""
    from .chat import chat as run

    run(name, as_json, file, xray)


@app.command()
def serve(
    name: Target,
    host: Annotated[str, typer.Option(help="Any but a loopback address needs a token, or --user.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes that share the port and the database.")] = 1,
    db: Annotated[
        str | None,
        typer.Option(metavar="URL", help="As in postgresql+asyncpg://user@host/name.", show_default="conversations.db"),
    ] = None,
    user: Annotated[
        str | None,
        typer.Option(metavar="MODULE:NAME", help="Your FastAPI dependency for who is signed in.", show_default=False),
    ] = None,
    xray: XRay = False,
    rate: Annotated[
        int | None, typer.Option(min=1, help="The most messages a minute from one person.", show_default="120")
    ] = None,
    max_messages: Annotated[
        int | None, typer.Option(min=1, help="The most messages in one conversation.", show_default="500")
    ] = None,
) -> None:
    """Run an agent as a web service, with a chat page, until Ctrl-C."""
    from .asgi import Service
    from .serve import serve as run

    run(Service(name, user, xray, rate or Service.rate, max_messages or Service.max_messages), host, port, workers, db)


@app.command()
def xray(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A cassette, or a lesson's recordings.")],
    out: Annotated[Path | None, typer.Option(help="The page to write.", show_default="FILE, ending in .html")] = None,
) -> None:
    """Turn a cassette into a web page that shows each request and its reply."""
    from .xray_page import write_page

    print(write_page(file, out))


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
) -> None:
    """For instructors: run and mark a class's notebooks, each in a sandbox."""
    from .grading import grade as grading
    from .grading import plan as planning
    from .grading.running.limited_kernel import Limits
    from .grading.running.sandbox import Sandbox, find_sandbox

    if not (out or dry_run):
        raise typer.BadParameter("name a folder for the marks, or add --dry-run.", param_hint="--out")
    plan = planning.plan(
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
        print(planning.preview(plan))
    elif out:
        sandbox = Sandbox.none if no_sandbox else find_sandbox()
        print(planning.introduce(plan), sandbox.words, sep="\n", flush=True)
        print(grading.describe(grading.grade(plan, out, Limits(sandbox, timeout, memory), jobs)))


@app.command()
def export(
    kind: Annotated[Export, typer.Argument(metavar="FORMAT")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The nbgrader course's folder.")],
    lesson: Annotated[list[str] | None, typer.Option(help="Export only this lesson. May be repeated.")] = None,
) -> None:
    """For instructors: write the lessons as nbgrader source assignments."""
    from .export import export_nbgrader

    print(export_nbgrader(folder, lesson or ()))


@app.command()
def site(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the site goes.")]) -> None:
    """For instructors: build the course as a static web site, to read and to run with nothing installed."""
    from .site.build import build_site

    print(build_site(folder))


@app.command()
def build(
    lessons: Annotated[list[str] | None, typer.Argument(help="Numbers or names.", show_default="all")] = None,
    record: Annotated[bool, typer.Option("--record", help="Ask the built-in model for missing replies.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ask it again for every unreleased reply.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; fail if a notebook is stale.")] = False,
    release: Annotated[bool, typer.Option("--release", help="Then keep today's recordings for ever.")] = False,
) -> None:
    """For authors: make solutions/ and notebooks/ from the lessons' sources."""
    from .building.build import build as build_lessons

    build_lessons(lessons or [], record=record, fresh=fresh, check=check, release=release)


def _keep_bytes(error: UnicodeEncodeError | UnicodeDecodeError | UnicodeTranslateError) -> tuple[str | bytes, int]:
    """In an ASCII locale a path's accents reach Python as escaped bytes, and must be printed as those bytes."""
    try:
        return codecs.lookup_error("surrogateescape")(error)
    except UnicodeError:
        return codecs.lookup_error("replace")(error)


def main() -> None:
    """Run the command line. Text is UTF-8 in any locale, and an expected failure shows no traceback."""
    codecs.register_error("keep_bytes", _keep_bytes)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace" if stream is sys.stdin else "keep_bytes")
    try:
        app(prog_name="course")
    except CourseError as error:
        from course_model.redaction import hide_secrets

        print(hide_secrets(str(error)), file=sys.stderr)
        sys.exit(1)
