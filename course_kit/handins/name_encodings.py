"""File names as text. A zip made by Windows stores them in that computer's code page, and does not say which."""

import re
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from zipfile import ZipInfo

UTF8 = "utf-8"

_ZIP_DEFAULT = "cp437"  # It has a character for every byte, so different names stay different.
_UTF8_FLAG = 0x800
_UNICODE_PATH_FIELD = 0x7075
_MADE_BY_WINDOWS = 0


class Name(NamedTuple):
    """A name, and the encoding that it was read in. With none, `text` is only good for telling files apart."""

    text: str
    encoding: str | None = UTF8


def decode(raw: bytes, *encodings: str | None) -> Name:
    """The name in the first of these encodings that fits it."""
    for encoding in filter(None, encodings):
        with suppress(UnicodeError):
            return Name(raw.decode(encoding), encoding)
    # In Japanese and Chinese code pages, the second byte of a character may be that of a backslash.
    return Name(re.sub(rb"(?<=[\x80-\xff])\\", b"_", raw).decode(_ZIP_DEFAULT), None)


def member_paths(members: Sequence[ZipInfo], encoding: str | None) -> list[list[Name]]:
    """The path of each member of a zip, split at its slashes. `encoding` is for names that are not UTF-8."""
    declared = [_declared_path(each) for each in members]
    all_utf8 = all(path or decode(_raw_path(each), UTF8).encoding for each, path in zip(members, declared, strict=True))
    paths = []
    for member, path in zip(members, declared, strict=True):
        # macOS writes UTF-8 without saying so. Among Windows's names, one that is valid UTF-8 is so by chance.
        first = UTF8 if path or all_utf8 or member.create_system != _MADE_BY_WINDOWS else None
        names = [decode(part, first, encoding) for part in (path or _raw_path(member)).split(b"/")]
        paths.append(
            [Name(part, UTF8 if part.isascii() else used) for text, used in names for part in text.split("\\")]
        )
    return paths


def _raw_path(member: ZipInfo) -> bytes:
    return member.orig_filename.encode(UTF8 if member.flag_bits & _UTF8_FLAG else _ZIP_DEFAULT)


def _declared_path(member: ZipInfo) -> bytes:
    """The path that the zip says is UTF-8, by a flag or in Info-ZIP's extra field. Empty if there is none."""
    raw, extra = _raw_path(member), member.extra
    if member.flag_bits & _UTF8_FLAG:
        return raw
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == _UNICODE_PATH_FIELD and field.startswith(struct.pack("<BL", 1, zlib.crc32(raw))):
            return field[5:]
    return b""
