"""Checks for what would break a lesson's imports. `lab` and `init` run them too."""

import importlib.util
import os
import sys
from importlib.metadata import distributions
from pathlib import Path

from course_wire.installation import quoted

OFTEN_SHADOWED = ("agents", "openai", "mcp", "pydantic", "fastapi", "dotenv")  # Learners give files these names.


def import_problems(*folders: Path) -> list[str]:
    """What would break a lesson's first cell, in notebooks that are kept in these folders."""
    return [*_shadowing_files(folders), *_sdk_problems()]


def _shadowing_files(folders: tuple[Path, ...]) -> list[str]:
    """Files that hide a package, since a notebook imports from its own folder first."""
    return [
        f"{path} hides the {name} package from notebooks in that folder. Rename it, and restart the kernel."
        for folder in dict.fromkeys(each.expanduser().resolve() for each in folders)
        for name in OFTEN_SHADOWED
        for path in (folder / f"{name}.py", folder / name)
        if os.path.isfile(path if path.suffix else path / "__init__.py")
    ]


def _sdk_problems() -> list[str]:
    """Look at the package without importing it: the wrong one may take long, or crash."""
    pip = f"{quoted(sys.executable)} -m pip"
    if any(distributions(name="agents")):
        return [
            "The package called agents is installed. It is unrelated to the Agents SDK, and takes its name. "
            f"Run: {pip} uninstall agents   and then: {pip} install --force-reinstall --no-deps openai-agents"
        ]
    if importlib.util.find_spec("agents") is None:
        return [f"The Agents SDK is not installed in this Python. Run: {pip} install openai-agents"]
    return []
