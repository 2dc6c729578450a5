"""Compare people's names, in any script, in either order, and with or without accents."""

import re
import unicodedata
from itertools import groupby

# Marks that people leave out: Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowels. Others, such as
# Japanese dakuten and Indic vowel signs, make a different name.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
# Letters that Unicode does not take apart, and how a keyboard that lacks them writes them.
_BARE = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def folded(name: str) -> str:
    """The name in small letters, with one form for each character."""
    return unicodedata.normalize("NFKC", name).casefold()


def words(name: str) -> list[str]:
    """Its runs of letters and digits, in small letters. Unlike a regular expression's words, they keep their marks."""
    runs = groupby(folded(name), lambda character: unicodedata.category(character)[0] in "LMN")
    return ["".join(run) for is_word, run in runs if is_word]


def plain(name: str) -> str:
    """The name without capitals, accents, spaces or punctuation."""
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", "".join(words(name))))
    return unicodedata.normalize("NFC", bare).translate(_BARE)


def spellings(name: str) -> set[str]:
    """Its plain parts run together, beginning at each: Canvas writes Ada Lovelace as lovelaceada."""
    found = set()
    for form in (folded(name), folded(name).translate(_SPELT_OUT)):
        parts = [part for each in re.split(r"[\s,_、・·]+", form) if (part := plain(each))]
        found |= {"".join(parts[start:] + parts[:start]) for start in range(len(parts))}
    return found


def accents_differ(one: str, other: str) -> bool:
    """Whether each has an accent that the other lacks. Hung may be Hùng or Hưng, but Hùng is not Hưng."""
    first, second = ({each for each in "".join(words(name)) if plain(each) != each} for name in (one, other))
    return bool(first - second and second - first)


def same_name(one: str, other: str) -> bool:
    return bool(spellings(one) & spellings(other)) and not accents_differ(one, other)


def share_a_word(written: str, name: str) -> bool:
    """Whether a word of `name` is in `written`: as a word, or at one end if `written` has no spaces."""
    ours, theirs = ([plain(word) for word in words(each)] for each in (written, name))
    return any(
        word in ours or (len(ours) == 1 and (ours[0].startswith(word) or ours[0].endswith(word)))
        for word in theirs
        if len(word) > 1
    )
