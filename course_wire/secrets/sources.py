"""Which values are secrets: those that the environment or a `.env` file names as such, and those that look like one."""

import base64
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from urllib.parse import unquote

from .. import env_file
from ..text import tidy
from .keys import SHAPES, SHORTEST
from .spellings import base64_pattern, escaped_pattern

_CLIENT_KEY_NAME = "the connection's key"
SHORTEST_PASSWORD = 4

_PASSWORD_NAME = re.compile(r"(?:password|passwd|passphrase|(?:^|_)pass|_pwd)(?:_|\d*$)", re.IGNORECASE)
_KEY_NAME = re.compile(r"(?:token|secret)(?:_?\d+)?$|(?:api_?|access_|private_)keys?(?:_|\d*$)|secret_", re.IGNORECASE)
_ANY_KEY_NAME = re.compile(r"key(?:_?\d+)?$", re.IGNORECASE)  # It may be no more than a SORT_KEY.
_METADATA_NAME = re.compile(r"_(?:file|path|dir|name|id|ur[il]|header|length|required|enabled)$", re.IGNORECASE)

_WORD = re.compile(r"[A-Za-z][a-z]{0,11}|[A-Z]{1,12}")
_PLAIN_WORDS = re.compile(r"[a-z_ -]{1,19}")
_DUMMY_VALUE = re.compile(
    r"pass(?:word|wd)?|secret|postgres(?:ql)?|mysql|root|admin|user|guest|test|example|anything|unused|none|null|true"
    r"|false|lm-studio|change.?me|[x*.]+|[<{$].*[>}]|\$[a-z_]+"
    r"|[a-z_ -]*(?:dummy|placeholder|your|no.key|not.(?:needed|required|used|set|a.))[a-z_ -]*",
    re.IGNORECASE,
)

_PARAMETER = r"(?i:(?:[a-z]{1,20}[_-])?(?:(?:api)?key|secret|password)|(?:access_|auth_|api_)?token|pwd|sig|appid)"
_SETTING_PASSWORD = re.compile(r"://([^\s:/@]*):(?!\d+/)(?=(.+)@)(.+?)@")  # Up to the last @, and up to the first.
_SETTING_TOKEN = re.compile(r"://((?=[^@]*\d)[\w.-]{20,})@")
_SETTING_PARAMETER = re.compile(rf"(?:^|[?&; ]){_PARAMETER}=([^&; ]+)")

# In any text, these are secrets by their shape, or by where they stand.
_KEY = re.compile("|".join(SHAPES.values()), re.ASCII)
_END_OF_WORD = re.compile(r"(?<!%[0-9A-Fa-f])(?<!\\)[\w-]\Z", re.ASCII)  # But not of an escape, such as %3D or \n.
_URL_PASSWORD = re.compile(r"""://[^\s:/@"]{0,100}:([^\s/"]{1,200})@""")
_QUERY_VALUE = re.compile(rf"[?&](?:amp;)?{_PARAMETER}=((?=[\w%+/=.~-]{{0,200}}\d)[\w%+/=.~-]{{11,}}[\w=])", re.ASCII)
_BEARER = re.compile(r"Bearer ((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{19,}[\w=]=?)", re.ASCII)
_BASIC = re.compile(r"Basic ([A-Za-z0-9+/]{6,}={0,2})")


@dataclass(frozen=True)
class Secret:
    """A value to hide, and the regular expressions that find it as text and inside base64.

    `name` is the variable that holds it, and is empty for one recognised by its shape. An `is_ordinary` one is so
    short or plain that a model may say it by chance.
    """

    name: str
    value: str = field(repr=False)
    pattern: re.Pattern[str] = field(repr=False)
    in_base64: re.Pattern[str] | None = field(default=None, repr=False)
    is_ordinary: bool = False
    unescaped: str = field(default="", repr=False)  # A part that no escape changes, and that is quick to look for.

    def find_in_text(self, text: str) -> Iterator[re.Match[str]]:
        return self.pattern.finditer(text) if self.unescaped in text else iter(())

    def find_in_base64(self, text: str) -> Iterator[re.Match[str]]:
        return self.in_base64.finditer(text) if self.in_base64 else iter(())


_remembered: list[Secret] = []


def known_secrets(keys: Iterable[str | None] = (), folder: Path | None = None) -> list[Secret]:
    """The secrets of the environment and of each `.env` in or above this folder or `folder`, and a client's `keys`.

    No two have the same name or the same value.
    """
    variables = [*_file_variables(folder), *os.environ.items()]
    found = [secret for name, value in variables for secret in _secrets_in_variable(name, value)]
    found += _remembered
    found += [_secret(_CLIENT_KEY_NAME, key) for key in keys if key and _is_key(key)]
    by_value: dict[str, Secret] = {}
    for secret in found:
        names = {each.name for each in by_value.values()}
        name = next(each for n in count(1) if (each := f"{secret.name} ({n})" if n > 1 else secret.name) not in names)
        by_value.setdefault(secret.value, replace(secret, name=name))
    return list(by_value.values())


