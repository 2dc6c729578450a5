"""Run an answer to an exercise without a kernel, after only those statements of its lesson that it depends on."""

import ast
import asyncio
import inspect
from functools import cache
from typing import Any

from course_wire.connection.connect import connect

from ..notebooks.cell_code import globals_read, parse
from .sources import LessonSource


def namespace_after(lesson: LessonSource, name: str, *sources: str) -> dict[str, Any]:
    """The names that are defined once `sources` have run in the place of the exercise `name`. Errors are raised."""
    before = lesson.cells[: lesson.cells.index(lesson.exercises[name])]
    earlier = [node for cell in before if cell.kind in ("code", "exercise") for node in _statements(cell.solved)]
    own = [node for source in sources for node in parse(source).body]
    needed = set(own)
    while True:
        wanted = set[str]().union(*map(_read_by, needed))
        if not (more := {node for node in earlier if _changed_by(node) & wanted} - needed):
            break
        needed |= more
    namespace = {"__name__": "__main__"}
    running = eval(_compiled([node for node in earlier if node in needed] + own), namespace)
    if inspect.iscoroutine(running):
        connect()
        asyncio.run(running)
    return namespace


@cache
def _statements(source: str) -> list[ast.stmt]:
    return parse(source).body


def _compiled(statements: list[ast.stmt]) -> Any:
    return compile(ast.Module(statements, []), "<lesson>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


@cache
def _read_by(node: ast.stmt) -> set[str]:
    """The global names that a statement reads, in its functions too."""
    return globals_read(_compiled([node]))


@cache
def _changed_by(node: ast.AST) -> set[str]:
    """The global names that a statement binds, or whose objects it changes as in `team.handoffs.append(...)`."""
    match node:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.alias(name=name, asname=asname):
            return {asname or name.partition(".")[0]}
        case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            return _names_in(node)
        case ast.Expr(ast.Call(ast.Attribute(owner, "append" | "extend" | "update" | "add"))):
            return _names_in(owner)
        case ast.comprehension():
            return set()
    return set[str]().union(*map(_changed_by, ast.iter_child_nodes(node)))
