"""What people write after a city's name: "UK", "Texas", "TX, USA"."""

import json
import re
import unicodedata
from pathlib import Path

_NAMES = json.loads(Path(__file__).with_name("regions.json").read_bytes())


def plain(text: str) -> str:
    """Without case, accents or punctuation, so that "U.K." is "uk"."""
    letters = re.sub("[.'\u2019\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    return " ".join(re.sub("[-,()/]", " ", letters).replace("&", " and ").split())


def describes(written: str, state: str, country: str, code: str) -> bool:
    """Whether all that is written, if anything, names this state or its country."""
    names = [state, country, code, *_NAMES["countries"].get(code, [])]
    names += next((each for each in _NAMES["states"].get(code, []) if plain(state) in map(plain, each)), [])
    any_name = "|".join(re.escape(plain(name)) for name in names if name)
    return bool(re.fullmatch(f"(?:(?:the )?(?:{any_name})(?: |$))*", plain(written)))


def ends_in_region(text: str) -> bool:
    groups = [_NAMES["countries"], *_NAMES["countries"].values(), *sum(_NAMES["states"].values(), [])]
    return plain(text).endswith(tuple(f" {plain(name)}" for names in groups for name in names))
