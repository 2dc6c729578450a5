"""Recovery, in a student's kernel, from a statement that fails only because of the grader's environment."""

import ast
from typing import Any

# By class name: a package that only they have, a magic that is not here, nobody to type, no recording, a file or an
# address outside the sandbox, a program such as pip that needs one, and the same for httpx.
ENVIRONMENT_ERRORS = {
    "ImportError",
    "UsageError",
    "StdinNotImplementedError",
    "NotRecorded",
    "OSError",
    "CalledProcessError",
    "TransportError",
}


def recover_from_environment_errors(shell: Any) -> None:
    """Make IPython's `shell` go on with a cell after such a statement. The first failure is still the cell's error."""
    run_all = shell.run_ast_nodes
    missing: set[str] = set()  # What the statements that failed would have defined.

    async def run_each(nodes: list[ast.stmt], name: str, interactivity: str, compiler: Any, result: Any) -> bool:
        first = None
        for node in nodes:
            if await run_all([node], name, interactivity if node is nodes[-1] else "none", compiler, result):
                if not _is_environment_error(result.error_in_exec, missing):
                    return True
                missing.update(_defined_by(node))
                first = first or result.error_in_exec
        result.error_in_exec = first
        return first is not None

    shell.run_ast_nodes = run_each


def _is_environment_error(error: BaseException | None, missing: set[str]) -> bool:
    if isinstance(error, NameError):
        return error.name in missing
    if isinstance(error, KeyError):
        return str(error).isupper()  # As from os.environ["OPENAI_API_KEY"].
    return any(each.__name__ in ENVIRONMENT_ERRORS for each in type(error).__mro__)


def _defined_by(statement: ast.stmt) -> set[str]:
    nodes = list(ast.walk(statement))
    imported = {node.asname or node.name.partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    return imported | {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
