"""Agents from the Wire Up: the helpers that the lessons import.

Each name loads on first use, so that the command line starts without importing the SDK.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .display.chat import chat
    from .display.notebook import setup
    from .display.xray import xray
    from .exercises.notebook import check, hint, progress, solution
    from .model.script import scripted
    from .model.wire import recorded

__all__ = ["chat", "check", "hint", "progress", "recorded", "scripted", "setup", "solution", "xray"]

_HOMES = {
    "chat": ".display.chat",
    "check": ".exercises.notebook",
    "hint": ".exercises.notebook",
    "progress": ".exercises.notebook",
    "recorded": ".model.wire",
    "scripted": ".model.script",
    "setup": ".display.notebook",
    "solution": ".exercises.notebook",
    "xray": ".display.xray",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
