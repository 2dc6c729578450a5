"""Cleaning and reading of text that a person pasted or a model wrote."""

import json
import unicodedata

_STRAIGHT = str.maketrans("\u201c\u201d\u201e\u00ab\u00bb\u2018\u2019\u00a0\u3000\uff1d", '"""""\'\'  =', "\0")


def tidy(text: str) -> str:
    """Undo what copying from a web page or a word processor adds: curly quotes and invisible characters.

    The zero bytes that PowerShell's >> leaves in a UTF-8 file go too.
    """
    return "".join(char for char in text.translate(_STRAIGHT) if unicodedata.category(char) != "Cf").strip()


def replace_lone_surrogates(text: str) -> str:
    """The text with the two halves of a character joined, and a lone half replaced, since UTF-8 cannot hold one."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def json_or_none(text: str) -> object:
    """The value that the text spells, or None if it is not JSON."""
    try:
        return json.loads(text)
    except ValueError:
        return None
