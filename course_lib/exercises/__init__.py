"""For authors and instructors: what a check is written with. docs/authoring.md shows one whole."""

from typing import TYPE_CHECKING

from ..patterns.lazy import on_first_use

if TYPE_CHECKING:
    from .core import NotAttempted, Wrong, attempted, exercise, expect
    from .runner import run_check

__all__ = ["NotAttempted", "Wrong", "attempted", "exercise", "expect", "run_check"]

__getattr__, __dir__ = on_first_use(__name__)  # So that exercises can be listed without the SDK.
