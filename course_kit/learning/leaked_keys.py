"""Find an API key in a notebook, by its shape or because it is one of the learner's own."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from course_wire import env_file
from course_wire.secrets.keys import SHAPES, SHORTEST
from course_wire.text import tidy

_SECRET_NAME = r"\w*(?:key|token|secret|password)"
# Azure's, Mistral's and Cohere's keys have no prefix, so they are known by what they are given to.
_GIVEN_AS_A_KEY = re.compile(r"""(?i)(?:api[_-]?key["'\]]*\s*[=:,]\s*["']?|bearer )(?=[a-z]*\d)[a-z0-9]{32,}\b""")
_PLACEHOLDER = re.compile(r"(?i)your.*(key|token)|(key|token).?here|x{8}")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")  # A traceback has them, right up against a key.
_PICTURES = ("image/png", "image/jpeg", "image/gif", "application/pdf")  # Long enough base64 holds every prefix.


def own_keys(folders: Iterable[Path]) -> dict[str, str]:
    """Each secret in the environment, or in a .env in or above these folders, with the name of its variable."""
    settings = list(os.environ.items())
    for path in {place / ".env" for folder in folders for place in (folder, *folder.parents)}:
        with suppress(OSError):
            settings += env_file.all_variables(path)
            text = tidy(path.read_bytes().decode(errors="ignore"))  # A key that was commented out, too.
            settings += re.findall(r"""(\w+)[ \t]*[=:][ \t]*["']?(?:Bearer )?([^\s"']+)""", text)
    keys = {
        value.strip().strip("\"'").removeprefix("Bearer "): name
        for name, value in settings
        if re.fullmatch(_SECRET_NAME, name, re.IGNORECASE)
    }
    return {key: name for key, name in keys.items() if _could_be_secret(key, name)}


def find_key(data: bytes, own: dict[str, str]) -> str | None:
    """Which key this notebook seems to hold, and where. The key itself is never quoted."""
    for place, part in _parts(data):
        text = _COLOURS.sub("", "\n".join(_texts(part)))
        text = re.sub(r"\\[nrt]", " ", text)  # As in the repr of a file's text.
        for key, name in own.items():
            if re.search(rf"(?<![A-Za-z0-9]){re.escape(key)}(?![A-Za-z0-9])", text):
                return f"your {name}, in {place}"
        for provider, shape in SHAPES.items():
            if any(not _PLACEHOLDER.search(key) for key in re.findall(rf"(?<![\w-])(?:{shape})", text, re.ASCII)):
                return f"one for {provider}, in {place}"
        if _GIVEN_AS_A_KEY.search(text):
            return f"in {place}"
    return None


def _could_be_secret(value: str, name: str) -> bool:
    """Not a placeholder, and not a dummy of plain words such as "lm-studio", unless it guards something of ours."""
    plain_words = re.fullmatch(r"[a-z_ -]{1,19}", value) and not name.upper().startswith("COURSE_")
    dummy = value in ("lm-studio", "not-needed", "anything", "sk-no-key-required") or _PLACEHOLDER.search(value)
    return len(value) >= SHORTEST and not (plain_words or dummy)


def _parts(data: bytes) -> Iterator[tuple[str, object]]:
    try:
        notebook = json.loads(data)
        for number, cell in enumerate(notebook["cells"], start=1):
            yield f"cell {number} from the top", cell.get("source")
            yield f"the output of cell {number} from the top", cell.get("outputs")
        yield "its metadata or saved widgets", notebook
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):  # A damaged one goes in the zip too.
        yield "its text", data.decode(errors="ignore").replace("\0", "")


def _texts(part: object) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict):
        for name, value in part.items():
            if name not in _PICTURES:
                yield from _texts(value)
    elif isinstance(part, list):
        for value in part:
            yield from _texts(value)
