"""The vocabulary, and the helpers that the readers of amounts, dates and subjects share."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from pathlib import Path

LETTER = r"[^\W\d_\u3040-\ud7af]"  # One of a script that puts spaces between words.
_EDGE = rf"(?!(?<={LETTER}){LETTER})"
WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))


class Unclear(ValueError):
    """What was typed is impossible, or has more than one reading. The text is a question for the user."""


def plain(text: object) -> str:
    """The text with single spaces, and with full-width digits and signs made ordinary."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).translate(str.maketrans("−–’־", "--'-")).split())


def folded(text: object) -> str:
    return plain(text).lower()


def listed(*lists: str) -> list[str]:
    """The entries of some lists in words.toml."""
    return [entry.strip() for entry in ",".join(lists).split(",")]


def any_of(words: Iterable[str]) -> str:
    """A regular expression for the longest of these words that fits, in any case, and never for part of a word."""
    return f"(?i:{_EDGE}(?:{'|'.join(map(re.escape, sorted(set(words), key=len, reverse=True)))}){_EDGE})"


def has_any(text: str, words: str) -> bool:
    """Whether the text has one of the entries of a list in words.toml."""
    return bool(re.search(any_of(listed(words)), text))
