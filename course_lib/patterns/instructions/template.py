"""Instructions with blanks in them. Lesson 07 builds this by hand.

    {username}          the variable of that name in the run context; "not known yet" while it is unset
    {username|a guest}  the same, with your own words for an unset variable
    {@TOOL: name}       one of the agent's tools
    {@AGENT: Name}      an agent that it can hand over to

`{{username}}` gives the braces themselves. Other braces, such as those of a JSON example, are left alone.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal
from xml.sax.saxutils import escape

from agents import Agent, RunContextWrapper

UNSET = "not known yet"

_INSIDE = r" *(?:@[^{}\n]*|[^\W\d]\w* *(?:\|[^{}\n]*)?)"
_BLANK = re.compile(rf"\{{(?P<literal>\{{{_INSIDE}\}})\}}|\{{(?P<inside>{_INSIDE})\}}")
_TOOL_OR_AGENT = re.compile(r"@(?P<kind>TOOL|AGENT) *: *(?P<name>\S.*)")
_CLOSING_TAG = re.compile(r"</\w+>")


class TemplateError(ValueError):
    """A template cannot be read, or cannot be filled in."""


@dataclass(frozen=True)
class Reference:
    """Something that a template names. `check_team` makes sure that it exists."""

    kind: Literal["variable", "tool", "agent"]
    name: str

    def __str__(self) -> str:
        return f"{{{self.name}}}" if self.kind == "variable" else f"{{@{self.kind.upper()}: {self.name}}}"


@dataclass(frozen=True)
class Template:
    """An agent's `instructions` with blanks, which are filled in from the run context before every request.

    A blank is `{variable}`, `{variable|words if unset}`, `{@TOOL: name}` or `{@AGENT: Name}`. For example:

        assert Template("Greet {username|a guest}.").render({"username": "Ada"}) == "Greet Ada."
    """

    text: str

    def __post_init__(self) -> None:
        _ = self.references  # A malformed one fails now, and not in the middle of a conversation.

    @property
    def references(self) -> tuple[Reference, ...]:
        """Each reference once, in the order of the text."""
        return _references_in(self.text)

    def render(self, variables: object = None) -> str:
        """Fill in the blanks from a dataclass or a mapping.

        There is one pass, so braces in a value stay text. If the template is XML, a value's markup is escaped too.
        """
        is_xml = _CLOSING_TAG.search(self.text)

        def fill(match: re.Match[str]) -> str:
            if match["literal"]:
                return match["literal"]
            reference = _reference(match["inside"])
            if reference.kind != "variable":
                return reference.name
            value = _look_up(variables, reference.name)
            if value is None or value == "":
                _, bar, fallback = match["inside"].partition("|")
                return fallback.strip() if bar else UNSET
            return escape(str(value)) if is_xml else str(value)

        return _BLANK.sub(fill, self.text)

    def __call__(self, context: RunContextWrapper[Any], agent: Agent[Any]) -> str:
        return self.render(context.context)


@lru_cache(maxsize=256)  # A service may build its team anew for every request.
def _references_in(text: str) -> tuple[Reference, ...]:
    return tuple(dict.fromkeys(_reference(match["inside"]) for match in _BLANK.finditer(text) if match["inside"]))


def _reference(inside: str) -> Reference:
    inside = inside.strip()
    if not inside.startswith("@"):
        return Reference("variable", inside.partition("|")[0].strip())
    if match := _TOOL_OR_AGENT.fullmatch(inside):
        return Reference("tool" if match["kind"] == "TOOL" else "agent", match["name"])
    raise TemplateError(f"{{{inside}}} is not a reference. Write {{@TOOL: name}} or {{@AGENT: Name}}.")


def _look_up(variables: object, name: str) -> object:
    if isinstance(variables, Mapping):
        return variables.get(name)
    if not hasattr(variables, name):
        raise TemplateError(
            f"The instructions use {{{name}}}, but the run context has no such variable. "
            f"Declare `{name}` in your variables, and pass them to Runner.run as `context=`."
        )
    return getattr(variables, name)
