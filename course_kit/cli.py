"""The `course` command. Each folder's `commands.py` adds its own, and imports what one needs only when it runs."""

import codecs
import io
import sys

import typer

from course_wire.errors import CourseError

from .authoring import commands as authoring
from .grading import commands as grading
from .learning import commands as learning
from .project import commands as project
from .site import commands as site

app = typer.Typer(
    help="Agents from the Wire Up: a notebook course on the OpenAI Agents SDK.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They can print local variables, and so a key.
)
for job in (learning, project, grading, site, authoring):
    app.add_typer(job.app)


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
        from course_wire.secrets import hide_secrets

        print(hide_secrets(str(error)), file=sys.stderr)
        sys.exit(1)
