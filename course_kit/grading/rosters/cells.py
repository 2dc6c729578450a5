"""What one cell of a roster says, in whatever language: a number, an id, an address or a name."""

import re
import unicodedata
from functools import lru_cache

from course_wire.text import tidy

_DATE = re.compile(r"\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2\d\d(\d\d)?|(19|20)\d\d[-/](20)?\d\d")


def clean(cell: str) -> str:
    """The text without stray spaces and invisible characters. Excel keeps the zeros of ="007" and of '007."""
    text = " ".join(unicodedata.normalize("NFC", tidy(cell)).split())
    return re.sub(r"""^="(.*)"$|^'(\d+|-)$""", r"\1\2", text)


def plain_words(cell: str) -> list[str]:
    """Its words, in small letters and without accents."""
    letters = unicodedata.normalize("NFKD", clean(cell).casefold())
    return re.findall(r"[^\W_]+", "".join(each for each in letters if not unicodedata.combining(each)))


@lru_cache(maxsize=4096)
def key(cell: str) -> str:
    """The form in which headings are compared: "E-mail address" is "emailaddress"."""
    return "".join(plain_words(cell))


def keys(phrases: str) -> frozenset[str]:
    """The keys of a list with commas."""
    return frozenset(map(key, phrases.split(",")))


def number(cell: str) -> float | None:
    """Its value, with a decimal point or a decimal comma. With two decimal places, thousands may be set apart."""
    if grouped := re.fullmatch(r"\d{1,3}([,.' ])\d{3}(?!\1)[.,]\d\d", cell):
        cell = cell.replace(grouped[1], "")
    return float(re.sub("[,\u066b]", ".", cell)) if re.fullmatch(r"-?\d+([.,\u066b]\d+)?", cell) else None


def is_address(cell: str) -> bool:
    return bool(re.fullmatch(r"[^\s@,;|]+@[^\s@,;|]+", cell))


def plain_id(cell: str) -> str:
    """An id without Brightspace's "#", a username's "@" or its site, or what a spreadsheet adds to a number.

    1,234,567 and 1234567.0 are 1234567. So is 1.234567E+06, but not 1.23E+06, which has lost digits.
    """
    id = re.sub(r"^[#@]|^https?://[^/]+/|/$", "", unicodedata.normalize("NFKC", cell))
    if (parts := re.fullmatch(r"(\d)[.,](\d+)[eE]\+?(\d\d?)", id)) and len(parts[2]) == int(parts[3]):
        return parts[1] + parts[2]
    id = re.sub(r"^(\d+)\.0$", r"\1", id)
    return re.sub(r"\D", "", id) if re.fullmatch(r"\d{1,3}([,.' ]\d{3})+", id) else id


def is_id(cell: str, digits: int = 4) -> bool:
    """Whether it is like 20067930, s1234567 or 21-345-678, and not like a mark, a date or CS101."""
    code = cell.removesuffix(".0")
    if (number(code) is not None and not code.isdecimal()) or _DATE.fullmatch(code):
        return False
    return bool(re.fullmatch(r"\w[\w./-]*", plain_id(code))) and sum(map(str.isdigit, code)) >= digits


def is_login(cell: str) -> bool:
    return bool(re.fullmatch(r"#?[a-z][a-z\d._-]{2,}", cell))


def is_name(cell: str) -> bool:
    """Whether it is a few words with no digit, and not a grade such as B+."""
    letters = [each for each in cell if each not in " .,'-()·・"]
    is_text = bool(letters) and all(unicodedata.category(each)[0] in "LM" for each in letters)
    return is_text and len(cell.split()) <= 7 and (len(letters) > 1 or not cell.isascii())


def is_full_name(cell: str) -> bool:
    """Whether it has several parts. Chinese, Japanese and Korean names are often written with no space."""
    return " " in cell or (len(cell) > 2 and unicodedata.east_asian_width(cell[0]) == "W")
