"""A package that offers many names, and imports each only when it is asked for."""

import ast
import inspect
import sys
from collections.abc import Callable
from importlib import import_module


def on_first_use(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a package that lists its imports under `if TYPE_CHECKING:`."""
    module = sys.modules[package]
    imports = [node for node in ast.walk(ast.parse(inspect.getsource(module))) if isinstance(node, ast.ImportFrom)]
    homes = {each.name: "." * node.level + (node.module or "") for node in imports for each in node.names}

    def load(name: str) -> object:
        if name not in module.__all__:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name], package), name)

    return load, lambda: list(module.__all__)
