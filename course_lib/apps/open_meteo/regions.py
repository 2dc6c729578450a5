"""The names of regions, as people write them after a city's: "UK", "Texas", "TX, USA"."""

import json
import re
import unicodedata
from pathlib import Path

_NAMES = json.loads(Path(__file__).with_name("regions.json").read_bytes())


def folded(text: str) -> str:
    """The text without case, accents or punctuation, so that "U.K." is "uk"."""
    letters = re.sub("[.'\u2019\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    return " ".join(re.sub("[-,()/]", " ", letters).replace("&", " and ").split())


def names_region(written: str, state: str, country: str, code: str) -> bool:
    """Whether all that is written, if anything, names this state or its country."""
    names = [state, country, code, *_NAMES["countries"].get(code, [])]
    names += next((each for each in _NAMES["states"].get(code, []) if folded(state) in map(folded, each)), [])
    any_name = "|".join(re.escape(folded(name)) for name in names if name)
    return bool(re.fullmatch(f"(?:(?:the )?(?:{any_name})(?: |$))*", folded(written)))


def ends_in_region(text: str) -> bool:
    groups = [_NAMES["countries"], *_NAMES["countries"].values(), *sum(_NAMES["states"].values(), [])]
    return folded(text).endswith(tuple(f" {folded(name)}" for names in groups for name in names))
