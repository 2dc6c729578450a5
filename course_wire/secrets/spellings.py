"""The ways in which a secret can be spelled in a text: as it is, escaped for a URL, JSON, Python or HTML, or in base64.

A pattern finds a secret under any mix of escapes. A `Spelling` names the ones that were used, so that a replay can
write the secret in the same way again.
"""

import base64
import html
import json
import re
from collections.abc import Callable
from contextlib import suppress
from html.entities import html5
from typing import NotRequired, TypedDict
from urllib.parse import quote, quote_plus

BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_"
_BACKSLASH = r"(?:\\|%(?:25)?5[Cc])"
_LINE_BREAK = r"(?:\r?\n|\\{1,4}n)?"  # Base64 is often wrapped.
_CONTROLS = {"\n": "n", "\r": "r", "\t": "t"}
_MOST_STEPS = 3


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


# These names are stored in cassettes.
ENCODERS: dict[str, Callable[[str], str]] = {
    "percent": lambda text: quote(_bytes(text), safe=""),
    "percent, as a path": lambda text: quote(_bytes(text)),
    "percent, as a form": lambda text: quote_plus(_bytes(text)),
    "percent, as in JavaScript": lambda text: quote(_bytes(text), safe="!'()*"),
    "lower-case hex": lambda text: re.sub("%[0-9A-F]{2}", lambda found: found[0].lower(), text),
    "json": lambda text: json.dumps(text)[1:-1],
    "json, as Unicode": lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    "escaped slashes": lambda text: text.replace("/", "\\/"),
    "repr": lambda text: repr(text)[1:-1],
    "repr, in single quotes": lambda text: repr(f'{text}"')[1:-2],
    "repr of bytes": lambda text: repr(_bytes(text))[2:-1],
    "html": html.escape,
    "html, without quotes": lambda text: html.escape(text, quote=False),
    "html, as in Jinja": lambda text: html.escape(text, quote=False).replace('"', "&#34;").replace("'", "&#39;"),
    "base64": lambda text: base64.b64encode(_bytes(text)).decode(),
    "base64 for URLs": lambda text: base64.urlsafe_b64encode(_bytes(text)).decode(),
    "no padding": lambda text: text.rstrip("="),
}


class Spelling(TypedDict):
    """The `ENCODERS` to apply in turn. In base64, other text may have been encoded `before` and `after` the secret."""

    steps: list[str]
    before: NotRequired[str]
    after: NotRequired[str]


def spell(secret: str, spelling: Spelling) -> str:
    text = spelling.get("before", "") + secret + spelling.get("after", "")
    for step in spelling["steps"]:
        text = ENCODERS[step](text)
    return text


def spelling_of(text: str, secret: str) -> Spelling | None:
    """How `secret` was made into `text`, if the encoders can do it."""
    reached = {secret: Spelling(steps=[])}
    with suppress(ValueError):  # As in Basic authentication, where a user's name comes first.
        before, found, after = base64.urlsafe_b64decode(f"{text}==").decode().partition(secret)
        if found and (before or after):
            reached = {before + secret + after: Spelling(steps=[], before=before, after=after)}
    for _ in range(_MOST_STEPS):
        if text in reached:
            break
        for start, spelling in list(reached.items()):
            for name, encode in ENCODERS.items():
                reached.setdefault(encode(start), spelling | {"steps": [*spelling["steps"], name]})
    return reached.get(text)


def escaped_pattern(secret: str) -> str:
    """A regular expression for the secret, in which any character but a letter or digit may be escaped."""
    return "".join(char if char.isascii() and char.isalnum() else _any_escape(char) for char in secret)


def base64_pattern(secret: str) -> str:
    """A regular expression for the part of a base64 text that depends on the secret alone, wherever it begins."""
    cores = []
    for offset, skipped in enumerate((0, 2, 3)):
        data = bytes(offset) + _bytes(secret)
        core = base64.b64encode(data).decode()[skipped : len(data) * 4 // 3]
        signs = {"+": "(?:[+-]|%2[Bb])", "/": r"(?:\\?/|_|%2[Ff])"}
        cores.append(_LINE_BREAK.join(signs.get(char, char) for char in core))
    return "|".join(cores)


def _any_escape(char: str) -> str:
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    names = [re.escape(name) for name, meant in html5.items() if meant == char and name.endswith(";")]
    slashes = f"{_BACKSLASH}{{1,8}}"
    percent = "".join(f"%(?:25){{0,2}}{byte:02x}" for byte in _bytes(char))
    escapes = [
        f"&(?:amp;)?(?:{'|'.join([f'#0*{ord(char)};', f'#x0*{ord(char):x};', *names])})",
        "".join(f"{slashes}u{unit}" for unit in units),
        "".join(f"{slashes}x{byte:02x}" for byte in _bytes(char)),
        f"{slashes}(?:x{ord(char):02x}|U{ord(char):08x})",
        percent,
        *([slashes + _CONTROLS[char]] if char in _CONTROLS else []),
        *([r"\+|%2b"] if char == " " else []),
    ]
    plain = slashes if char == "\\" else re.escape(char)
    backslashes = f"{_BACKSLASH}{{0,7}}" if char in "\"'/" else ""
    return f"{backslashes}(?:(?i:{'|'.join(escapes)})|{plain})"
