"""What a notebook cell's code reads and defines, found without running it."""

import ast
import dis
from types import CodeType

from IPython.core.inputtransformer2 import TransformerManager


def parse(source: str) -> ast.Module:
    """Magics and shell lines are understood. Raises SyntaxError."""
    return ast.parse(TransformerManager().transform_cell(source))  # type: ignore[no-untyped-call]


def compiled(source: str) -> CodeType:
    code: CodeType = compile(parse(source), "<cell>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return code


def globals_read(code: CodeType) -> set[str]:
    read = {each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_NAME", "LOAD_GLOBAL")}
    return read.union(*(globals_read(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def globals_written(code: CodeType) -> set[str]:
    return {each.argval for each in dis.get_instructions(code) if each.opname in ("STORE_NAME", "STORE_GLOBAL")}
