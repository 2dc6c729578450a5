"""Chunks of a long text that can each be read alone, cut between paragraphs, rows, list items or lines of code."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# With no horizontal rules or underlined headings, a table that is drawn with dashes stays one block.
_BLOCKS = MarkdownIt().enable("table").disable(["hr", "lheading", "inline"])
_TABLE_RULE = re.compile(r"(?=.*[-=])(?=.*(?:[|+]|[-=] +[-=]))[-=+|:>\s]+")  # `|---|---|`, `+===+` or `=== ===`.

Part = tuple[str, str]  # The line ends that join it to the part before, and its text.


def chunks(text: str, size: int) -> list[str]:
    """The text in pieces of at most `size` characters. Only a table's row, with its header, may make a longer one."""
    lines = text.split("\n")
    blocks = SyntaxTreeNode(_BLOCKS.parse(text)).children
    return _packed(_parts(blocks, lines, 0, len(lines), size), size)


def _packed(parts: Iterable[Part], size: int) -> list[str]:
    """The parts in order, with as many to a piece as fit."""
    pieces: list[str] = []
    for gap, part in parts:
        if pieces and len(pieces[-1]) + len(gap) + len(part) <= size:
            pieces[-1] += gap + part
        else:
            pieces.append(part)
    return pieces


def _parts(blocks: list[SyntaxTreeNode], lines: list[str], start: int, end: int, size: int) -> Iterator[Part]:
    """The parts of `lines[start:end]`: those of its blocks, and of the lines between, such as links' definitions."""
    spans: list[tuple[SyntaxTreeNode | None, int, int]] = []
    for each in blocks:
        first, last = _span(each)
        spans += [(None, start, first), (each, first, last)]
        start = last
    for block, first, last in [*spans, (None, start, end)]:
        text = "\n".join(lines[first:last]).rstrip()
        if block is None:
            parts = _prose(text.strip(), size)
        else:
            parts = [text] if len(text) <= size else _cut(block, text, lines, size)
        follows_at_once = first > 0 and lines[first - 1].strip() and text.partition("\n")[0].strip()
        yield from (("\n" if follows_at_once else "\n\n", part) for part in parts if part.strip())


def _span(block: SyntaxTreeNode) -> tuple[int, int]:
    assert block.map, "Only inline tokens have no lines."
    return block.map


def _cut(block: SyntaxTreeNode, text: str, lines: list[str], size: int) -> list[str]:
    """The pieces of a block that is longer than `size`."""
    if block.type == "list_item":
        return _list_item(block, lines, size)
    if block.type in ("bullet_list", "ordered_list", "blockquote"):
        return _packed(_parts(block.children, lines, *_span(block), size), size)
    if block.type == "fence":
        return _fenced_code(text, block.markup, size)
    return (
        _table(text, size) or _html_table(text, size) or (_code if block.type == "code_block" else _prose)(text, size)
    )


def _prose(text: str, size: int) -> list[str]:
    paragraphs = re.split(r"\n\s*\n", text)
    return [part for each in paragraphs for part in _wrapped(each, size)]


def _wrapped(text: str, size: int) -> list[str]:
    return textwrap.wrap(text, size, replace_whitespace=False, break_on_hyphens=False)


def _list_item(item: SyntaxTreeNode, lines: list[str], size: int) -> list[str]:
    """A short first paragraph says what the rest of the item is about, so every piece begins with it."""
    (start, end), blocks = _span(item), item.children
    if len(blocks) > 1 and blocks[0].type == "paragraph":
        rest = _span(blocks[0])[1]
        lead = "\n".join(lines[start:rest]) + ("\n" if lines[rest].strip() else "\n\n")
        if (room := size - len(lead)) > size // 2:
            return [lead + piece for piece in _packed(_parts(blocks[1:], lines, rest, end, room), room)]
    return _packed(_parts(blocks, lines, start, end, size), size)


def _code(text: str, size: int) -> list[str]:
    lines = [part for line in text.split("\n") for part in ([line] if len(line) <= size else _wrapped(line, size))]
    return _packed((("\n", line) for line in lines), size)


def _fenced_code(text: str, fence: str, size: int) -> list[str]:
    """Every piece opens and closes the fence, so that it still reads as code."""
    opening, *body = text.split("\n")
    closing = body.pop() if body and re.fullmatch(rf"[>\s]*{fence}+", body[-1]) else fence
    room = size - len(opening) - len(closing) - 2
    if room < 1 or not body:
        return _code(text, size)
    return [f"{opening}\n{piece}\n{closing}" for piece in _code("\n".join(body), room)]


def _table(text: str, size: int) -> list[str]:
    """Whole rows under the header, which ends at a rule. There are no pieces if the text is no such table."""
    lines = text.split("\n")
    rules = [number for number, line in enumerate(lines) if _TABLE_RULE.fullmatch(line)]
    first_row = next((number + 1 for number in rules if 0 < number <= 4), None)
    if first_row is None:
        return []
    header, rows = "\n".join(lines[:first_row]), lines[first_row:]
    if rules[0] == 0 and sum(number >= first_row for number in rules) > 1:  # A grid: a row runs to the next rule.
        ends = sorted({number + 1 for number in rules if number >= first_row} | {len(lines)})
        rows = ["\n".join(lines[start:end]) for start, end in zip([first_row, *ends], ends, strict=False)]
    return [f"{header}\n{piece}" for piece in _packed((("\n", row) for row in rows), size - len(header) - 1)]


def _html_table(text: str, size: int) -> list[str]:
    """Whole rows of a `<table>` under its first row, which is taken for its header."""
    opening, *rows = re.split(r"(?i)(?=<tr\b)", text)
    if "<table" not in opening.lower() or len(rows) < 2:
        return []
    header = opening + rows[0]
    return [header + piece.rstrip() for piece in _packed((("", row) for row in rows[1:]), size - len(header))]
