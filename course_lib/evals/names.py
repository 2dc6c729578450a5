"""Normal forms for comparing what a person typed, often in a spreadsheet, with names and with a model's words."""

import re
import unicodedata
from enum import Enum

NO_NAME = "none"
# The soft hyphen, zero-width spaces and marks of writing direction, which come along with pasted text.
_INVISIBLE = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


def plain(text: str) -> str:
    """The text in one Unicode form, with ordinary spaces, and without capitals or invisible characters."""
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()


def name_key(name: object) -> str:
    """What all spellings of a name share: `Find book` and `find_book` have one key, and so have `None` and `"none"`."""
    text = str(name.value if isinstance(name, Enum) else name)
    return " ".join(plain(text).replace("_", " ").split()) or NO_NAME
