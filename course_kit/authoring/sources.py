"""Read a lesson's source: a jupytext percent file whose exercise cells hold both the answer and the starter."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import jupytext

from course_lib.exercises.catalogue import catalogue
from course_wire.errors import CourseError

Kind = Literal["markdown", "code", "claim", "exercise"]

BEGIN, STARTER, END = "# BEGIN SOLUTION", "# STARTER", "# END SOLUTION"
PLACEHOLDER = "...  # your code here"


@dataclass(frozen=True)
class Cell:
    """A source cell. `solved` and `starter` are its text in the two editions, which differ only in an exercise."""

    kind: Kind
    solved: str
    starter: str
    where: str  # The file, line and cell number, for messages.
    tags: tuple[str, ...] = ()
    exercise: str | None = None


@dataclass(frozen=True)
class Lesson:
    """A lesson's source. `name` is like "02_history", and `header` has the minutes and the notes for teachers."""

    name: str
    header: dict[str, Any]
    cells: tuple[Cell, ...]

    @property
    def number(self) -> str:
        return self.name.partition("_")[0]

    @property
    def exercises(self) -> dict[str, Cell]:
        return {cell.exercise: cell for cell in self.cells if cell.exercise}

    @property
    def challenges(self) -> list[str]:
        """Those of the `exercises` whose check says `challenge=True`."""
        return [name for name in catalogue(only_challenges=True).get(self.number, []) if name in self.exercises]


def read_lesson(path: Path) -> Lesson:
    try:
        text = path.read_text(encoding="utf-8-sig")
        notebook = jupytext.reads(text, fmt="py:percent")
    except Exception as error:
        raise CourseError(f"{path.name} is not a jupytext percent file in UTF-8 with a YAML header: {error}") from error
    lines = [number for number, line in enumerate(text.split("\n"), start=1) if re.match(r"# %%(\s|$)", line)]
    known = len(lines) == len(notebook.cells)
    cells = [
        _cell(cell, f"{path.name}{f':{lines[index]}' if known else ''}, cell {index + 1}")
        for index, cell in enumerate(notebook.cells)
    ]
    return Lesson(path.stem, dict(notebook.metadata.get("course") or {}), tuple(cells))


def _cell(cell: Any, where: str) -> Cell:
    tags, name = tuple(cell.metadata.get("tags", ())), cell.metadata.get("exercise")
    if cell.cell_type == "markdown":
        return Cell("markdown", cell.source, cell.source, where, tags)
    if cell.cell_type != "code" or not set(cell.metadata) <= {"tags", "exercise", "lines_to_next_cell"}:
        raise CourseError(f'{where}: after "# %%" may come only [markdown], tags=["..."] or exercise="name".')
    solved, starter = _split(cell.source, where)
    if name and solved == cell.source:
        raise CourseError(f'{where}: exercise "{name}" has no answer. Put one between {BEGIN} and {END}.')
    if not name and solved != cell.source:
        raise CourseError(f'{where}: this cell has a solution, so begin it with # %% exercise="name".')
    return Cell("exercise" if name else "claim" if "claim" in tags else "code", solved, starter, where, tags, name)


def _split(source: str, where: str) -> tuple[str, str]:
    """A cell's text with the answers, and with the starters in their place."""
    solved: list[str] = []
    starter: list[str] = []
    last = END
    for line in source.split("\n"):
        text = line.strip()
        indent = line[: len(line) - len(line.lstrip())]
        if text in (BEGIN, STARTER, END):
            if (last, text) not in [(END, BEGIN), (BEGIN, STARTER), (BEGIN, END), (STARTER, END)]:
                raise CourseError(f"{where}: {text} is out of place. The order is {BEGIN}, {STARTER} (if any), {END}.")
            if (last, text) == (BEGIN, END):
                starter.append(indent + PLACEHOLDER)
            last = text
        elif re.match(r"#+\s*(begin|end)[ _]solution", text, re.IGNORECASE):
            raise CourseError(f'{where}: "{text}" is not a marker. Write exactly {BEGIN} or {END}.')
        elif last == STARTER:
            if text and not text.startswith("#"):
                raise CourseError(f'{where}: every line after {STARTER} must be commented out, and "{text}" is not.')
            starter.append((indent + text[1:].removeprefix(" ")).rstrip())
        else:
            solved.append(line)
            if last == END:
                starter.append(line)
    if last != END:
        raise CourseError(f"{where}: {BEGIN} is never closed. Add {END}.")
    return "\n".join(solved), "\n".join(starter)
