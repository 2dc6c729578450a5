"""The edition to read: the lessons and the docs are written out as Markdown, and Sphinx makes a site of them."""

import json
import posixpath
import re
import subprocess
import sys
from collections.abc import Collection
from html import escape
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from course_lib.courses.course import Course
from course_wire.errors import CourseError
from course_wire.files import write_atomically
from course_wire.installation import data_dir

from ..authoring import pictures
from ..authoring.course_lint import guide_named
from .lessons import LessonPage, lesson_pages, picture_html
from .licences.page import write_licences
from .slides import write_slides

HERE = Path(__file__).parent
GUIDES = {"Help": ["learning", "models"]}  # For a course that names none.
FRONT = "front-page.html"  # In a course's docs/, a template for more to say on its front page.
_TEMPLATES = Environment(loader=FileSystemLoader(HERE / "templates"), autoescape=True, undefined=StrictUndefined)


def write_pages(course: Course, out: Path) -> None:
    """The page of licences lists what `out` holds already, so the edition that runs is written first."""
    lessons = lesson_pages(course)
    licences = write_licences(out, _TEMPLATES.get_template("licences.md"))
    with TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        for name, text in (_pages(course, lessons) | {"licences.md": licences}).items():
            write_atomically(source / name, text)
        for path in (path for home in (data_dir(), course.folder) for path in home.glob("docs/*")):
            if path.is_file() and path.suffix != ".md":  # Sphinx publishes only those that a page uses.
                write_atomically(source / "docs" / path.name, path.read_bytes())
        command = [sys.executable, "-B", "-m", "sphinx", "--quiet", "--conf-dir", str(HERE / "sphinx")]
        command += ["--define", f"project={course.title}", "--define", f"html_title={escape(course.title)}"]
        command += ["--define", f"language={course.language.replace('-', '_')}"]
        command += ["--doctree-dir", f"{scratch}/doctrees", str(source), str(out)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        said = done.stderr.replace(f"{source}/", "").strip()
        if done.returncode:
            raise CourseError(f"Sphinx could not build the pages. It said:\n{said[-3000:]}")
        if said:
            print(said, file=sys.stderr)
    write_slides(out / "slides", lessons, _TEMPLATES.get_template("slides.html"), course.language)


def _pages(course: Course, lessons: list[LessonPage]) -> dict[str, str]:
    sections = course.guides or GUIDES
    guides = {f"docs/{name}.md": guide_named(name, course) for names in sections.values() for name in names}
    texts = {page: _guide(path) for page, path in guides.items() if path}
    texts |= {f"lessons/{lesson.name}.md": _lesson_page(lesson) for lesson in lessons}
    front = _front_page(course, lessons, {it: [f"docs/{name}.md" for name in sections[it]] for it in sections})
    return {page: _relinked(text, page, texts.keys()) for page, text in texts.items()} | {"index.md": front}


def _raw(html: str) -> str:
    fence = "~" * max([3, *(len(run) + 1 for run in re.findall("~+", html))])
    return f"{fence}{{raw}} html\n{html}\n{fence}"


def _lesson_page(lesson: LessonPage) -> str:
    whole = "\n\n".join(each.text if each.is_prose else _raw(each.text) for each in lesson.blocks)
    title, _, rest = whole.partition("\n")
    return f"{title}\n\n{_raw(_TEMPLATES.get_template('buttons.html').render(lesson=lesson))}\n{rest}\n"


def _front_page(course: Course, lessons: list[LessonPage], guides: dict[str, list[str]]) -> str:
    parts = [(part, list(its)) for part, its in groupby(lessons, key=lambda lesson: lesson.part)]
    trees = [(part or "Lessons", [f"lessons/{each.name}.md" for each in its]) for part, its in parts]
    contents = [
        "\n".join(
            ["```{toctree}", ":hidden:", f":caption: {json.dumps(caption, ensure_ascii=False)}", "", *pages, "```"]
        )
        for caption, pages in [*trees, *guides.items()]
    ]
    own = course.folder / "docs" / FRONT
    more = _TEMPLATES.from_string(own.read_text(encoding="utf-8-sig")).render(lessons=lessons) if own.is_file() else ""
    can_install = any("docs/learning.md" in pages for pages in guides.values())
    values = {"course": course, "parts": parts, "lessons": lessons, "more": more, "can_install": can_install}
    page, title = _TEMPLATES.get_template("front.html").render(values), re.sub(r"[^\w\s]", _as_entity, course.title)
    return "\n\n".join(["---\nhide-toc: true\n---", f"# {title}", _raw(page), *contents]) + "\n"


def _as_entity(found: re.Match[str]) -> str:
    """A character in a form that means nothing to Markdown."""
    return f"&#{ord(found[0])};"


def _guide(path: Path) -> str:
    def shown(fence: re.Match[str]) -> str:
        drawn = pictures.encoded(fence[1], path.with_name("pictures"))
        return picture_html(drawn, pictures.description(fence[1])) if drawn else f"```text\n{fence[1]}\n```"

    try:
        return pictures.FENCE.sub(shown, path.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise CourseError(f"{path} is not UTF-8. Save it again as UTF-8.") from None


def _relinked(text: str, page: str, published: Collection[str]) -> str:
    """A link to a notebook leads to that lesson's page. One to what is not `published` is left as its words."""
    folder = posixpath.dirname(page)

    def relink(found: re.Match[str]) -> str:
        if not found[2] or re.match(r"#|[a-z]+:", found[2]):
            return found[0]
        file = found[2].partition("#")[0]
        if file.endswith(".ipynb"):
            lesson = f"lessons/{Path(file).stem}.md"
            return f"[{found[1]}]({posixpath.relpath(lesson, folder)})" if lesson in published else found[1]
        is_left_out = posixpath.normpath(f"{folder}/{file}") not in published
        return found[1] if is_left_out and (file.endswith(".md") or file.startswith("../")) else found[0]

    return re.sub(r"(?ms)^~~~+\{raw\}.*?^~~~+$|^```.*?^```|\[([^][]+)\]\(([^)\s]+)\)", relink, text)
