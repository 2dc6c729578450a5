"""What every lesson begins with: connect to a model, see what is sent, chat, and check an exercise.

The rest of the library is in `show`, `testing`, `evals`, `patterns` and `apps`.
"""

from typing import TYPE_CHECKING

from .patterns.lazy import on_first_use

if TYPE_CHECKING:
    from course_wire.connection.connect import MODEL, client, connect
    from course_wire.connection.script_block import scripted
    from course_wire.errors import CourseError
    from course_wire.hooks import recorded

    from .display.chat import chat
    from .display.xray import xray
    from .exercises.commands import check, hint, progress, solution
    from .notebook_setup import setup

__all__ = [
    "MODEL",
    "CourseError",
    "chat",
    "check",
    "client",
    "connect",
    "hint",
    "progress",
    "recorded",
    "scripted",
    "setup",
    "solution",
    "xray",
]

__getattr__, __dir__ = on_first_use(__name__)  # So that the `course` command starts without the SDK.
