"""Enums whose description gives examples of each value, a line for each, as in "fish: cod, eel".

Asked to choose, the model favours the first value. So the embedding model picks the one with the nearest example.
"""

import re
from collections.abc import Mapping

from ..api.completions import Json
from . import similarity
from .prompter import Prompter
from .prompts import note

Examples = Mapping[str, list[str]]  # For each value of an enum.


async def with_examples(schema: Json) -> dict[str, Examples]:
    """The required parameters that can be chosen by their examples. There are none without the embedding model."""
    found: dict[str, Examples] = {}
    for name in schema.get("required", []):
        spec = schema["properties"].get(name)
        if isinstance(spec, dict) and isinstance(values := spec.get("enum"), list) and values:
            lines = dict(re.findall(r"(?m)^\W*(\w[^:\n]*): *(.+)", str(spec.get("description"))))
            if all(isinstance(value, str) and value in lines for value in values):
                found[name] = {value: [value, *re.split(", *", lines[value].rstrip(". "))] for value in values}
    return found if found and await similarity.similarities("", []) is not None else {}


async def choose(prompter: Prompter, name: str, examples: Examples, subjects: list[str]) -> str:
    """The value that has the example nearest to any of the `subjects`."""
    nearest: dict[str, tuple[float, str]] = {}
    for value, texts in examples.items():
        cosines = [await similarity.similarities(subject, texts) or [] for subject in subjects]
        nearest[value] = max(pair for row in cosines for pair in zip(row, texts, strict=True))
    heading = note("match_enum", name=name, subjects=" or ".join(f'"{subject}"' for subject in subjects))
    lines = [f"{value}: {cosine:.2f}, {text}" for value, (cosine, text) in nearest.items()]
    prompter.log_step("match", heading, "\n".join(lines))
    return max(nearest, key=nearest.__getitem__)
