"""The kernel's side of the Model form. The page holds the settings, and hands them to each kernel that asks.

They travel outside Jupyter's messages and widgets, so there is no way for them to be saved with a notebook.
"""

import os
import sys
from contextlib import suppress
from typing import Any

import js
from pyodide.ffi import create_proxy

from course_wire.errors import CourseError


def listen() -> None:
    js.addEventListener("message", create_proxy(_receive))
    js.postMessage(js.JSON.parse('{"courseAsks": true}'))


def _receive(event: Any) -> None:
    if settings := getattr(event.data, "courseSettings", None):
        os.environ.update(settings.to_py())
        if connect := sys.modules.get("course_wire.connection.connect"):
            with suppress(CourseError):  # The next request asks for setup(), which reports it.
                connect.connect()
