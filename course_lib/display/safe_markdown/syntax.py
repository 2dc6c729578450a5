"""The Markdown that we read: CommonMark with tables, changed where it would misread what models write."""

import re
import unicodedata

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token

_FORMULA = re.compile(
    r"""
      \\\( .{1,1000}? \\\)
    | \\\[ .{1,1000}? \\\]
    | \$\$ [^`$]+ \$\$
    | (?<![A-Za-z0-9]) \$ (?!\s) (?:(?!\*\*|\]\()[^`$\n])+ (?<!\s) \$ (?![A-Za-z0-9])  # Not the prices $5 and $6.
    """,
    re.VERBOSE | re.DOTALL,
)
_NOT_MARKUP = re.compile(
    r"""
      (?<=[\d)]) \*+ (?=[\d(])                  # As emphasis, 2*3*4 would show as 234,
    | (?<=[A-Za-z0-9]) \* (?=[A-Za-z0-9])       # and a*b*c as abc.
    | (?<!\w) __[a-z][a-z0-9_]*__ (?!\w)        # __init__
    | \\[()\[\]\\]                              # Half a formula, or \\server.
    """,
    re.VERBOSE,
)
_FORMULA_ENDS = {"\\[": "\\]", "$$": "$$"}
_CODE_SPAN = re.compile(r"(?<!`)(`+)[^`]+\1(?!`)")


def _as_written(state: StateInline, silent: bool) -> bool:
    """A rule for formulas and the like, whose stars, underscores and backslashes are not Markdown's."""
    for kind, pattern in (("formula", _FORMULA), ("text", _NOT_MARKUP)):
        if found := pattern.match(state.src, state.pos, state.posMax):
            if not silent:
                state.push(kind, "", 0).content = found[0]
            state.pos = found.end()
            return True
    return False


def _formula_block(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A rule for a formula on lines of its own, any of which might begin like a list or underline like a heading."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()

    if state.is_code_block(first) or not (closing := _FORMULA_ENDS.get(line(first))):
        return False
    for last in range(first + 1, end):
        if not line(last) or state.sCount[last] < state.blkIndent:
            break
        if line(last).endswith(closing):
            if not silent:
                token = state.push("formula_block", "", 0)
                token.content, token.map = state.getLines(first, last + 1, state.blkIndent, False), [first, last + 1]
                state.line = last + 1
            return True
    return False


def _emphasis_without_spaces(state: StateInline, silent: bool) -> bool:
    """A rule for marks that touch a script such as Japanese, Chinese or Korean: これは**「重要」**な点です.

    CommonMark wants a space outside a mark that has punctuation inside it. These scripts put none there.
    """
    start, known = state.pos, len(state.delimiters)
    if state.src[start] not in "*~" or not (emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    if _needs_no_space(before) or _needs_no_space(after):
        for mark in state.delimiters[known:]:
            mark.open, mark.close = not after.isspace(), not before.isspace()
    return True


def _needs_no_space(character: str) -> bool:
    """Whether it is East Asian, or a letter of another script without capitals: Hebrew and Arabic join short words."""
    return unicodedata.east_asian_width(character) in ("W", "F", "H") or unicodedata.category(character) == "Lo"


class _Parser(MarkdownIt):
    """Accepts only links to the web and to mail, and leaves their addresses as they were written."""

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser("commonmark", {"html": False, "maxNesting": 60}).enable(["table", "strikethrough"])
_PARSER.disable("image")  # `![words](address)` is then an exclamation mark and a link, which loads only if followed.
_PARSER.disable(["reference", "entity"])  # "[1]: https://example.com" and "&nbsp;" would vanish.
_PARSER.block.ruler.before("fence", "formula_block", _formula_block, {"alt": ["paragraph"]})
_PARSER.inline.ruler.before("escape", "as_written", _as_written)
_PARSER.inline.ruler.before("strikethrough", "emphasis_without_spaces", _emphasis_without_spaces)


def parse(text: str) -> list[Token]:
    """The text's tokens. In a table's row, a bar inside backticks is part of the code, and ends no cell."""
    tokens, lines = _PARSER.parse(text), text.split("\n")
    for row in (token.map[0] for token in tokens if token.type == "tr_open" and token.map):
        lines[row] = _CODE_SPAN.sub(lambda code: re.sub(r"(?<!\\)\|", r"\\|", code[0]), lines[row])
    escaped = "\n".join(lines)
    return tokens if escaped == text else _PARSER.parse(escaped)
