"""The `course` command. Each folder's `commands.py` adds its own, and imports what one needs only when it runs."""

import codecs
import io
import sys
from collections.abc import Callable
from functools import wraps

import typer

from course_wire.errors import CourseError
from course_wire.installation import is_slim

from .authoring import commands as authoring
from .grading import commands as grading
from .learning import commands as learning
from .learning import model_commands
from .project import commands as project
from .site import commands as site
from .teaching import commands as teaching

SLIM_COMMANDS = (project.chat, project.serve, project.xray, learning.doctor, model_commands.stop)
NEEDS_WHOLE_COURSE = (
    "This needs the whole course, not the slim distribution that is installed here, which has no {}.\n"
    "Run it with the whole course's Python, or install the whole course in place of the slim distribution."
)


def _guard_slim(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that, in the slim distribution, it says so if it needs the whole course."""

    @wraps(command)
    def guarded(**options: object) -> None:
        if not is_slim():
            return command(**options)
        if command not in SLIM_COMMANDS or options.get("name") == "ledger":
            raise CourseError(NEEDS_WHOLE_COURSE.format("lessons, Jupyter, ledger or model engine"))
        try:
            return command(**options)
        except ModuleNotFoundError as error:
            raise CourseError(NEEDS_WHOLE_COURSE.format(error.name)) from error

    return guarded


app = typer.Typer(
    help="Take, teach and write notebook courses on the OpenAI Agents SDK.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They can print local variables, and so a key.
)
for job in (learning, model_commands, project, teaching, authoring, site, grading):
    app.add_typer(job.app, name="model" if job is model_commands else None)
    for each in job.app.registered_commands:
        each.callback = _guard_slim(each.callback)


def _keep_bytes(error: UnicodeEncodeError | UnicodeDecodeError | UnicodeTranslateError) -> tuple[str | bytes, int]:
    """An encoding error handler that prints escaped bytes as they were, as a path's accents in an ASCII locale."""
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
        from course_wire.secrets import hide_secrets

        print(hide_secrets(str(error)), file=sys.stderr)
        sys.exit(1)
