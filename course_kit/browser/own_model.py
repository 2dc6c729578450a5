"""The kernel's side of the Model form. The page holds the settings, and hands them to each kernel that asks.

They travel outside Jupyter's messages and widgets, so there is no way for them to be saved with a notebook.
"""

import os
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import js
from pyodide.ffi import create_proxy

from course_wire.errors import CourseError

WORDS: dict[str, Any] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def listen() -> None:
    js.addEventListener("message", create_proxy(_receive))
    js.postMessage(js.JSON.parse('{"courseAsks": true}'))


def recordings_only() -> str:
    from course_model import weights

    return str(WORDS["recordings_only"]).format(model=weights.NAME)


def in_the_forms_words(problem: str) -> str:
    for setting, field in WORDS["fields"].items():
        problem = problem.replace(setting, field)
    return problem


def _receive(event: Any) -> None:
    if settings := getattr(event.data, "courseSettings", None):
        os.environ.update(settings.to_py())
        if connect := sys.modules.get("course_wire.connection.connect"):
            with suppress(CourseError):  # The next request asks for setup(), which reports it.
                connect.connect()
