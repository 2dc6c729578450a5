"""As much of the `regex` package as dateparser uses, on Python's `re`. There is no build of `regex` for a browser.

The ledger's tests of dates run on this too. A pattern that `re` cannot take raises, so none is misread in silence.
"""

import re
from collections.abc import Iterator
from typing import Any

REVERSE = 0  # Searching backwards is only quicker.

_FIXED_WIDTH = {  # `re` looks behind only by a fixed number of characters. Spaces come singly by then.
    r"(?<=\A|\W|_)": r"(?<![^\W_])",
    r"(?<=(?:\A|\W|_))": r"(?<![^\W_])",
    r"(?<!\d\s*)": r"(?<!\d)(?<!\d\s)",
}


class _Pattern:
    def __init__(self, pattern: re.Pattern[str]) -> None:
        self._pattern = pattern

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pattern, name)

    def finditer(self, text: str, overlapped: bool = False) -> Iterator[re.Match[str]]:
        if not overlapped:
            return self._pattern.finditer(text)
        return filter(None, (self._pattern.match(text, start) for start in range(len(text) + 1)))


def compile(pattern: str, flags: int = 0, cache_pattern: bool = True) -> _Pattern:
    for variable, fixed in _FIXED_WIDTH.items():
        pattern = pattern.replace(variable, fixed)
    return _Pattern(re.compile(pattern, flags))


def __getattr__(name: str) -> Any:
    return getattr(re, name)
