"""nbconvert's settings for the lessons' slides and static pages. docs/teaching.md has the commands."""

import re
from pathlib import Path

import nbformat

SITE = Path("site")
LOCAL = {  # Used in place of nbconvert's addresses on the web, once site/node_modules exists.
    "mermaid_js_url": "mermaid/dist/mermaid.esm.min.mjs",
    "mermaid_layout_elk_js_url": "@mermaid-js/layout-elk/dist/mermaid-layout-elk.esm.min.mjs",
}


def use_local_scripts(notebook, resources):
    if (SITE / "node_modules").is_dir():
        resources.update({name: f"./node_modules/{path}" for name, path in LOCAL.items()})
        resources.setdefault("reveal", {})["url_prefix"] = "./node_modules/reveal.js"
    return notebook, resources


def link_to_pages(notebook, resources):
    """A link to a lesson leads to its page, or to its slides."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"(\]\(\d\d_\w+)\.ipynb", rf"\1{resources['output_extension']}", cell.source)
    return notebook, resources


def headings_on_top(notebook, resources):
    """A cell that closes one section and opens the next is cut in two, so that a heading starts its slide."""
    cells = []
    for cell in notebook.cells:
        starts = [match.start() for match in re.finditer(r"(?ms)^```.*?^```|^(##+ )", cell.source) if match[1]]
        if cell.cell_type != "markdown" or not any(starts):
            cells.append(cell)
            continue
        cuts = sorted({0, *starts, len(cell.source)})
        for start, end in zip(cuts, cuts[1:], strict=False):
            text = cell.source[start:end]
            kind = "slide" if text.startswith(("# ", "## ")) else "subslide" if start in starts else "-"
            cells.append(nbformat.v4.new_markdown_cell(text, metadata={"slideshow": {"slide_type": kind}}))
    notebook.cells = cells
    return notebook, resources


c = get_config()  # noqa: F821 (nbconvert provides it.)
c.FilesWriter.build_directory = str(SITE)
c.HTMLExporter.preprocessors = [use_local_scripts, link_to_pages, headings_on_top]
# The lessons need none of these three, and require.js breaks Mermaid.
c.HTMLExporter.require_js_url = c.HTMLExporter.jquery_url = c.HTMLExporter.mathjax_url = "data:,"
c.SlidesExporter.template_file = str(Path(__file__).resolve().with_name("slides.html.j2"))