def remember_secrets() -> None:
    """Keep today's secrets until the next call, since a program may leave its folder, or `.env` may be edited."""
    _remembered.clear()
    _remembered.extend([replace(each, name=f"{each.name}, on connecting") for each in known_secrets()])


def secrets_by_pattern(text: str) -> list[Secret]:
    """What the text itself shows to be secret: a provider's key, a password or key in a URL, or an HTTP credential."""
    values = [key[0] for key in _KEY.finditer(text) if not _follows_a_word(key)]
    values += [*_QUERY_VALUE.findall(text), *_BEARER.findall(text), *filter(_is_basic_auth, _BASIC.findall(text))]
    patterns = {value: re.escape(value) for value in values}
    for password in _URL_PASSWORD.findall(text):
        if not _DUMMY_VALUE.fullmatch(password):
            pattern = re.escape(password)
            patterns[password] = f"(?<=:){pattern}(?=@)" if _is_ordinary(password) else pattern
    return [Secret("", value, re.compile(pattern)) for value, pattern in patterns.items()]


def _file_variables(folder: Path | None) -> Iterator[tuple[str, str]]:
    starts = [folder.absolute()] if folder else []
    with suppress(OSError):  # The current folder may have been deleted.
        starts.insert(0, Path.cwd())
    for place in dict.fromkeys(place for start in starts for place in (start, *start.parents)):
        with suppress(OSError):
            if (path := place / ".env").is_file():
                yield from env_file.all_variables(path)


@lru_cache(maxsize=2048)
def _secrets_in_variable(name: str, value: str) -> tuple[Secret, ...]:
    value = value.strip()
    found = list(_secrets_in_address(name, value))
    if not _METADATA_NAME.search(name):
        for text in dict.fromkeys([tidy(value).strip("\"'").removeprefix("Bearer "), value]):
            is_key = _KEY_NAME.search(name) or (_ANY_KEY_NAME.search(name) and not _PLAIN_WORDS.fullmatch(text))
            if _is_password(text) if _PASSWORD_NAME.search(name) else is_key and _is_key(text):
                found += [] if text.startswith("Bearer ") else [_secret(name, text)]
    return tuple(found)


def _secrets_in_address(name: str, address: str) -> Iterator[Secret]:
    """The password and the keys in a URL or a connection string. A proxy's address need not have a scheme."""
    url = f"://{address.rpartition('://')[2]}" if "proxy" in name.lower() else address
    for user, *written in _SETTING_PASSWORD.findall(url):
        for password in dict.fromkeys([*map(unquote, written), *written]):
            if password != user and _is_password(password):
                yield _secret(f"the password in {name}", password)
    yield from (_secret(f"the token in {name}", token) for token in _SETTING_TOKEN.findall(url))
    for value in map(unquote, _SETTING_PARAMETER.findall(address)):
        if len(value) >= SHORTEST and _is_password(value):
            yield _secret(f"the key in {name}", value)


def _is_key(value: str) -> bool:
    """A server that needs no key is given a word, such as "ollama" or "anything", and that is no secret."""
    return len(value) >= SHORTEST and not _WORD.fullmatch(value) and not _DUMMY_VALUE.fullmatch(value)


def _is_password(value: str) -> bool:
    """People do choose words as passwords."""
    return len(value) >= SHORTEST_PASSWORD and not _DUMMY_VALUE.fullmatch(value)


def _is_ordinary(value: str) -> bool:
    return len(value) < SHORTEST or bool(_WORD.fullmatch(value) or _PLAIN_WORDS.fullmatch(value))


def _follows_a_word(found: re.Match[str]) -> bool:
    return bool(_END_OF_WORD.search(found.string[max(found.start() - 3, 0) : found.start()]))


def _is_basic_auth(credential: str) -> bool:
    try:
        return ":" in base64.b64decode(credential).decode()
    except ValueError:
        return False


@lru_cache(maxsize=256)
def _secret(name: str, value: str) -> Secret:
    pattern, unescaped = escaped_pattern(value), max(re.split("[^A-Za-z0-9]", value), key=len)
    if len(value) < SHORTEST:  # It is found only as a word of its own.
        word = rf"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{{2}})|(?<=\\[nrt])){pattern}(?![A-Za-z0-9])"
        return Secret(name, value, re.compile(word), is_ordinary=True, unescaped=unescaped)
    return Secret(name, value, re.compile(pattern), re.compile(base64_pattern(value)), _is_ordinary(value), unescaped)
