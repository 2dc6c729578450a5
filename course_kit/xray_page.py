"""`course xray`: a cassette, as one page that needs nothing beside it."""

from html import escape
from pathlib import Path

from course_lib.display.view import count, printable
from course_lib.display.xray import xray_of
from course_lib.errors import CourseError
from course_lib.model.builtin import as_course_errors
from course_lib.model.wire import Exchange
from course_lib.paths import write_atomically
from course_model.recording.cassette import read_cassette
from course_model.recording.files import Recording
from course_model.redaction.documents import hide_in_exchanges
from course_model.redaction.sources import known_secrets

MARK = '<meta name="generator" content="course xray">'
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
{mark}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>X-ray of {name}</title>
<style>
:root {{ color-scheme: light dark; font: 15px system-ui, sans-serif; }}
body {{ max-width: 56em; margin: 2em auto; padding: 0 1em; }}
h1 {{ font-size: 1.4em; margin-bottom: 0; overflow-wrap: anywhere; }}
</style>
<h1>X-ray of {name}</h1>
<p>{requests}, as the program wrote them, each with the model's reply.</p>
{xray}
</html>
"""


def write_page(file: Path, out: Path | None) -> str:
    """Write the page, by default beside the cassette, and say where it is. Only an earlier page is written over."""
    with as_course_errors():
        recordings = read_cassette(file)
    if not recordings:
        fault = "is empty" if file.exists() else "does not exist"
        raise CourseError(f"{file} {fault}. Name a file that `with cassette(...)` has recorded.")
    try:
        exchanges = hide_in_exchanges([_exchange(each) for each in recordings], known_secrets(folder=file.parent))
        shown = xray_of(exchanges, abridge=False).rich
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise CourseError(f"A request or reply in {file} is damaged ({error!r}). Restore the file.") from None
    requests = count(len(recordings), "request")
    page = PAGE.format(mark=MARK, name=escape(printable(file.name)), requests=requests, xray=shown)
    beside = file.with_suffix(".html")
    path = out / beside.name if out and out.is_dir() else out or beside
    try:
        if path.exists() and MARK.encode() not in path.read_bytes()[:200]:
            raise CourseError(f"{path} exists, and is no X-ray page, so it was left alone. Name another with --out.")
        write_atomically(path, page)
    except OSError as error:
        raise CourseError(f"{path} cannot be written: {error.strerror}. Name another file with --out.") from None
    return f"Wrote {requests} to {path}. Open it in a browser."


def _exchange(recording: Recording) -> Exchange:
    facts, error = recording.provenance, recording.response.get("error")
    return Exchange(
        recording.request,
        None if error else recording.response,
        "recorded",
        str(facts.get("model", "an unnamed model")),
        window=facts.get("window"),
        error=error,
        left_out=facts.get("left_out", 0),
    )
