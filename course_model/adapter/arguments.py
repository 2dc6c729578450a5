"""Fill in a tool's arguments, and tell those that the conversation gave from those that the model made up."""

import json
import re
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from ..completions import Json
from . import words
from .asking import Asker, said
from .request import Tool
from .task import CALL, RECENT_TURNS, Task, clip

# How sure the model must be that nobody gave a value, before the user is asked for it.
ABSENT = 0.5  # For one that is written nowhere, and so is made up or put in other words.
MISREAD = 0.85  # For a word of the user's that may be something else, such as "now" for a place.


@dataclass(frozen=True)
class Filled:
    values: Json
    missing: str | None = None  # A required parameter that nobody gave.
    fresh: bool = True  # Whether every value comes from what is being asked now.


async def fill(asker: Asker, task: Task, tool: Tool) -> Filled | None:
    """The arguments, written under the tool's schema; None if there was no room to finish them."""
    schema = tool.parameters or {}
    if not schema.get("properties"):
        return Filled({})
    system = task.system([{"name": tool.name, "description": tool.summary, "parameters": words.without_titles(schema)}])
    start = f'{CALL}{tool.name}", "arguments": '
    questions = [task.question]
    if len(task.turns) > 1 or task.turns[-1].results:  # Tried second, for a value that was given earlier.
        questions.append(f"{_recent(task)}\n{task.question}")
    for question in questions:
        asker.written = 0  # Only the last try is part of the reply.
        done = await asker.write("arguments", [system, said("user", question)], start, json_schema=schema)
        if done.cut_short:
            return None
        filled, guessed = await _vet(asker, task, schema, json.loads(done.text))
        if not guessed:
            break
    return filled


async def _vet(asker: Asker, task: Task, schema: Json, values: Json) -> tuple[Filled, bool]:
    """Drop made-up optional values, and note a missing one. Also says whether any required value is a guess."""
    turns = task.turns[-1:] if task.follows_a_result else task.turns  # A further step never goes back to an old turn.
    spoken = [text for turn in turns for text in (turn.message, turn.reply, words.results(turn))]
    # Of the instructions, only names, numbers and quotations are values; the rest would match any placeholder.
    literals = re.findall(r"""(?<!\w)["'`][^"'`\n]+["'`]|\b[A-Z\d]\S*""", task.request.instructions)
    known = "\n".join([*spoken, *literals, "" if task.follows_a_result else task.purpose])
    kept, missing, fresh, guessed = dict(values), None, True, False
    for name, value in values.items():
        spec = schema["properties"].get(name, {})
        if name not in schema.get("required", []):
            hints = [part for part in name.split("_") if len(part) > 3] if isinstance(value, bool) else [value]
            if not any(is_written(hint, known) for hint in hints):
                del kept[name]
            continue
        if value is None or isinstance(value, bool) or _is_listed(value, [spec, schema.get("$defs")]):
            continue
        if isinstance(value, str) and not is_written(value, f"{known} {spec.get('description', '')}"):
            # The model corrects the spelling of rare words: put the user's back.
            value = kept[name] = [*get_close_matches(value, re.findall(r"\w+", task.message), 1, 0.85), value][0]
        written = is_written(value, known)
        if "default" in spec or _may_be_null(spec):  # How a strict schema says "optional".
            if not written:
                kept[name] = spec.get("default")
        else:
            guessed |= not written
            fresh &= is_written(value, task.question)
            if task.follows_a_result and isinstance(value, str) and not written:
                missing = name  # A step that the model thought up, not one that the user asked for.
            doubtful = len(schema["required"]) == 1 and _is_doubtful(task, value)  # With one blank, any word will do.
            if missing is None and not task.request.must_call and (doubtful or not written):
                belief = await asker.belief("absent", message=_recent(task), parameter=name.replace("_", " "))
                missing = name if belief > (MISREAD if written else ABSENT) else None
    return Filled(kept, missing, fresh and not missing), guessed


def _recent(task: Task) -> str:
    turns = task.turns[-RECENT_TURNS - 1 :]
    return " ".join(clip(text) for turn in turns for text in (turn.message, words.results(turn)) if text)


def _is_doubtful(task: Task, value: Any) -> bool:
    """Whether these are the user's words, yet neither the user nor the model's summary wrote them as a name."""
    names = " ".join(word for word in [*task.purpose.split(), *task.message.split()[1:]] if not word.islower())
    return isinstance(value, str) and is_written(value, task.message) and not is_written(value, names)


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
