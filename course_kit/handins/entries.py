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

from course_lib.display.printable import printable

from .name_encodings import UTF8, Name, decode, member_paths

ZIP_MB = 200  # Unpacked, for one student's zip.

PROGRESS = "course-progress.json"  # The progress file's name in a student's zip, where it is not hidden.
ZIP = re.compile(r"(?i)\.zip(\.old-\d+)?$")
NOTEBOOK = re.compile(r"(?i)\.ipynb(\.json|\.txt)?$")  # Browsers add those endings.
_NO_NOTEBOOK = (".py", ".pyc", ".md", ".html", ".jsonl", ".png", ".csv")
_NOTEBOOK_START = re.compile(rb'(?s)\W*\{\s*"(cells"|nbformat|metadata".*"(cells|kernelspec)")')
BACKUPS = "course-backup"  # Where an update or a restore leaves the notebooks that it replaces.
_CLUTTER = {"__macosx", "__pycache__", "site-packages", "thumbs.db", "desktop.ini", BACKUPS}


class UnreadableFile(Exception):
    """A file cannot or must not be read. The message completes a sentence that begins with the file's name."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A file or a folder. It has a `path` on disk, or is a `member` of a zip, or is a zip's folder of `contents`.

    Its name was read as `name_encoding`, which is None if the name could not be read. Names inside it that are not
    UTF-8 will be read as `fallback_encoding`.
    """

    name: str
    is_folder: bool = False
    is_link: bool = False
    path: Path | None = None
    member: tuple[zipfile.ZipFile, zipfile.ZipInfo] | None = None
    contents: list["Entry"] = field(default_factory=list)
    is_repository: bool = False
    name_encoding: str | None = UTF8
    fallback_encoding: str | None = None

    @property
    def is_zip(self) -> bool:
        return not self.is_folder and bool(ZIP.search(self.name))

    @property
    def is_container(self) -> bool:
        """A folder or a zip."""
        return self.is_folder or self.is_zip

    @cached_property
    def is_notebook(self) -> bool:
        """Whether it is a notebook, by its name or else by how it begins: Google Drive drops the ending."""
        if self.is_container or self.name.endswith(_NO_NOTEBOOK):
            return False
        return bool(NOTEBOOK.search(self.name) or _NOTEBOOK_START.match(self.start()))

    @property
    def modified(self) -> float:
        if self.member:
            return time.mktime((*self.member[1].date_time, 0, 0, -1))
        return self.path.stat().st_mtime if self.path else 0

    def start(self) -> bytes:
        """The first bytes, or none if the file cannot be read."""
        with suppress(UnreadableFile), self.open() as stream:
            return stream.read(2048)
        return b""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _errors_as_refusals():
            if self.is_link:
                raise UnreadableFile("was refused: it is a symbolic link")
            if self.member:
                _check_extractable(self.member[1])
                with self.member[0].open(self.member[1]) as stream:
                    yield stream
            elif self.path and self.path.is_file():
                with self.path.open("rb") as stream:
                    yield stream
            else:
                raise UnreadableFile("is not an ordinary file")

    def children(self, strict: bool = False) -> list["Entry"]:
        """What a folder or a zip holds, without clutter. A student's own zip is `strict`ly refused for one bad file."""
        with _errors_as_refusals():
            if self.is_zip:
                found = _tree(self._archive(), strict, self.fallback_encoding)
            elif self.path:
                paths = [path for path in self.path.iterdir() if not is_clutter(path.name)]
                found = [on_disk(path, self.fallback_encoding) for path in paths]
            else:
                found = self.contents
        return sorted(found, key=lambda each: (each.name.casefold(), each.name))

    def _archive(self) -> zipfile.ZipFile:
        """Open the zip. It closes when the last of its entries is dropped."""
        with self.open() as stream:
            if self.path:
                return zipfile.ZipFile(self.path)
            packed = stream.read(ZIP_MB * 2**20 + 1)
        if len(packed) > ZIP_MB * 2**20:
            raise UnreadableFile(f"was refused: it is a zip of more than {ZIP_MB} MB inside a zip")
        return zipfile.ZipFile(io.BytesIO(packed))


