"""A lesson's pictures. Mermaid diagrams become pictures too, which every viewer can show; each is drawn once."""

import base64
import hashlib
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from course_lib.courses.course import Lesson
from course_wire.errors import CourseError
from course_wire.files import write_atomically

from .npm_packages import npm_package

FENCE = re.compile(r"(?ms)^```mermaid\n(.*?)\n```$")
FIGURE = re.compile(r"!\[(?P<words>[^]]*)\]\((?![a-z]+:)(?P<file>[^)\s]+)\)")  # One that is a file, and no address.
SCALE = 1.5  # Pixels of a picture for each of the page's.

_INK, _LINE, _FILL = "#1f2937", "#8a94a3", "#e6eefb"
_GREY = "#757b86"  # A picture cannot follow the theme. Text with no box behind it is legible on white and on black.
_CONFIG = {
    "startOnLoad": False,
    "theme": "base",
    "look": "classic",
    "fontFamily": "Arial, Liberation Sans, sans-serif",
    "flowchart": {"useMaxWidth": False, "padding": 10, "nodeSpacing": 30, "rankSpacing": 36, "minNodeWidth": 30}
    | {"wrappingWidth": 280},
    "sequence": {"useMaxWidth": False, "mirrorActors": False, "height": 36, "width": 120, "messageMargin": 28},
    "themeVariables": {"fontSize": "14px", "primaryColor": _FILL, "primaryTextColor": _INK, "useGradient": False}
    | {"primaryBorderColor": "#6b8fc9", "lineColor": _LINE, "edgeLabelBackground": "#f1f3f6", "dropShadow": "none"}
    | {"signalColor": _LINE, "signalTextColor": _GREY, "actorLineColor": _LINE, "noteBkgColor": "#fdf3d8"},
    "themeCSS": ".labelBkg, .edgeLabel p { background: #f1f3f6; border-radius: 3px } .edgeLabel rect { opacity: 1 }",
}
_DRAW = """async ([config, source]) => {
    mermaid.initialize(config);
    document.querySelector("main").innerHTML = (await mermaid.render("diagram", source)).svg;
}"""


def path_of(source: str, folder: Path) -> Path:
    return folder / f"{hashlib.sha256(source.encode()).hexdigest()[:12]}.png"


def encoded(source: str, folder: Path) -> str | None:
    """The picture in base64, if it has been drawn."""
    return base64.b64encode(path.read_bytes()).decode() if (path := path_of(source, folder)).is_file() else None


def description(source: str) -> str:
    """A diagram's alternative text, from Mermaid's own `accDescr:` line."""
    return found[1] if (found := re.search(r"accDescr: *(.+)", source)) else "A diagram"


def with_pictures(markdown: str, lesson: Lesson) -> tuple[str, dict[str, dict[str, str]]]:
    """The text with each figure and each diagram that has been drawn as an attachment, and those attachments."""
    attachments = {}

    def attached(path: Path, words: str) -> str:
        attachments[path.name] = {"image/png": base64.b64encode(path.read_bytes()).decode()}
        return f"![{words}](attachment:{path.name})"

    def diagram(fence: re.Match[str]) -> str:
        words, path = re.sub(r"[][\\]", r"\\\g<0>", description(fence[1])), path_of(fence[1], lesson.pictures)
        return attached(path, words) if path.is_file() else fence[0]

    text = FIGURE.sub(lambda figure: attached(lesson.folder / figure["file"], figure["words"]), markdown)
    return FENCE.sub(diagram, text), attachments


def drop_unused(folder: Path, sources: Iterable[str]) -> None:
    """Remove the pictures that were drawn for other diagrams than these. An author's own files stay."""
    for path in {*folder.glob(f"{'[0-9a-f]' * 12}.png")} - {path_of(source, folder) for source in sources}:
        path.unlink()


def draw(sources: Iterable[str], folder: Path) -> str | None:
    """Draw those that have no picture yet. Returns a note if that cannot be done here; they then stay as Mermaid."""
    if not (missing := [source for source in sources if not path_of(source, folder).exists()]):
        return None
    without = "Diagrams left as Mermaid, which JupyterLab draws and GitHub does not"
    try:
        from playwright.sync_api import Error, sync_playwright

        script = npm_package("mermaid") / "dist" / "mermaid.min.js"
    except (ImportError, CourseError) as error:
        return f"{without}: {len(missing)}. {error}"
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            return f"{without}: {len(missing)}. To draw them, install Chromium, or run: playwright install chromium"
        page = browser.new_page(device_scale_factor=SCALE, viewport={"width": 2400, "height": 1600})
        page.set_content("<main style='display: inline-block; line-height: 0'></main>")
        page.add_script_tag(path=script)
        for source in missing:
            try:
                page.evaluate(_DRAW, [_CONFIG, source])
            except Error as error:
                reason = error.message.partition("\n    at ")[0]
                raise CourseError(f"Mermaid cannot draw this diagram:\n{source}\n\n{reason}") from None
            write_atomically(path_of(source, folder), page.locator("main").screenshot(omit_background=True))
    return None
