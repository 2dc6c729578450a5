"""Find secrets in a text, and put a placeholder where each one stood."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .sources import Secret, known_secrets, secrets_by_pattern
from .spellings import BASE64

HIDDEN = "[key hidden]"

_PLACEHOLDER = re.compile(re.escape(HIDDEN))
_REST_OF_BASE64 = re.compile(r"(?:[\w+/-]|%2[BbFf])*(?:=|%3[Dd]){0,2}", re.ASCII)


@dataclass(frozen=True)
class Occurrence:
    """One place where a secret stands in a text. With no `secret`, it is a placeholder that was there already."""

    start: int
    end: int
    secret: Secret | None = field(repr=False)


def hide_secrets(text: str, keys: Iterable[str | None] = (), folder: Path | None = None) -> str:
    """The text with `[key hidden]` in place of every secret, however it is spelled.

    `keys` are any more to hide, and `folder` is one more place to look for a `.env`.
    """
    return with_placeholders(text, occurrences(text, [*known_secrets(keys, folder), *secrets_by_pattern(text)]))


def occurrences(text: str, secrets: Iterable[Secret]) -> list[Occurrence]:
    """Where the secrets stand, in order. Those that overlap count as one, which belongs to the first."""
    found = [Occurrence(*each.span(), None) for each in _PLACEHOLDER.finditer(text)]
    for secret in secrets:
        found += [Occurrence(*each.span(), secret) for each in secret.find_in_text(text)]
        for core in secret.find_in_base64(text):
            rest = _REST_OF_BASE64.match(text, core.end())  # The characters at its edges hold bits of the secret.
            found.append(Occurrence(len(text[: core.start()].rstrip(BASE64)), (rest or core).end(), secret))
    merged: list[Occurrence] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if merged and each.start < (last := merged[-1]).end:
            merged[-1] = Occurrence(last.start, max(last.end, each.end), last.secret or each.secret)
        else:
            merged.append(each)
    return merged


def with_placeholders(text: str, found: list[Occurrence]) -> str:
    """The text with a placeholder for each of these occurrences."""
    starts, ends = [0, *(each.end for each in found)], [*(each.start for each in found), len(text)]
    return HIDDEN.join(text[start:end] for start, end in zip(starts, ends, strict=True))
