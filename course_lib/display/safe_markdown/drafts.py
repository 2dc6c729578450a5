"""The HTML of a reply that is still being written."""

import re

from .rendering import to_html


def draft_html(text: str) -> str:
    """Like `to_html`, but marks that the model has only opened so far show as style, and not as symbols."""
    return to_html(_with_marks_closed(text))


def _with_marks_closed(text: str) -> str:
    if len(re.findall(r"(?m)^[ >]*(?:```|~~~)", text)) % 2:  # Markdown closes an open block of code by itself.
        return re.sub(r"\n`{1,2}\Z", "", text)
    text = text.rstrip()
    if text.endswith(("```", "~~~")):
        return text
    text = re.sub(r"\n *[-=]{1,2}\Z", "", text)  # A bullet with nothing after it would underline a heading.
    text = re.sub(r"(?<!\S)[*~`]+\Z", "", text).rstrip()
    line = text.rpartition("\n")[2]
    if line.count("`") % 2:
        text += "`"
    prose = re.sub(r"`[^`]*`?", "code", line)
    if prose.count("**") % 2 and (bold := re.search(r"(?<![A-Za-z0-9)*])\*\*([^\s*][^*]*\*?)?\Z", prose)):
        return text.removesuffix("*") + "**" if bold[1] else text.removesuffix("**")
    return text
