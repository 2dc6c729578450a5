"""The notebooks among one student's files."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import IO

from course_lib.exercises import progress_file
from course_lib.exercises.cells import fingerprint
from course_lib.exercises.progress_file import Progress

from ..notebooks.questions import written_answers
from .entries import PROGRESS, Entry, UnreadableFile, without_earlier_zips

NOTEBOOK_MB = 200  # With its saved outputs.
CODE_MB = 20
MOST_FILES = 200  # For one student.
DEEPEST = 30

_OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".gz", ".tgz")


@dataclass(frozen=True)
class CodeCell:
    number: int  # From the top of the notebook, text cells included.
    source: str
    meant_to_fail: bool = False  # Only keeps a lesson's deliberate error out of the notes.
    exercise: str = ""  # Only says where to show the cell's error.

    @property
    def fingerprint(self) -> str:
        return fingerprint({"cell_type": "code", "source": self.source})


@dataclass(frozen=True)
class Handin:
    """A notebook's code, with its `title`, the lesson that it `claims` to be and its `stamp`; or a file's `problem`.

    `written` holds its answers to written questions, and `course` is the title of the course that published it. It
    `came_with_course` if it lies where a copy of the course's repository keeps solved notebooks.
    """

    file: str
    cells: tuple[CodeCell, ...] = ()
    title: str = ""
    claims: str = ""
    stamp: str = ""
    written: dict[str, str] = field(default_factory=dict)
    course: str = ""
    problem: str = ""
    modified: float = 0
    came_with_course: bool = False


def read_student(files: Sequence[Entry]) -> list[Handin]:
    """Read every notebook in these files, folders and zips. Other files are named only if there is no notebook."""
    everything = (each for file in files for each in _read(file, "" if file.is_folder else file.name))
    found = list(islice(everything, MOST_FILES + 1))
    if len(found) > MOST_FILES:
        found[-1] = Handin(files[0].name, problem=f"holds over {MOST_FILES} files; the rest were not read")
    return found or [
        Handin(f.name, problem="is not a folder, a zip or a notebook") for f in files if not f.is_container
    ]


def read_notebook(file: str, stream: IO[bytes]) -> Handin:
    """Read a notebook's code and labels. Outputs are dropped here, so they can count for nothing."""
    data = stream.read(NOTEBOOK_MB * 2**20 + 1)
    if len(data) > NOTEBOOK_MB * 2**20:
        return Handin(file, problem=f"is larger than {NOTEBOOK_MB} MB; clear its outputs and hand it in again")
    try:
        notebook = json.loads(data)  # Given bytes, this copes with a BOM and with UTF-16.
        cells, title = [], ""
        for number, cell in enumerate(notebook["cells"], start=1):
            source = "".join(cell.get("source", "")).encode(errors="replace").decode().replace("\r\n", "\n")
            if cell["cell_type"] == "code" and source.strip():
                meant_to_fail = "raises-exception" in str(cell.get("metadata"))
                cells.append(CodeCell(number, source, meant_to_fail, _label(cell, "exercise")))
            elif not title and (heading := re.search(r"^# (.+)", source, re.MULTILINE)):
                title = heading[1].strip()
        if sum(len(cell.source) for cell in cells) > CODE_MB * 2**20:
            return Handin(file, problem=f"holds more than {CODE_MB} MB of code")
        stamp = _label(notebook, "cells")
        written = written_answers(notebook["cells"], dict(pair.partition(":")[::2] for pair in stamp.split()))
        return Handin(file, tuple(cells), title, _label(notebook, "lesson"), stamp, written, _label(notebook, "of"))
    except UnicodeError:
        why = "its text is not UTF-8"
    except json.JSONDecodeError as error:
        why = f"its JSON breaks at line {error.lineno}" if data.strip() else "it is empty"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        why = "it has no proper list of cells"
    return Handin(file, problem=f"is not a readable notebook: {why}")


def read_progress(files: Sequence[Entry], depth: int = 3) -> Progress:
    """The progress that `submit` put among these files. It earns no mark, so a damaged file is passed over."""
    found = Progress()
    for entry in without_earlier_zips(list(files))[:MOST_FILES]:
        with suppress(UnreadableFile, ValueError):
            if entry.is_container and depth:
                found = found.joined(read_progress(entry.children(strict=True), depth - 1))
            elif entry.name == PROGRESS:
                with entry.open() as stream:
                    found = found.joined(progress_file.loads(stream.read(2**20)))
    return found


def is_course(entries: Sequence[Entry]) -> bool:
    """Whether these are the top of a copy of the course's repository."""
    names = {each.name for each in entries}
    return "course_lib" in names or {"start.py", "solutions"} <= names


def _label(part: dict[str, dict[str, dict[str, object]]], name: str) -> str:
    with suppress(LookupError, TypeError):
        return str(part["metadata"]["course"][name])
    return ""


def _read(entry: Entry, name: str, zips: int = 0, solved: bool = False) -> Iterator[Handin]:
    try:
        if entry.is_zip and zips == 2:
            raise UnreadableFile("was refused: it is one of several zips within zips")
        if entry.is_container:
            if name.count("/") > DEEPEST:
                raise UnreadableFile("lies too deep in folders, and was not read")
            children = without_earlier_zips(entry.children(strict=True))
            in_course = is_course(children)
            for child in children:
                if not (in_course and child.name == "tests"):  # Nothing there is a student's.
                    is_solved = solved or (in_course and child.name == "solutions")
                    yield from _read(child, f"{name}/{child.name}".lstrip("/"), zips + entry.is_zip, is_solved)
        elif entry.is_link or entry.is_notebook:
            with entry.open() as stream:
                handin = read_notebook(name, stream)
            yield replace(handin, modified=entry.modified, came_with_course=solved)
        elif entry.name.lower().endswith(_OTHER_ARCHIVES):
            raise UnreadableFile("is not a folder, a zip or a notebook")
    except UnreadableFile as refusal:
        yield Handin(name or entry.name, problem=str(refusal))
