"""As much of the `regex` package as dateparser uses, on Python's `re`. There is no build of `regex` for a browser.

The ledger's tests of dates run on this too. A pattern that `re` cannot take raises, so none is misread in silence.
"""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

REVERSE = 0  # Searching backwards is only quicker.
LONGEST_RUN = 3  # What `+` and `*` come to in a look-behind, where they stand for the space between two words.

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^]\\])+]|\(\?<[=!]|\(\?:|\{[\d,]+}|.", re.DOTALL)
_REPEATS = {"?": range(2), "*": range(LONGEST_RUN + 1), "+": range(1, LONGEST_RUN + 1)}


class _Pattern:
    def __init__(self, pattern: re.Pattern[str]) -> None:
        self._pattern = pattern

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pattern, name)

    def finditer(self, text: str, overlapped: bool = False) -> Iterator[re.Match[str]]:
        if not overlapped:
            return self._pattern.finditer(text)
        return filter(None, (self._pattern.match(text, start) for start in range(len(text) + 1)))


class _WithSharedGroup(_Pattern):
    """In `regex`, the branches of a pattern can each have a group called n, and all of those are group 1."""

    def sub(self, template: str, text: str) -> str:
        def filled(found: re.Match[str]) -> str:
            return template.replace(r"\1", "".join(list(filter(None, found.groupdict().values()))[-1:]))

        return self._pattern.sub(filled, text)


def compile(pattern: str, flags: int = 0, cache_pattern: bool = True) -> _Pattern:
    pattern = pattern.replace(r"(.*?(?:\G|", r"(|.*?(?:")  # `re` has no \G. With `match`, this is the same.
    first, *rest = _with_fixed_widths(pattern).split("(?P<n>")
    numbered = first + "".join(f"(?P<n{number}>{part}" for number, part in enumerate(rest))
    return (_WithSharedGroup if rest else _Pattern)(re.compile(numbered, flags))


def _with_fixed_widths(pattern: str) -> str:
    """`re` looks behind only by a fixed width, so each look-behind becomes one for every way that it can match."""
    tokens, parts = iter(_TOKEN.findall(pattern) if "(?<" in pattern else [pattern]), []
    for token in tokens:
        if token not in ("(?<=", "(?<!"):
            parts.append(token)
            continue
        ways, groups = _ways(tokens)
        looks = ("|" if token == "(?<=" else "").join(f"{token}{way})" for way in ways)
        parts.append(f"(?:{looks}{'()' * groups})")  # So that later groups keep their numbers.
    return "".join(parts)


def _ways(tokens: Iterator[str]) -> tuple[list[str], int]:
    """What the rest of a group can match, as patterns of fixed width, and how many capturing groups it holds."""
    branches: list[list[list[str]]] = [[]]
    groups = 0
    while (token := next(tokens)) != ")":
        if token == "|":
            branches.append([])
        elif token in ("(", "(?:"):
            inner, inside = _ways(tokens)
            branches[-1].append(inner)
            groups += inside + (token == "(")
        elif token in _REPEATS:
            last = branches[-1].pop()
            branches[-1].append(["".join(run) for times in _REPEATS[token] for run in product(last, repeat=times)])
        else:
            branches[-1].append([token])
    return ["".join(way) for branch in branches for way in product(*branch)], groups


def __getattr__(name: str) -> Any:
    return getattr(re, name)
