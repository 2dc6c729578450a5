"""Folders and zips as one kind of tree. Nothing is unpacked, no link is followed, and nothing is written."""

import io
import os
import re
import stat
import time
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from course_lib.patterns.printable import printable

from ..workspace import BACKUPS

ZIP_MB = 200  # Unpacked, for one student's zip.

ZIP = re.compile(r"(?i)\.zip(\.old-\d+)?$")
NOTEBOOK = re.compile(r"(?i)\.ipynb(\.json|\.txt)?$")  # Browsers add those endings.
_NO_NOTEBOOK = (".py", ".pyc", ".md", ".html", ".jsonl", ".png", ".csv")
_NOTEBOOK_START = re.compile(rb'(?s)\W*\{\s*"(cells"|nbformat|metadata".*"(cells|kernelspec)")')
_CLUTTER = {"__macosx", "__pycache__", "site-packages", "thumbs.db", "desktop.ini", BACKUPS}


class Refused(Exception):
    """Completes a sentence that begins with the file's name."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A file or a folder. It has a `path` on disk, or is a `member` of a zip, or is a zip's folder of `contents`."""

    name: str
    is_folder: bool = False
    is_link: bool = False
    path: Path | None = None
    member: tuple[zipfile.ZipFile, zipfile.ZipInfo] | None = None
    contents: list["Entry"] = field(default_factory=list)

    @property
    def is_zip(self) -> bool:
        return not self.is_folder and bool(ZIP.search(self.name))

    @property
    def is_box(self) -> bool:
        """A folder or a zip."""
        return self.is_folder or self.is_zip

    @cached_property
    def is_notebook(self) -> bool:
        """By its name, or else by how it begins: Google Drive drops the ending."""
        if self.is_box or self.name.endswith(_NO_NOTEBOOK):
            return False
        return bool(NOTEBOOK.search(self.name) or _NOTEBOOK_START.match(self.start()))

    @property
    def modified(self) -> float:
        if self.member:
            return time.mktime((*self.member[1].date_time, 0, 0, -1))
        return self.path.stat().st_mtime if self.path else 0

    def start(self) -> bytes:
        """The first bytes, or none if the file cannot be read."""
        with suppress(Refused), self.open() as stream:
            return stream.read(2048)
        return b""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _refusing():
            if self.is_link:
                raise Refused("was refused: it is a symbolic link")
            if self.member:
                _check_packing(self.member[1])
                with self.member[0].open(self.member[1]) as stream:
                    yield stream
            elif self.path and self.path.is_file():
                with self.path.open("rb") as stream:
                    yield stream
            else:
                raise Refused("is not an ordinary file")

    def children(self, strict: bool = False) -> list["Entry"]:
        """What a folder or a zip holds, without clutter. A student's own zip is `strict`ly refused for one bad file."""
        with _refusing():
            if self.is_zip:
                found = _tree(self._archive(), strict)
            elif self.path:
                found = [on_disk(path) for path in self.path.iterdir() if not is_clutter(path.name)]
            else:
                found = self.contents
        return sorted(found, key=lambda each: (each.name.casefold(), each.name))

    def _archive(self) -> zipfile.ZipFile:
        """It closes when the last of its entries is dropped."""
        with self.open() as stream:
            if self.path:
                return zipfile.ZipFile(self.path)
            packed = stream.read(ZIP_MB * 2**20 + 1)
        if len(packed) > ZIP_MB * 2**20:
            raise Refused(f"was refused: it is a zip of more than {ZIP_MB} MB inside a zip")
        return zipfile.ZipFile(io.BytesIO(packed))


def on_disk(path: Path) -> Entry:
    link = os.path.islink(path)
    return Entry(tidy(path.name), is_folder=not link and os.path.isdir(path), is_link=link, path=path)


def without_earlier_zips(entries: list[Entry]) -> list[Entry]:
    """`submit` keeps Name.zip.old-1, which gives way to the Name.zip beside it."""
    names = {each.name for each in entries}
    return [each for each in entries if not (old := re.fullmatch(r"(.+)\.old-\d+", each.name)) or old[1] not in names]


def is_clutter(name: str) -> bool:
    """Hidden files, checkpoints, an update's backups, and what operating systems and Office leave behind."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def tidy(name: str) -> str:
    """A file's name as it was meant. In an ASCII locale, its accents reach Python as escaped bytes."""
    with suppress(UnicodeError):
        name = name.encode(errors="surrogateescape").decode()
    return printable(unicodedata.normalize("NFC", name))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Refused:
        raise
    except OSError as error:
        raise Refused(f"could not be read: {error.strerror or error}") from None
    except Exception as error:  # zipfile has a dozen ways to fail on a damaged file.
        raise Refused(f"is not a readable zip ({error})") from None


def _tree(archive: zipfile.ZipFile, strict: bool) -> list[Entry]:
    folders: dict[tuple[str, ...], list[Entry]] = {(): []}
    size = 0
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")
        if not info.flag_bits & 0x800:  # macOS writes UTF-8 names without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        name = tidy(name)
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if ".." in parts or (parts and re.match(r"/|[A-Za-z]:/", name)):
            raise Refused(f"was refused: its entry {name} would escape its folder")
        if not parts or any(map(is_clutter, parts)):
            continue
        link = stat.S_ISLNK(info.external_attr >> 16)
        if strict and link:
            raise Refused(f"was refused: its entry {name} is a symbolic link")
        if strict and (size := size + info.file_size) > ZIP_MB * 2**20:
            raise Refused(f"was refused: it would unpack to more than {ZIP_MB} MB")
        for depth in range(1, len(parts) + name.endswith("/")):
            if parts[:depth] not in folders:
                folder = Entry(parts[depth - 1], is_folder=True)
                folders[parts[: depth - 1]].append(folder)
                folders[parts[:depth]] = folder.contents
        if not name.endswith("/"):
            if ZIP.search(name) or NOTEBOOK.search(name):
                _check_packing(info)
            folders[parts[:-1]].append(Entry(parts[-1], is_link=link, member=(archive, info)))
    return folders[()]


def _check_packing(info: zipfile.ZipInfo) -> None:
    if info.flag_bits & 1:
        raise Refused("was refused: it needs a password")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others unpack without a bound.
        raise Refused("was refused: it uses an unusual compression; make an ordinary zip")
