"""A lesson as it is read: prose in Markdown, and code in HTML with its outputs. Pages and slides share it."""

import base64
import html
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from course_lib import paths
from course_lib.display.diagrams import MERMAID

from ..authoring import pictures


@dataclass(frozen=True)
class Block:
    is_prose: bool
    text: str


@dataclass(frozen=True)
class LessonPage:
    name: str
    title: str
    question: str
    blocks: list[Block]

    @property
    def run_link(self) -> str:
        return f"run/lab/index.html?path={self.name}.ipynb"


def lesson_pages() -> list[LessonPage]:
    return [_lesson_page(path) for path in sorted(paths.solutions_dir().glob("[0-9][0-9]_*.ipynb"))]


def code_html(source: str) -> str:
    """Each line knows its indentation, so that where it has to wrap, the rest can stand further in than its start."""
    lines = []
    for line in highlight(source, PythonLexer(), HtmlFormatter(nowrap=True)).removesuffix("\n").split("\n"):
        plain = re.sub(r"<[^>]+>", "", line)
        indent = len(plain) - len(plain.lstrip(" "))
        style = f' style="--indent:{indent}"' if indent else ""
        lines.append(f'<span class="line"{style}>{line}\n</span>')
    return f'<div class="highlight"><pre>{"".join(lines)}</pre></div>'


def picture_html(encoded: str, words: str) -> str:
    """A diagram at its own size. Styles let it shrink only so far, and then scroll."""
    width = round(struct.unpack(">I", base64.b64decode(encoded)[16:20])[0] / pictures.SCALE)
    image = f'<img src="data:image/png;base64,{encoded}" alt="{html.escape(words)}" style="--width:{width}px">'
    return f'<div class="diagram">{image}</div>'


def _lesson_page(path: Path) -> LessonPage:
    solved, given = (nbformat.read(each, 4) for each in (path, paths.notebooks_dir() / path.name))
    starters = {cell.id: cell.source for cell in given.cells}
    opening = solved.cells[0].source
    question = re.search(r"^\*([^*]+)\*$", opening, re.MULTILINE)
    blocks = [_block(cell, starters[cell.id], path.name) for cell in solved.cells if cell.source.strip()]
    return LessonPage(path.stem, opening.partition("\n")[0].removeprefix("# "), question[1] if question else "", blocks)


def _block(cell: Any, starter: str, file: str) -> Block:
    if cell.cell_type == "markdown":

        def shown(found: re.Match[str]) -> str:
            return picture_html(cell.attachments[found[2]]["image/png"], re.sub(r"\\(.)", r"\1", found[1]))

        return Block(True, re.sub(r"(?m)^!\[(.*)\]\(attachment:(.+)\)$", shown, cell.source))
    role, outputs = cell.metadata.get("course", {}), "".join(_outputs(cell))
    if "check" in role:  # Its output is the solution's "Passed", which is not true of the starter above it.
        return Block(False, f'<div class="cell check">{code_html(cell.source)}</div>')
    if "exercise" in role:
        folded = (
            f'<details class="solution"><summary>Show a solution</summary>{code_html(cell.source)}{outputs}</details>'
        )
        return Block(False, f'<div class="cell exercise">{code_html(starter)}{folded}</div>')
    if "wu-still" in outputs:
        link = f'<a href="../run/lab/index.html?path={file}">Run this lesson</a>'
        outputs += f'<p class="needs-kernel">{link} to try it.</p>'
    return Block(False, f'<div class="cell">{code_html(cell.source)}{outputs}</div>')


def _outputs(cell: Any) -> Iterator[str]:
    for output in cell.outputs:
        data = output.get("data", {})
        if MERMAID in data and "image/png" in data:
            body = picture_html(data["image/png"], data["text/plain"])
        elif "image/svg+xml" in data:  # In the page, and not in an image, it follows the theme's switch.
            width = re.search(r'width="([\d.]+)"', svg := data["image/svg+xml"])
            body = f'<div class="diagram" style="--width:{width[1] if width else 600}px">{svg}</div>'
        elif "text/html" in data:
            body = data["text/html"]
        else:
            text = output.get("text") or data.get("text/plain") or "\n".join(output.get("traceback", []))
            body = f'<pre class="{output.output_type}">{html.escape(text.rstrip())}</pre>'
        yield f'<div class="output">{body}</div>'
