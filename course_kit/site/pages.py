"""The edition to read: the lessons and the docs are written out as Markdown, and Sphinx makes a site of them."""

import posixpath
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from course_lib import paths
from course_wire.errors import CourseError
from course_wire.files import write_atomically

from ..authoring import pictures
from .lessons import LessonPage, lesson_pages, picture_html
from .licences.page import write_licences
from .slides import write_slides

HERE = Path(__file__).parent
PARTS = {  # Each part of the course, by its first lesson.
    "00": "Memory",
    "04": "Tools",
    "06": "A weather team",
    "10": "A household ledger",
    "12": "Shipping",
    "16": "Going further",
}
SECTIONS = {  # A page of docs/ that is not named here goes in the last section.
    "For learners": "learning models cheat-sheet glossary",
    "For your own project": "your-project conversations service reference",
    "For instructors": "teaching lesson-notes grading",
    "For contributors": "authoring architecture benchmarks",
}
_TEMPLATES = Environment(loader=FileSystemLoader(HERE / "templates"), autoescape=True, undefined=StrictUndefined)


def write_pages(out: Path) -> None:
    """The page of licences lists what `out` holds already, so the edition that runs is written first."""
    lessons = lesson_pages()
    licences = write_licences(out, _TEMPLATES.get_template("licences.md"))
    with TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        for name, text in (_pages(lessons) | {"licences.md": licences}).items():
            write_atomically(source / name, text)
        for path in paths.docs_dir().iterdir():
            if path.suffix in (".png", ".py"):
                shutil.copyfile(path, source / "docs" / path.name)
        command = [sys.executable, "-B", "-m", "sphinx", "--quiet", "--conf-dir", str(HERE / "sphinx")]
        command += ["--doctree-dir", f"{scratch}/doctrees", str(source), str(out)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        said = done.stderr.replace(f"{source}/", "").strip()
        if done.returncode:
            raise CourseError(f"Sphinx could not build the pages. It said:\n{said[-3000:]}")
        if said:
            print(said, file=sys.stderr)
    write_slides(out / "slides", lessons, _TEMPLATES.get_template("slides.html"))


def _pages(lessons: list[LessonPage]) -> dict[str, str]:
    docs = {f"docs/{path.name}": path for path in sorted(paths.docs_dir().glob("*.md"))}
    texts = {name: _with_pictures(path.read_text(encoding="utf-8-sig")) for name, path in docs.items()}
    texts |= {f"lessons/{lesson.name}.md": _lesson_page(lesson) for lesson in lessons}
    return {name: _relinked(text, name) for name, text in texts.items()} | {"index.md": _front_page(lessons, [*docs])}


def _raw(html: str) -> str:
    fence = "~" * max([3, *(len(run) + 1 for run in re.findall("~+", html))])
    return f"{fence}{{raw}} html\n{html}\n{fence}"


def _lesson_page(lesson: LessonPage) -> str:
    whole = "\n\n".join(each.text if each.is_prose else _raw(each.text) for each in lesson.blocks)
    title, _, rest = whole.partition("\n")
    return f"{title}\n\n{_raw(_TEMPLATES.get_template('buttons.html').render(lesson=lesson))}\n{rest}\n"


def _front_page(lessons: list[LessonPage], docs: list[str]) -> str:
    parts: dict[str, list[LessonPage]] = {}
    for lesson in lessons:
        parts.setdefault(PARTS[max(start for start in PARTS if start <= lesson.name[:2])], []).append(lesson)
    trees = {part: [f"lessons/{each.name}.md" for each in its] for part, its in parts.items()}
    trees |= {section: [f"docs/{name}.md" for name in names.split()] for section, names in SECTIONS.items()}
    trees[[*SECTIONS][-1]] += [name for name in docs if not any(name in each for each in trees.values())]
    cells = [block.text for block in lessons[0].blocks if not block.is_prose]
    page = _TEMPLATES.get_template("front.html").render(parts=parts, lessons=lessons, glimpse=cells[2:4])
    contents = ["\n".join(["```{toctree}", ":hidden:", f":caption: {it}", "", *trees[it], "```"]) for it in trees]
    return "\n\n".join(["---\nhide-toc: true\n---", "# Agents from the Wire Up", _raw(page), *contents]) + "\n"


def _with_pictures(text: str) -> str:
    def shown(fence: re.Match[str]) -> str:
        drawn = pictures.encoded(fence[1])
        return picture_html(drawn, pictures.description(fence[1])) if drawn else f"```text\n{fence[1]}\n```"

    return pictures.FENCE.sub(shown, text)


def _relinked(text: str, page: str) -> str:
    """A link to a notebook leads to that lesson's page. One to the course's code is left as its words."""

    def relink(found: re.Match[str]) -> str:
        if not found[2]:
            return found[0]
        if lesson := re.fullmatch(r"(?:.*/)?(\d\d_\w+)\.ipynb", found[2]):
            return f"[{found[1]}]({posixpath.relpath(f'lessons/{lesson[1]}.md', posixpath.dirname(page))})"
        return found[1] if found[2].startswith("../") else found[0]

    return re.sub(r"(?ms)^~~~+\{raw\}.*?^~~~+$|^```.*?^```|\[([^][]+)\]\(([^)\s]+)\)", relink, text)
