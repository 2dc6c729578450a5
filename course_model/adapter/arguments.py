"""Fill in a tool's arguments, and tell those that the conversation gave from those that the model made up."""

import json
import re
import unicodedata
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from ..api.completions import Json
from . import enums
from .prompter import Prompter
from .prompts import as_json, clip, few_shot_messages, paragraph
from .request import PastCall, Tool
from .schemas import parameter_lines
from .task import Task
from .text_replies import format_results

RECENT_TURNS = 3  # How far back a value is looked for, counting this turn.
SAME_WORD = 0.85  # How alike two spellings of one word are.


@dataclass(frozen=True)
class Arguments:
    """The arguments that the model wrote for a call, and how far the conversation supports them."""

    values: Json
    missing: str | None = None  # A required parameter that nobody gave.
    guessed: bool = False  # Whether a required value is written nowhere in the conversation.
    fresh: bool = True  # Whether every required value comes from what is being asked now.


async def fill(prompter: Prompter, task: Task, tool: Tool) -> Arguments | None:
    """The arguments, written under the tool's schema; None if there was no room to finish them."""
    schema = tool.closed["parameters"]
    if by_example := await enums.with_examples(schema):
        rest = {name: spec for name, spec in schema["properties"].items() if name not in by_example}
        schema = schema | {"properties": rest, "required": [name for name in schema["required"] if name in rest]}
    if (filled := await _write_values(prompter, task, tool, schema)) is None:
        return None
    first = next((value for value in filled.values.values() if isinstance(value, str)), "")
    is_quoted = first[:1].isalpha() and is_written(first, task.message)
    subjects = [first if is_quoted else task.message, task.purpose]  # Only the summary is always in English.
    chosen = {name: await enums.choose(prompter, name, examples, subjects) for name, examples in by_example.items()}
    return replace(filled, values=filled.values | chosen)


async def _write_values(prompter: Prompter, task: Task, tool: Tool, schema: Json) -> Arguments | None:
    if not schema["properties"]:
        return Arguments({})
    about = {"name": tool.name, "description": tool.summary, "parameters": parameter_lines(schema)}
    grammar = schema if task.request.must_call else _with_nulls(schema)
    for message, instructions in _tries(task, tool, schema):
        prompter.completion_tokens = 0  # Only the last try is part of the reply.
        question = few_shot_messages("arguments", about | {"instructions": paragraph(instructions), "message": message})
        done = await prompter.write("arguments", question, json_schema=grammar)
        if done.cut_short:
            return None
        filled = await _check_values(prompter, task, schema, json.loads(done.text))
        if not filled.guessed:
            break
    return filled


def _tries(task: Task, tool: Tool, schema: Json) -> list[tuple[str, str]]:
    """The message and the instructions for each try. The first is short. A second has more to look in."""
    whole = task.instructions_for(tool)
    has_options = any(_is_option(name, schema) for name in schema["properties"])  # Any instruction may settle one.
    instructions = whole if has_options else " ".join(task.rules_for(tool)) or whole
    first = (task.message if task.stands_alone else task.wanted, instructions)
    if len(task.turns) > 1 or task.turns[-1].results:
        return [first, (f"{_recent(task)}\n{task.wanted}", whole)]
    if instructions != whole or not task.message.isascii():  # The summary has a foreign name in English.
        return [first, (task.wanted, whole)]
    return [first]


def _is_option(name: str, schema: Json) -> bool:
    """Whether a parameter is anything but a plain text or number that must be given."""
    spec = schema["properties"][name]
    is_plain = isinstance(spec, dict) and spec.keys() <= {"type", "title", "description"}
    return not (name in schema.get("required", []) and is_plain and spec.get("type") in ("string", "number", "integer"))


def _with_nulls(schema: Json) -> Json:
    """A model that must write something for a value that nobody gave makes one up."""
    nullable = {name: {"anyOf": [spec, {"type": "null"}]} for name, spec in schema["properties"].items()}
    return schema | {"properties": nullable}


