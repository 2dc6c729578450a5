"""A model's Markdown as HTML that is safe in a page: no raw HTML, no script in a link, and nothing fetched."""

from markdown_it import MarkdownIt

# With images off, `![words](address)` is an exclamation mark and a link, which loads only if someone follows it.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")
_PARSER.validateLink = lambda url: url.lower().startswith(("http://", "https://", "mailto:"))  # type: ignore[method-assign]
_PARSER.disable("reference")  # A line such as "[1]: https://example.com" would vanish.


def to_html(text: str) -> str:
    """Links open in a new tab, and tell the other site nothing of this one."""
    html: str = _PARSER.render(text)
    return html.replace('<a href="', '<a target="_blank" rel="noopener noreferrer" href="')
