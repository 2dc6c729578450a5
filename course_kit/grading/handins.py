"""Read the notebooks in a student's folder or zip. Nothing is unpacked, no link is followed, and nothing is written."""

import io
import json
import os
import re
import stat
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from course_lib.display.view import printable
from course_lib.errors import CourseError

from ..workspace import BACKUPS

NOTEBOOK_MB = 20
ZIP_MB = 200  # Unpacked.
MOST_FILES = 200  # Notebooks and zips, for one student.

_NOTEBOOK = re.compile(r"\.ipynb(\.json|\.txt)?$", re.IGNORECASE)  # Browsers add those endings.
_CLUTTER = {"__macosx", "__pycache__", "site-packages", "thumbs.db", "desktop.ini", BACKUPS}


@dataclass(frozen=True)
class Cell:
    number: int  # From the top of the notebook, text cells included.
    source: str
    meant_to_fail: bool = False  # Only keeps a lesson's deliberate error out of the notes.


@dataclass(frozen=True)
class Handin:
    """A notebook's code, with its `title` and the lesson that it `claims` to be; or the `problem` with a file."""

    file: str
    cells: tuple[Cell, ...] = ()
    title: str = ""
    claims: str = ""
    problem: str = ""


class _Refused(Exception):
    """Completes a sentence that begins with the file's name."""


def students(folder: Path) -> dict[str, Path]:
    """Each student's name, and their folder or file."""
    if not folder.is_dir():
        advice = "Unzip it, or move it into a folder, and name that." if folder.exists() else "Check the path."
        raise CourseError(f"{folder} is not a folder that holds a folder or a zip for each student. {advice}")
    entries = sorted((path for path in folder.iterdir() if not is_clutter(path.name)), key=lambda p: p.name.casefold())
    if not entries:
        raise CourseError(f"{folder} is empty. Put a folder or a zip for each student in it.")
    short = {path: _tidy(re.sub(r"(?i)\.(zip|ipynb)$", "", path.name)) for path in entries}
    uses = Counter(short.values())
    found: dict[str, Path] = {}
    for path, name in short.items():
        name = name if uses[name] == 1 else _tidy(path.name)
        while name in found:
            name += " (again)"
        found[name] = path
    return found


def is_clutter(name: str) -> bool:
    """Hidden files, checkpoints, an update's backups, and what operating systems leave behind."""
    return name.startswith(".") or name.lower() in _CLUTTER


def read_student(path: Path) -> list[Handin]:
    found: list[Handin] = []
    for handin in _from_disk(path, path.name, top=True):
        if len(found) == MOST_FILES:
            return [*found, Handin(_tidy(path.name), problem=f"holds over {MOST_FILES} files; the rest were not read")]
        found.append(handin)
    return found


def read_notebook(file: str, stream: IO[bytes]) -> Handin:
    """Outputs are dropped here, so they can count for nothing."""
    file, data = _tidy(file), stream.read(NOTEBOOK_MB * 2**20 + 1)
    if len(data) > NOTEBOOK_MB * 2**20:
        return Handin(file, problem=f"is larger than {NOTEBOOK_MB} MB; clear its outputs and hand it in again")
    try:
        notebook = json.loads(data)  # Given bytes, this copes with a BOM and with UTF-16.
        cells, title, claims = [], "", ""
        for number, cell in enumerate(notebook["cells"], start=1):
            source = "".join(cell.get("source", "")).encode(errors="replace").decode().replace("\r\n", "\n")
            if cell["cell_type"] == "code" and source.strip():
                cells.append(Cell(number, source, "raises-exception" in str(cell.get("metadata"))))
            elif not title and (heading := re.search(r"^# (.+)", source, re.MULTILINE)):
                title = heading[1].strip()
        with suppress(LookupError, TypeError):
            claims = str(notebook["metadata"]["course"]["lesson"])
        return Handin(file, tuple(cells), title, claims)
    except UnicodeError:
        why = "its text is not UTF-8"
    except json.JSONDecodeError as error:
        why = f"its JSON breaks at line {error.lineno}" if data.strip() else "it is empty"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        why = "it has no proper list of cells"
    return Handin(file, problem=f"is not a readable notebook: {why}")


def _from_disk(path: Path, name: str, top: bool = False) -> Iterator[Handin]:
    try:
        if path.is_symlink():
            raise _Refused("was refused: it is a symbolic link")
        if path.is_dir():
            for child in sorted(os.listdir(path)):
                if not is_clutter(child):
                    yield from _from_disk(path / child, child if top else f"{name}/{child}")
        elif path.is_file() and _is_wanted(name):
            with path.open("rb") as stream:
                yield from _from_zip(name, stream) if _is_zip(name) else [read_notebook(name, stream)]
        elif top:
            raise _Refused("is not a folder, a zip or a notebook")
    except _Refused as refusal:
        yield Handin(_tidy(name), problem=str(refusal))
    except OSError as error:
        yield Handin(_tidy(name), problem=f"could not be read: {error.strerror}")


def _from_zip(name: str, stream: IO[bytes], nested: bool = False) -> Iterator[Handin]:
    try:
        with zipfile.ZipFile(stream) as archive:
            for inner, entry in _safe_entries(archive):
                with archive.open(entry) as member:
                    if not _is_zip(inner):
                        yield read_notebook(f"{name}/{inner}", member)
                    elif nested:
                        raise _Refused("was refused: it holds zips within zips")
                    else:
                        yield from _from_zip(f"{name}/{inner}", io.BytesIO(member.read(entry.file_size)), nested=True)
    except _Refused as refusal:
        yield Handin(_tidy(name), problem=str(refusal))
    except Exception as error:  # zipfile has a dozen ways to fail on a damaged file.
        yield Handin(_tidy(name), problem=f"is not a readable zip ({error})")


def _safe_entries(archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    """The notebooks and zips inside. One dangerous entry refuses the whole."""
    wanted, size = [], 0
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        if not entry.flag_bits & 0x800:  # macOS writes UTF-8 names without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        parts = [part for part in name.split("/") if part != "."]
        if ".." in parts or re.match(r"/|[A-Za-z]:/", name):
            raise _Refused(f"was refused: its entry {name} would escape its folder")
        if any(map(is_clutter, parts)):
            continue
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise _Refused(f"was refused: its entry {name} is a symbolic link")
        if (size := size + entry.file_size) > ZIP_MB * 2**20:
            raise _Refused(f"was refused: it would unpack to more than {ZIP_MB} MB")
        if _is_wanted(name):
            if entry.flag_bits & 1:
                raise _Refused("was refused: it needs a password")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others unpack without a bound.
                raise _Refused("was refused: it uses an unusual compression; make an ordinary zip")
            wanted.append((name, entry))
    return wanted


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _is_wanted(name: str) -> bool:
    return _is_zip(name) or bool(_NOTEBOOK.search(name))


def _tidy(name: str) -> str:
    return printable(unicodedata.normalize("NFC", name))
