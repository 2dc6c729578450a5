"""A model's Markdown as HTML that is safe in a page: no raw HTML, no script in a link, and nothing fetched."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline


def _times_sign(state: StateInline, silent: bool) -> bool:
    """The stars in 2*3*4 are arithmetic. As emphasis they would show as 234."""
    if found := re.compile(r"(?<=[\d)])\*+(?=[\d(])").match(state.src, state.pos):
        state.pending, state.pos = state.pending + ("" if silent else found[0]), found.end()
    return bool(found)


# With images off, `![words](address)` is an exclamation mark and a link, which loads only if someone follows it.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")
_PARSER.validateLink = lambda url: url.lower().startswith(("http://", "https://", "mailto:"))  # type: ignore[method-assign]
_PARSER.disable("reference")  # A line such as "[1]: https://example.com" would vanish.
_PARSER.inline.ruler.before("emphasis", "times_sign", _times_sign)


def to_html(text: str) -> str:
    """Links open in a new tab, and tell the other site nothing of this one."""
    html: str = _PARSER.render(text)
    return html.replace('<a href="', '<a target="_blank" rel="noopener noreferrer" href="')
