"""Plain instructions to the XML form. A model sorts the sentences, and code writes the tags and checks the result."""

import re
from xml.sax.saxutils import escape

from agents import Agent, ModelBehaviorError, Runner, TResponseInputItem
from pydantic import BaseModel, ConfigDict

from .template import Reference, Template, TemplateError

_BRACES = re.compile(r"(\{+[^{}\n]*\}+)")


class StructureError(ValueError):
    """No draft of `restructure`'s kept the references. `draft` is the last one as XML, if there was any."""

    def __init__(self, message: str, draft: str | None) -> None:
        super().__init__(message)
        self.draft = draft


class _Part(BaseModel):
    # A docstring would join the schema, and so the request. These are for people.
    model_config = ConfigDict(json_schema_extra=lambda schema: schema.pop("description", None))


class TaskStep(_Part):
    """One step of an `Outline`'s taskflow: when the `trigger` happens, take the `action`."""

    trigger: str
    action: str


class Example(BaseModel):
    user: str
    agent: str


class Outline(_Part):
    """Instructions sorted into a `role`, `constraints`, a `taskflow` and `examples`, ready for `to_xml`."""

    role: str
    constraints: list[str]
    taskflow: list[TaskStep]
    examples: list[Example]


SORTER = (
    "Sort the sentences of an agent's instructions into JSON. role: who it is. constraints: rules that always hold. "
    "taskflow: what to do when. examples: only those that the text gives. "
    "Use every sentence and add nothing. Copy everything in {braces} exactly."
)
_EXAMPLE_TEXT = (
    "You are a librarian. The reader is {reader}. When asked for a book, call {@TOOL: find_book}. "
    "For fines, hand over to {@AGENT: Desk}. Never guess a shelf."
)
_EXAMPLE_OUTLINE = Outline(
    role="You are a librarian.",
    constraints=["The reader is {reader}.", "Never guess a shelf."],
    taskflow=[
        TaskStep(trigger="The user asks for a book.", action="Call {@TOOL: find_book}."),
        TaskStep(trigger="The user asks about fines.", action="Hand over to {@AGENT: Desk}."),
    ],
    examples=[],
)


def to_xml(outline: Outline) -> str:
    """The outline as XML, without its empty sections."""
    sections = {
        "constraints": [_tag("constraint", rule) for rule in outline.constraints],
        "taskflow": [
            f"<step>{_tag('trigger', step.trigger)}{_tag('action', step.action)}</step>" for step in outline.taskflow
        ],
        "examples": [
            f"<example>{_tag('user', each.user)}{_tag('agent', each.agent)}</example>" for each in outline.examples
        ],
    }
    lines = [_tag("role", outline.role)]
    for name, entries in sections.items():
        if entries:
            lines += [f"<{name}>", *(f"  {entry}" for entry in entries), f"</{name}>"]
    return "\n".join(lines)


def reference_problems(plain: str, structured: str) -> list[str]:
    """A sentence for each reference of `plain` that `structured` lost, invented, or gave another `|fallback`."""
    wanted = _references(plain)
    try:
        found = _references(structured)
    except TemplateError as error:
        return [str(error)]
    lost = [f"{written} is missing." for key, written in wanted.items() if key not in found]
    return lost + [f"{written} is not in the original." for key, written in found.items() if key not in wanted]


async def restructure(plain: str | Template, tries: int = 3) -> str:
    """Have a model put `plain` instructions into the XML form, with exactly their references, in so many `tries`.

    Only the references are checked. A model can still drop a rule or change its sense, so read what comes back.
    """
    text = plain.text if isinstance(plain, Template) else plain
    if not isinstance(text, str) or not text.strip() or tries < 1:
        raise ValueError("restructure needs some instructions, as text or a Template, and at least one try.")
    Template(text)  # A malformed reference fails before a model is asked.
    sorter = Agent(name="Sorter", instructions=SORTER, output_type=Outline)
    items: list[TResponseInputItem] = [
        {"role": "user", "content": _request(_EXAMPLE_TEXT)},
        {"role": "assistant", "content": _EXAMPLE_OUTLINE.model_dump_json()},
        {"role": "user", "content": _request(text)},
    ]
    draft = None
    for _ in range(tries):
        try:
            result = await Runner.run(sorter, items)
        except ModelBehaviorError:
            problems = ["The reply did not fit the schema."]
        else:
            items, draft = result.to_input_list(), to_xml(result.final_output)
            if not (problems := reference_problems(text, draft)):
                return draft
        items = [*items, {"role": "user", "content": f"{' '.join(problems)} Sort it again:\n{text}"}]
    raise StructureError(
        f"The model could not restructure these instructions in {tries} {'try' if tries == 1 else 'tries'}. "
        f"{' '.join(problems)} Keep the plain ones, fix this error's `draft` by hand, or use a stronger model.",
        draft,
    )


def _request(text: str) -> str:
    """The text, and then its references again: a small model paraphrases those that it is not reminded of."""
    listed = ", ".join(_references(text).values())
    return f"{text}\n\nYour JSON must contain each of these, with its braces: {listed}" if listed else text


def _tag(name: str, text: str) -> str:
    pieces = _BRACES.split(text.strip())
    is_reference = re.compile(r"\{ *(@|\w+ *\|)").match  # Only these can hold an "&" that must stay as it is.
    return f"<{name}>{''.join(piece if is_reference(piece) else escape(piece) for piece in pieces)}</{name}>"


def _references(text: str) -> dict[tuple[Reference, str], str]:
    """Each reference with its fallback, and how it was written."""
    return {
        (reference, written.strip("{}").partition("|")[2].strip()): written
        for written in _BRACES.findall(text)
        for reference in Template(written).references
    }
