"""Helpers for reading a user's text, shared by the readers of amounts, dates and subjects."""

import re
import unicodedata
from collections.abc import Iterable

LETTER = r"[^\W\d_\u3040-\ud7af]"  # One of a script that puts spaces between words.
_EDGE = rf"(?!(?<={LETTER}){LETTER})"


class Unclear(ValueError):
    """What was typed is impossible, or has more than one reading. The text is a question for the user."""


def folded(text: object) -> str:
    """The text in lower case, with single spaces, and with full-width digits and signs made ordinary."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).lower().translate(str.maketrans("−–’", "--'")).split())


def any_of(words: Iterable[str]) -> str:
    """A regular expression for the longest of these words that fits, and never for part of a word."""
    return f"(?:{_EDGE}(?:{'|'.join(map(re.escape, sorted(set(words), key=len, reverse=True)))}){_EDGE})"