async def _check_values(prompter: Prompter, task: Task, schema: Json, values: Json) -> Arguments:
    """Drop made-up optional values, and note a required one that is missing."""
    turns = task.turns[-1:] if task.follows_a_result else task.turns  # A further step never goes back to an old turn.
    spoken = [text for turn in turns for text in (turn.message, turn.reply, *map(_values_in, turn.results))]
    # Of the instructions and the summary, only names, numbers and quotations are values: the rest matches anything.
    context = task.request.instructions if task.follows_a_result else f"{task.request.instructions}\n{task.purpose}"
    literals = re.findall(r"""(?<!\w)["'`][^"'`\n]+["'`]|\b[A-Z\d]\S*""", context)
    known = "\n".join([*spoken, *literals])
    kept: Json = {}
    missing, guessed, fresh = None, False, True
    for name, value in values.items():
        spec = schema["properties"].get(name)
        spec = spec if isinstance(spec, dict) else {}
        if isinstance(value, str) and not is_written(value, f"{known} {spec}"):
            # The model corrects the spelling of rare words: put the user's back.
            value = [*get_close_matches(value, re.findall(r"\w+", task.message), 1, SAME_WORD), value][0]
        written = value is not None and is_written(value, known)
        if name not in schema.get("required", []):
            hints = [part for part in name.split("_") if len(part) > 3] if isinstance(value, bool) else [value]
            kept |= {name: value} if written and any(is_written(hint, known) for hint in hints) else {}
        elif value is not None and _is_listed(value, [spec, schema.get("$defs")]):
            kept[name] = value
        elif "default" in spec or _may_be_null(spec):  # How a strict schema says "optional".
            kept[name] = value if written else spec.get("default")
        else:
            kept[name] = value
            guessed |= not written
            is_new = value is not None and is_written(value, task.wanted_without_note)
            fresh &= is_new
            # Asked for a value that nobody gave, the model copies words. So it is asked about those of an earlier
            # message, and about a tool's one value if its own summary left that out.
            is_sure = written and (is_new or not is_written(value, " ".join(turn.message for turn in turns[:-1])))
            is_sure &= len(values) > 1 or not is_new or is_written(value, task.purpose)
            if not (is_sure or missing or task.request.must_call) and await _is_absent(prompter, task, name, value):
                missing = name
    return Arguments(kept, missing, guessed, fresh)


async def _is_absent(prompter: Prompter, task: Task, name: str, value: Any) -> bool:
    """A value that is written nowhere may still have been given in other words, as "a dozen" gives 12."""
    if value is None or (task.follows_a_result and isinstance(value, str)):  # A step that the model thought up.
        return True
    question = {"message": _recent(task), "parameter": name.replace("_", " ")}
    return await prompter.probability_of("absent", "unknown", question) > 0.5


def _values_in(call: PastCall) -> str:
    """A call's arguments and result. The names of its tool and parameters are no values that anybody gave."""
    given = list(call.values.values()) if isinstance(call.values, dict) else call.arguments
    return f"{as_json(given)} {call.result_without_keys}"


def _recent(task: Task) -> str:
    texts = [text for turn in task.turns[-RECENT_TURNS:] for text in (turn.message, format_results(turn)) if text]
    return "\n".join(text if text == task.message else clip(text) for text in texts)


def is_written(value: Any, text: str) -> bool:
    """Whether `text` holds the value: a number in any of its spellings, or most of a string's words."""
    text = unicodedata.normalize("NFKC", text).casefold()
    if isinstance(value, dict | list):
        return all(is_written(item, text) for item in (value.values() if isinstance(value, dict) else value))
    if value is None or isinstance(value, bool):
        return True
    if isinstance(value, int | float):
        numbers = re.findall(r"\d+(?:\.\d+)?", f"{text} {text.replace(',', '')}")
        return any(abs(float(number) - abs(value) * scale) < 1e-9 for number in numbers for scale in (1, 100))
    parts = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", value).casefold())
    whole_words = set(re.findall(r"[^\W_]+", text))
    found = [word for word in parts if word in (whole_words if word.isascii() and len(word) < 3 else text)]
    return 2 * len(found) > len(parts)


def _is_listed(value: Any, spec: Any) -> bool:
    """Whether the schema itself offers the value, as a default or among fixed choices."""
    if isinstance(spec, list):
        return any(_is_listed(value, item) for item in spec)
    if not isinstance(spec, dict):
        return False
    choices = spec.get("enum") if isinstance(spec.get("enum"), list) else []
    offered = [*(choices or []), *(spec[name] for name in ("const", "default") if name in spec)]
    wanted = value if isinstance(value, list) and value else [value]
    return all(item in offered for item in wanted) or any(_is_listed(value, item) for item in spec.values())


def _may_be_null(spec: Json) -> bool:
    return "null" in spec.get("type", "") or {"type": "null"} in spec.get("anyOf", [])
