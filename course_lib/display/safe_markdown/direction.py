"""The direction of a text. A browser's `dir="auto"` goes by the first letter, and so misreads "Python היא שפה"."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

_CODE_OR_ADDRESS = re.compile(r"`[^`\n]*`|https?://\S+")


def direction_of(text: str, otherwise: str = "auto") -> str:
    """The direction of most of the words, "ltr" or "rtl". If neither has most, `otherwise`."""
    words = list(_word_directions(_CODE_OR_ADDRESS.sub(" ", text)))
    lead = words.count("rtl") - words.count("ltr")
    return "rtl" if lead > 0 else "ltr" if lead < 0 else otherwise


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and any(_letter_direction(letter) == "rtl" for letter in set(text))


def _word_directions(text: str) -> Iterator[str]:
    for word in text.split():
        for direction, letters in groupby(filter(_letter_direction, word), _letter_direction):
            wide = sum(unicodedata.east_asian_width(letter) == "W" for letter in letters)
            yield from [direction] * max(wide // 2, 1)  # Chinese and Japanese have about two letters to a word.


def _letter_direction(letter: str) -> str:
    return {"L": "ltr", "R": "rtl", "AL": "rtl"}.get(unicodedata.bidirectional(letter), "")
