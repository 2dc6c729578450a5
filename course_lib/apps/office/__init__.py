"""Lesson 21's office, which is fiction: sixty sample tools, six skills, and model-labelled messages."""

import tomllib
from pathlib import Path

from agents import FunctionTool

from ...evals import load_cases

__all__ = ["DEPARTMENTS", "SKILLS_FOLDER", "TEST_CASES", "TUNING_CASES", "build_tools"]

_HERE = Path(__file__).parent
_CATALOGUE = tomllib.loads((_HERE / "tools.toml").read_text(encoding="utf-8"))

DEPARTMENTS = tuple(_CATALOGUE)
"""The names of the ten departments."""

SKILLS_FOLDER = _HERE / "skills"
"""A folder for each skill, with a `SKILL.md` in it."""

TUNING_CASES = load_cases(_HERE / "tuning_cases.json")
"""Twenty messages, each a `Case` that names its tool, on which to choose a design's settings."""

TEST_CASES = load_cases(_HERE / "test_cases.json")
"""Thirty messages, each a `Case` that names its tool, on which to report. None of those tools has a tuning case."""


def build_tools(department: str | None = None) -> list[FunctionTool]:
    """The six tools of one department, or all sixty. Each only replies that it is a sample, and changes nothing."""
    return [
        _sample_tool(name, *facts)
        for each in ([department] if department else DEPARTMENTS)
        for name, facts in _CATALOGUE[each].items()
    ]


def _sample_tool(name: str, description: str, parameter: str, meaning: str) -> FunctionTool:
    async def invoke(context: object, arguments: str) -> str:
        return f"{name} is a sample tool, so nothing was done."

    schema = {"type": "object", "properties": {parameter: {"type": "string", "description": meaning}}}
    return FunctionTool(name, description, schema | {"required": [parameter]}, invoke)
