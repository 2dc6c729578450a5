"""`course xray`: a cassette, as one page that needs nothing beside it."""

from dataclasses import replace
from html import escape
from pathlib import Path

from course_lib.display.printable import printable
from course_lib.display.view import count, render
from course_wire.cassettes.cassette import iter_cassette
from course_wire.errors import CourseError
from course_wire.exchanges.exchange import Exchange
from course_wire.files import write_atomically
from course_wire.recordings.files import Recording
from course_wire.secrets.documents import hide_in_exchanges
from course_wire.secrets.sources import known_secrets

from .cassette_requests import SharedParts, request_views

MB = 1_000_000
MAX_FILE_SIZE = 500 * MB
MAX_PAGE_SIZE = 100 * MB
MAX_REQUESTS = 10_000
GENERATOR_TAG = '<meta name="generator" content="course xray">'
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
<p>{requests}, as the program wrote them, each with the model's reply. What a request repeats is shown once: after
that, a row says what was sent again, and links to the earlier request.</p>
{xray}
</html>
"""


def write_page(file: Path, out: Path | None) -> str:
    """Write the page, by default beside the cassette, and say where it is. Only an earlier page is written over."""
    exchanges = _read(file)
    try:
        shown = _sections(file, hide_in_exchanges(exchanges, known_secrets(folder=file.parent)))
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise CourseError(f"A request or reply in {file} is damaged ({error!r}). Restore the file.") from None
    requests = count(len(exchanges), "request")
    page = PAGE.format(mark=GENERATOR_TAG, name=escape(printable(file.name)), requests=requests, xray=shown)
    beside = file.with_suffix(".html")
    path = out / beside.name if out and out.is_dir() else out or beside
    try:
        if path.exists() and GENERATOR_TAG.encode() not in path.read_bytes()[:200]:
            raise CourseError(f"{path} exists, and is no X-ray page, so it was left alone. Name another with --out.")
        write_atomically(path, page)
    except OSError as error:
        raise CourseError(f"{path} cannot be written: {error.strerror}. Name another file with --out.") from None
    return f"Wrote {requests} to {path}. Open it in a browser."


def _read(file: Path) -> list[Exchange]:
    """The exchanges, in the order in which they were asked for. A message is kept once, however often it was sent."""
    parts, reply_size, recordings = SharedParts(), 0, list[Recording]()
    advice = "Name a file that `with cassette(...)` has recorded."
    try:
        if file.stat().st_size > MAX_FILE_SIZE:
            raise _too_large(file, f"is larger than {MAX_FILE_SIZE // MB} MB")
        for each in iter_cassette(file):
            recordings.append(replace(each, request=parts.request(each.request)))
            reply_size += len(repr(each.response))
            if len(recordings) > MAX_REQUESTS:
                raise _too_large(file, f"has more than {MAX_REQUESTS:,} requests")
            if parts.size + reply_size > MAX_PAGE_SIZE:
                raise _too_large(file, f"has more than {MAX_PAGE_SIZE // MB} MB of different messages and replies")
    except FileNotFoundError:
        raise CourseError(f"{file} does not exist. {advice}") from None
    except OSError as error:
        raise CourseError(f"{file} cannot be read: {error.strerror}.") from None
    if not recordings:
        raise CourseError(f"{file} is empty. {advice}")
    return [_exchange(each) for each in sorted(recordings, key=lambda each: each.provenance.get("number", 0))]


def _sections(file: Path, exchanges: list[Exchange]) -> str:
    sections, size = [], 0
    for number, view in enumerate(request_views(exchanges), start=1):
        shown = render("xray.html", requests=[view], with_style=number == 1)
        sections.append(f'<section id="request-{number}">{shown}</section>')
        size += len(shown.encode())
        if size > MAX_PAGE_SIZE:
            raise _too_large(file, f"would make a page of more than {MAX_PAGE_SIZE // MB} MB")
    return "\n".join(sections)


def _too_large(file: Path, fault: str) -> CourseError:
    advice = "Each line is one request: copy the lines that you want to see into another file, and name that."
    return CourseError(f"{file} {fault}, which is the limit of `course xray`. {advice}")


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
