"""Names that a learner's code got from the old edition's cells, and that the new edition does not give it."""

import ast
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from ...notebooks.cell_code import compiled, globals_read, globals_written, parse


def defined_by(cell: Any) -> set[str]:
    """The global names that a cell defines. If it does not compile, those in its `def` and `class` lines."""
    if cell.cell_type != "code":
        return set()
    with suppress(SyntaxError, ValueError):
        return globals_written(compiled(cell.source))
    return set(re.findall(r"^(?:async +def|def|class) +(\w+)", cell.source, re.MULTILINE))


def read_by(cell: Any) -> set[str]:
    """The global names that a cell reads. If it does not compile, every word in it."""
    if cell.cell_type != "code":
        return set()
    with suppress(SyntaxError, ValueError):
        return globals_read(compiled(cell.source))
    return set(re.findall(r"\w+", cell.source))


def lines_defining(names: Collection[str], source: str) -> str:
    """The statements of a lesson's cell that define these names, with those of the same cell that they need."""
    wanted, kept = set(names), []
    for node in reversed(parse(source).body):
        if isinstance(node, ast.ImportFrom | ast.Import):
            node.names = [each for each in node.names if (each.asname or each.name.partition(".")[0]) in wanted]
            if not node.names:
                continue
        code = compiled(ast.unparse(node))
        if globals_written(code) & wanted:
            wanted |= globals_read(code)
            kept.append(ast.unparse(node))
    return "\n".join(reversed(kept))
