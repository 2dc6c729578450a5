"""Passages: the pieces of a folder of documents, each short enough to put in a request."""

import json
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from .chunking import chunks

SUFFIXES = (".md", ".markdown", ".txt", ".rst")


@dataclass(frozen=True)
class Passage:
    """A piece of a document: its file, its `heading`, its `text`, and the headings `above` its own.

    `str(passage)` is the text under all its headings, which is the form to search and to show to a model.
    """

    source: str
    heading: str
    text: str
    above: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{' > '.join([*self.above, self.heading])}\n{self.text}"


def read_passages(folder: str | os.PathLike[str], size: int = 1000) -> list[Passage]:
    """A `Passage` for each section of the Markdown and text files in `folder` and below, in order of their names.

    A section of more than `size` characters is cut between paragraphs, list items or lines of code, or failing that
    between words. A table is cut between rows, and each passage has its header; a row is never cut, even if it is
    longer than `size`. Hidden files are passed over, and a warning names any other that is left out, such as a PDF.
    """
    if size < 1:
        raise ValueError(f"size is the number of characters in a passage, 1 or more, and not {size}.")
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise ValueError(f"There is no folder at {root.absolute()}. Give the folder that holds the documents.")
    passages: list[Passage] = []
    left_out = []
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if not path.is_dir()):
        if "/." in f"/{name}":
            continue
        try:
            text = _text_of(root / name)
        except (OSError, ValueError) as error:
            left_out.append(f"{name} ({getattr(error, 'strerror', error)})")
            continue
        for (*above, heading), section in _sections(Path(name), text):
            passages += [Passage(name, heading, piece, tuple(above)) for piece in chunks(section, size)]
    notice = f"Left out: {'; '.join(left_out)}." if left_out else ""
    if not passages:
        raise ValueError(f"{root} holds no text in files that end in {', '.join(SUFFIXES)}. {notice}".strip())
    if notice:
        warnings.warn(notice, stacklevel=2)
    return passages


def _text_of(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError("not a Markdown or text file")
    try:
        return path.read_text(encoding=json.detect_encoding(path.read_bytes()))
    except UnicodeError:
        raise ValueError("save it as UTF-8") from None


def _sections(file: Path, text: str) -> Iterator[tuple[list[str], str]]:
    """Each stretch of text with the headings over it, or else the file's name. An empty section stands for itself."""
    lines, start = text.split("\n"), 0
    over: dict[str, str] = {}
    parser = MarkdownIt().enable("table")
    parser.disable("lheading" if text.startswith("---") else [])  # Front matter ends like a heading.
    tokens = parser.parse(text) if file.suffix.lower() in (".md", ".markdown") else []
    for token, words in zip(tokens, tokens[1:], strict=False):
        if token.type == "heading_open" and token.map:
            body, has_parts = _trimmed(lines[start : token.map[0]]), token.tag > max(over, default="")
            yield [*over.values()] or [file.stem], body or ("" if has_parts else over[max(over)])
            over = {tag: title for tag, title in over.items() if tag < token.tag} | {token.tag: words.content}
            start = token.map[1]
    yield [*over.values()] or [file.stem], _trimmed(lines[start:]) or over.get(max(over, default=""), "")


def _trimmed(lines: list[str]) -> str:
    """The lines without blank ones at either end. The first keeps its indentation, which Markdown gives a meaning."""
    return re.sub(r"\A\s*\n", "", "\n".join(lines)).rstrip()
