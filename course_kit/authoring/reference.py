"""docs/reference.md: every public name of the library, with its signature and docstring."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from textwrap import dedent
from typing import Any

import griffe

import course_lib

PAGE = "docs/reference.md"
PUBLIC_PATHS = (
    "course_lib",
    "course_lib.show",
    "course_lib.testing",
    "course_lib.evals",
    "course_lib.patterns",
    "course_lib.apps.weather",
    "course_lib.apps.ledger",
    "course_lib.apps.open_meteo",
    "course_lib.apps.service",
    "course_lib.apps.handbook",
    "course_lib.apps.office",
    "course_lib.asgi",
    "course_lib.exercises",
)
OPENING = """# Reference

<!-- `course build` makes this page from the docstrings in course_lib/. Edit those, not this page. -->

Every public name of the library. Anything else in `course_lib` is its workings, and may change. The examples are
written for a notebook after `setup()`, with their names imported, and with `agent` an `Agent`.

| Import from | For |
|---|---|"""


def reference() -> str:
    rows = [
        f"| [`{path}`](#{path.replace('.', '')}) | {_docstring(_modules()[path]).splitlines()[0]} |"
        for path in PUBLIC_PATHS
    ]
    sections = [part for path in PUBLIC_PATHS for part in _section(path)]
    return "\n\n".join(["\n".join([OPENING, *rows]), *sections]) + "\n"


def public_names(path: str) -> dict[str, Any]:
    """The objects in a module's `__all__`, or in its stub. griffe reads source, so it finds a constant's docstring."""
    module = _modules()[path]
    names = module.exports or [name for name, each in module.members.items() if not each.runtime]
    members = {str(name): module[str(name)] for name in names}
    return {name: each.final_target if each.is_alias else each for name, each in members.items()}


@cache
def _modules() -> Any:
    loader = griffe.GriffeLoader(search_paths=[Path(course_lib.__file__).parents[1]], allow_inspection=False)
    loader.load("course_wire")  # A public name may be defined there.
    return loader.load("course_lib").modules_collection


def _section(path: str) -> Iterator[str]:
    yield f"## `{path}`"
    for name, each in sorted(public_names(path).items(), key=lambda pair: pair[0].lower()):
        yield f"### `{name}`"
        is_plain_function = each.is_function and "agents.function_tool" not in _decorators(each)
        if is_plain_function or (each.is_class and each.parameters):
            yield f"```python\n{_signature(each)}\n```"
        yield _docstring(each)
        members = [member for member in each.members.values() if not member.is_alias] if not each.is_function else []
        if documented := [member for member in members if member.docstring and not member.name.startswith("_")]:
            yield "\n".join(f"- `{_signature(it)}`: {' '.join(_docstring(it).split())}" for it in documented)


def _decorators(function: Any) -> list[str]:
    return [decorator.callable_path for decorator in function.decorators]


def _signature(each: Any) -> str:
    """The signature without annotations, which name types that a reader need never import."""
    if each.is_attribute:
        return str(each.name)
    parts: list[str] = []
    positional_only = [it.name for it in each.parameters if it.kind.value == "positional-only"]
    for parameter in each.parameters:
        stars = {"variadic positional": "*", "variadic keyword": "**"}.get(parameter.kind.value, "")
        if parameter.kind.value == "keyword-only" and not any(part.startswith("*") for part in parts):
            parts.append("*")
        if parameter.name != "self":
            parts.append(stars + parameter.name + ("" if stars or parameter.required else f"={parameter.default}"))
        if [parameter.name] == positional_only[-1:]:
            parts.append("/")
    decorators = _decorators(each)
    if "contextlib.asynccontextmanager" in decorators:
        use = "async with "
    else:
        use = "with " if "contextlib.contextmanager" in decorators else "await " if "async" in each.labels else ""
    return f"{use}{each.name}({', '.join(parts)})"


def _docstring(each: Any) -> str:
    """The docstring as Markdown, with its example fenced, and without a tool's `Args:`, which are for the model."""
    text = each.docstring.value.partition("\n\nArgs:")[0] if each.docstring else ""
    words, mark, code = text.partition("For example:\n\n")
    return f"{words}{mark}```python\n{dedent(code)}\n```" if mark else words
