"""A lesson as it is read: prose in Markdown, and code in HTML with its outputs. Pages and slides share it."""

import base64
import html
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import nbformat
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from course_lib.courses.course import Course, Lesson
from course_lib.display.diagrams import MERMAID
from course_lib.exercises.cells import role_of

from ..authoring import pictures
from ..notebooks.links import with_links_only_to
from ..notebooks.questions import PLACEHOLDER


@dataclass(frozen=True)
class Block:
    is_prose: bool
    text: str


@dataclass(frozen=True)
class LessonPage:
    name: str
    title: str
    question: str
    part: str
    blocks: list[Block]

    @property
    def run_link(self) -> str:
        return f"run/lab/index.html?path={quote(self.name)}.ipynb"


def lesson_pages(course: Course) -> list[LessonPage]:
    """The open lessons. A solution that is withheld is in none of their blocks."""
    return [_lesson_page(lesson, course) for lesson in course.open_lessons]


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


def _lesson_page(lesson: Lesson, course: Course) -> LessonPage:
    paths = lesson.solved_notebook, lesson.notebook
    solved, given = (
        nbformat.reads(with_links_only_to(course.open_lessons, it.read_bytes()).decode(), 4) for it in paths
    )
    answers = {cell.id: cell for cell in solved.cells}
    if not course.shows_solutions(lesson):
        answers = {id: cell for id, cell in answers.items() if not {"exercise", "answer"} & role_of(cell).keys()}
    blocks = [_block(cell, answers.get(cell.id), lesson.notebook.name) for cell in given.cells if cell.source.strip()]
    question = re.search(r"^\*([^*]+)\*$", given.cells[0].source, re.MULTILINE)
    part = next((each.part for each in course.lessons[course.lessons.index(lesson) :: -1] if each.part), "")
    return LessonPage(lesson.name, lesson.title, question[1] if question else "", part, blocks)


def _block(given: Any, solved: Any, file: str) -> Block:
    """A cell of the learner's edition, with what the solved one adds to it. That is None while it is withheld."""
    role = role_of(given)
    if "answer" in role:
        has_answer = solved and solved.source != PLACEHOLDER
        folded = (
            f'<details class="solution"><summary>Show an answer</summary>\n\n{_prose(solved)}\n\n</details>'
            if has_answer
            else ""
        )
        return Block(True, f"*Write your answer in the notebook.*\n\n{folded}")
    if given.cell_type == "markdown":
        return Block(True, _prose(given))
    if "check" in role:  # Its output is the solution's "Passed", which is not true of the starter above it.
        return Block(False, f'<div class="cell check">{code_html(given.source)}</div>')
    outputs = "".join(_outputs(solved)) if solved else ""
    if "exercise" in role:
        summary = "<summary>Show a solution</summary>"
        folded = f'<details class="solution">{summary}{code_html(solved.source)}{outputs}</details>' if solved else ""
        return Block(False, f'<div class="cell exercise">{code_html(given.source)}{folded}</div>')
    if "wu-still" in outputs:
        link = f'<a href="../run/lab/index.html?path={quote(file)}">Run this lesson</a>'
        outputs += f'<p class="needs-kernel">{link} to try it.</p>'
    return Block(False, f'<div class="cell">{code_html(given.source)}{outputs}</div>')


def _prose(cell: Any) -> str:
    def shown(found: re.Match[str]) -> str:
        return picture_html(cell.attachments[found[2]]["image/png"], re.sub(r"\\(.)", r"\1", found[1]))

    return re.sub(r"!\[((?:\\.|[^]\\])*)\]\(attachment:([^)]+)\)", shown, cell.source)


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
