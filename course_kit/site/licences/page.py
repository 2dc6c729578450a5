"""The page of licences, and the text files that it links to. No other page loads any of them."""

import re
from pathlib import Path

from jinja2 import Template

from course_wire.files import write_atomically

from .notices import Notice, notices


def write_licences(site: Path, template: Template) -> str:
    """Write a text file for each thing that `site` holds. Returns the Markdown that lists them."""
    sections = notices(site)
    for notice in (each for section in sections.values() for each in section):
        heading = f"{notice.name} {notice.version}".strip() + (f"\nSource: {notice.source}" if notice.source else "")
        # The mark at the start tells a browser that this is UTF-8, which a plain file server does not.
        write_atomically(
            site / file_of(notice), f"\ufeff{heading}\n\n{notice.text or 'It came with no licence text.'}\n"
        )
    return template.render(sections=sections, file_of=file_of)


def file_of(notice: Notice) -> str:
    words = re.findall(r"[a-z0-9.]+", f"{notice.name} {notice.version}".lower())
    return f"licences/{'-'.join(words)}.txt"
