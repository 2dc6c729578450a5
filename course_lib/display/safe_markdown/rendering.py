"""Markdown's tree as HTML. A block that would lose any of its words that way is shown as plain text."""

import re
import string
from collections import Counter
from html import escape

from markdown_it.common.normalize_url import normalizeLink
from markdown_it.tree import SyntaxTreeNode as Node

from ..printable import printable
from .direction import direction_of, has_right_to_left
from .syntax import parse

MAX_DEPTH = 18  # Levels of tags. A list takes two, and past nine lists a narrow page has no room left for words.
_BREAK = re.compile(r"&lt;br ?/?&gt;", re.IGNORECASE)
_MARKUP = frozenset(string.punctuation)
_OWN_DIRECTION = {"paragraph", "heading", "blockquote", "bullet_list", "ordered_list", "table"}
_HOLDS_BLOCKS = {"blockquote", "bullet_list", "ordered_list", "table", "thead", "tbody", "tr"}


def to_html(text: str) -> str:
    """A reply, with every word of it. Where it has Hebrew or Arabic, each block says which way it runs."""
    text = printable(text)
    tokens, lines = parse(text), text.split("\n")
    # A tree is built and read by recursion, and emphasis can be nested without limit.
    if any(child.level > MAX_DEPTH for token in tokens for child in token.children or ()):
        return plain_html(text)
    root = Node(tokens)
    direction = direction_of(_prose(root), "rtl") if has_right_to_left(text) else None
    starts = [0, *(block.map[0] for block in root.children[1:] if block.map), len(lines)]
    parts = []
    for block, start, end in zip(root.children, starts, starts[1:], strict=False):
        source = "\n".join(lines[start:end]).strip("\n")
        parts.append(_html(block, direction) if _keeps_all_text(block, source) else plain_html(source))
    return "".join(parts)


def plain_html(text: str) -> str:
    """Text as it was written, such as a user's message. Each line runs its own way."""
    text = printable(text)
    whole = direction_of(text) if has_right_to_left(text) else None
    lines = [
        f"<div{_attributes(dir=whole and direction_of(line, whole))}>{escape(line) or '<br>'}</div>"
        for line in text.split("\n")
    ]
    return f'<div class="wu-lines" dir="{whole or "ltr"}">' + "\n".join(lines) + "</div>\n"


def _keeps_all_text(block: Node, source: str) -> bool:
    """Whether every character of the source is in the block, apart from spaces and what could be markup."""
    if max(token.level for token in block.to_tokens()) > MAX_DEPTH + 1:
        return False
    kept = Counter[str]()
    for node in block.walk():
        if node.type != "inline":  # Its content is the source of its children.
            kept.update(f"{node.content}{node.info}{node.attrs.get('href', '')}{node.attrs.get('title', '')}")
    return all(each.isspace() or each in _MARKUP for each in Counter(source) - kept)


def _html(node: Node, direction: str | None) -> str:
    """One node. `direction` is that of the block around it, or None in a reply that all runs left to right."""
    left_to_right = _attributes(dir=direction and "ltr")
    match node.type:
        case "text":
            words = escape(node.content, quote=False)
            return _BREAK.sub("<br>\n", words) if _is_in_cell(node) else words  # A cell has no other line break.
        case "softbreak" | "hardbreak":
            return "<br>\n"
        case "hr":
            return "<hr>\n"
        case "code_inline":
            return f"<code{left_to_right}>{escape(node.content)}</code>"
        case "fence" | "code_block":
            info = f'<div class="wu-info"{left_to_right}><small>{escape(node.info)}</small></div>\n'
            return f"{info if node.info.strip() else ''}<pre{left_to_right}><code>{escape(node.content)}</code></pre>\n"
        case "formula":
            return f"<span{left_to_right}>{escape(node.content)}</span>" if direction else escape(node.content)
        case "formula_block":
            return plain_html(node.content)
        case "link":
            return _link(node, direction)
        case "strong" | "em" | "s":
            return f"<{node.tag}>{_inside(node, direction)}</{node.tag}>"
        case "inline":  # Bullets and columns stay in line, so an item or a cell that differs turns only its words.
            own = direction and direction_of(_prose(node), direction)
            return _inside(node, own) if own == direction else f'<span dir="{own}">{_inside(node, own)}</span>'
    return _block(node, direction)


def _block(node: Node, direction: str | None) -> str:
    is_item_text = node.type == "paragraph" and node.parent is not None and node.parent.type == "list_item"
    has_own = node.type in _OWN_DIRECTION and not is_item_text
    own = direction_of(_prose(node), direction) if direction and has_own else None
    inside = _inside(node, own or direction)
    if node.hidden:  # The paragraphs of a list that has no blank lines.
        return inside + ("\n" if node.next_sibling else "")
    align = str(node.attrs.get("style", "")).removeprefix("text-align:") or None  # A page may forbid `style`.
    attributes = _attributes(dir=own, align=align, start=node.attrs.get("start"), value=_number(node))
    line_end = "\n" if node.type in _HOLDS_BLOCKS else ""
    return f"<{node.tag}{attributes}>{line_end}{inside}</{node.tag}>\n"


def _link(node: Node, direction: str | None) -> str:
    """A link opens in a new tab, and tells the other site nothing of this one. Its title is shown after it."""
    address, title = str(node.attrs["href"]), str(node.attrs.get("title", ""))
    words = _inside(node, direction).strip() or escape(printable(address))
    attributes = _attributes(target="_blank", rel="noopener noreferrer", href=normalizeLink(address))
    return f"<a{attributes}>{words}</a>" + (f" ({escape(printable(title))})" if title else "")


def _number(node: Node) -> int | None:
    """The number of a list's item, where a browser would count to another. "1. 1. 1." asks to be counted."""
    if node.type != "list_item" or not node.info or not (before := node.previous_sibling):
        return None
    number, last = int(node.info), int(before.info)
    return None if number == last + 1 or number == last == 1 else number


def _is_in_cell(node: Node) -> bool:
    return node.type in ("th", "td") or (node.parent is not None and _is_in_cell(node.parent))


def _inside(node: Node, direction: str | None) -> str:
    return "".join(_html(child, direction) for child in node.children)


def _prose(node: Node) -> str:
    """The node's words, without its code and formulas."""
    return " ".join(each.content for each in node.walk() if each.type == "text")


def _attributes(**values: object) -> str:
    return "".join(f' {name}="{escape(str(value))}"' for name, value in values.items() if value is not None)