def on_disk(path: Path, encoding: str | None = None) -> Entry:
    """The file or folder at `path`. `encoding` is for its name, and the names inside it, where they are not UTF-8."""
    link, name = os.path.islink(path), _from_system(path.name, encoding)
    return Entry(
        display_name(name.text),
        is_folder=not link and os.path.isdir(path),
        is_link=link,
        path=path,
        is_repository=not link and os.path.lexists(path / ".git"),
        name_encoding=name.encoding,
        fallback_encoding=encoding,
    )


def without_earlier_zips(entries: list[Entry]) -> list[Entry]:
    """Leave out each Name.zip.old-1, which `submit` keeps, if there is a Name.zip beside it."""
    names = {each.name for each in entries}
    return [each for each in entries if not (old := re.fullmatch(r"(.+)\.old-\d+", each.name)) or old[1] not in names]


def is_clutter(name: str) -> bool:
    """Whether it is a hidden file, an update's backup, or something that an operating system or Office left."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def display_name(name: str) -> str:
    """A file's name as text that is safe to show and to store."""
    return printable(unicodedata.normalize("NFC", _from_system(name).text))


def _from_system(name: str, encoding: str | None = None) -> Name:
    """Decode a name from the file system, in which Python has escaped the bytes that the locale cannot read."""
    with suppress(UnicodeError):
        return decode(name.encode(errors="surrogateescape"), UTF8, encoding)
    return Name(name)


@contextmanager
def _errors_as_refusals() -> Iterator[None]:
    try:
        yield
    except UnreadableFile:
        raise
    except OSError as error:
        raise UnreadableFile(f"could not be read: {error.strerror or error}") from None
    except Exception as error:  # zipfile has a dozen ways to fail on a damaged file.
        raise UnreadableFile(f"is not a readable zip ({error})") from None


def _tree(archive: zipfile.ZipFile, strict: bool, encoding: str | None) -> list[Entry]:
    """The entries at the top of a zip."""
    paths = [
        [Name(display_name(text), used) for text, used in path] for path in member_paths(archive.infolist(), encoding)
    ]
    repositories = {_key(path[:at]) for path in paths for at, part in enumerate(path) if part.text == ".git"}
    folders: dict[tuple[str, ...], list[Entry]] = {(): []}
    size = 0

    def contents_of(parts: list[Name]) -> list[Entry]:
        whole = _key(parts)
        for depth, part in enumerate(parts):
            if (key := whole[: depth + 1]) not in folders:
                folder = Entry(key[-1], is_folder=True, is_repository=key in repositories, name_encoding=part.encoding)
                folders[key[:-1]].append(folder)
                folders[key] = folder.contents
        return folders[whole]

    for info, path in zip(archive.infolist(), paths, strict=True):
        name = "/".join(part.text for part in path)
        parts = [part for part in path if part.text not in ("", ".")]
        key = _key(parts)
        if ".." in key or (key and re.match(r"/|[A-Za-z]:/", name)):
            raise UnreadableFile(f"was refused: its entry {name} would escape its folder")
        if clutter := [at for at, part in enumerate(key) if is_clutter(part)]:
            if key[clutter[0]] == ".git":  # A clone that holds nothing else is still somebody's.
                contents_of(parts[: clutter[0]])
            continue
        link = stat.S_ISLNK(info.external_attr >> 16)
        if strict and link:
            raise UnreadableFile(f"was refused: its entry {name} is a symbolic link")
        if strict and (size := size + info.file_size) > ZIP_MB * 2**20:
            raise UnreadableFile(f"was refused: it would unpack to more than {ZIP_MB} MB")
        if not parts or name.endswith("/"):
            contents_of(parts)
            continue
        if ZIP.search(name) or NOTEBOOK.search(name):
            _check_extractable(info)
        file = Entry(
            key[-1], is_link=link, member=(archive, info), name_encoding=parts[-1].encoding, fallback_encoding=encoding
        )
        contents_of(parts[:-1]).append(file)
    return folders[()]


def _key(parts: list[Name]) -> tuple[str, ...]:
    return tuple(part.text for part in parts if part.text not in ("", "."))


def _check_extractable(info: zipfile.ZipInfo) -> None:
    if info.flag_bits & 1:
        raise UnreadableFile("was refused: it needs a password")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others unpack without a bound.
        raise UnreadableFile("was refused: it uses an unusual compression; make an ordinary zip")
