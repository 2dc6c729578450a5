"""The part of the grader that runs in the student's kernel. It is loaded before their first cell."""

import builtins
import json
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from course_lib.exercises.core import exercise, find
from course_lib.exercises.runner import run_check
from course_lib.model.connect import connect

from .carrying_on import carry_on
from .no_installs import replace_magics


def prepare(
    namespace: dict[str, Any], secret: str, report: str, exercises: list[str], private: list[str], patience: float
) -> None:
    """Load the checks, out of the notebook's way. Afterwards `import SECRET; SECRET.mark(name)` writes to `report`.

    Each check's own time limit is multiplied by `patience`.
    """
    for path in private:
        runpy.run_path(path)
    seconds = {name: find(name).seconds * patience for name in exercises}
    for each in map(find, exercises):
        kept = {name: getattr(each, name) for name in ("defines", "hints", "praise", "requests")}
        exercise(each.name, seconds=seconds[each.name], **kept)(each.test)
    shell = namespace["get_ipython"]()
    carry_on(shell)
    replace_magics(shell)
    connect()  # So that even a notebook without setup() asks nobody.
    course = sys.modules["course_lib"]
    for name in ("chat", "setup", "xray"):  # Imported now, so that the time is not charged to the first cell.
        getattr(course, name)

    # If the notebook imports the checking code, it gets a second copy, and may do as it likes to that.
    restore = _remember(
        [module for name, module in sys.modules.items() if name.startswith(("course_lib.", "course_model."))]
    )
    for name in [name for name in sys.modules if name.startswith(("course_lib.exercises", __name__))]:
        del sys.modules[name]
    del vars(course)["exercises"], vars(sys.modules["course_kit.grading"])["in_kernel"]

    vars(course)["check"] = lambda name: None  # A check cell must not change what our own check later finds.
    for home in (namespace, vars(builtins)):
        home["exit"] = home["quit"] = sys.exit  # A notebook's own exit() would shut the kernel down.

    write, dumps = Path(report).write_text, json.dumps

    def mark(name: str) -> None:
        restore()
        result = run_check(name, namespace)
        write(dumps([result.outcome, result.message[:2000]]), encoding="utf-8")

    sys.modules[secret] = ModuleType(secret)
    vars(sys.modules[secret])["mark"] = mark
    write(dumps(seconds), encoding="utf-8")


def _remember(modules: list[ModuleType]) -> Callable[[], None]:
    """Gives a function that puts back the functions and methods of these modules, which checks and answers share."""
    classes = [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__ == module.__name__
    ]
    homes: list[object] = [*modules, *classes]
    saved = [(home, name, value) for home in homes for name, value in vars(home).items() if callable(value)]

    def restore() -> None:
        for home, name, value in saved:
            if vars(home).get(name) is not value:
                setattr(home, name, value)

    return restore
