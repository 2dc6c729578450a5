"""The part of the grader that runs in the student's kernel. It is loaded before their first cell."""

import builtins
import json
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from IPython.display import JSON

from course_lib.exercises.core import exercise, find_exercise
from course_lib.exercises.runner import run_check
from course_wire.connection.connect import connect
from course_wire.installation import PACKAGES

from .error_recovery import recover_from_environment_errors

FILE_MB = 200  # The largest file that a notebook may write.


def prepare(namespace: dict[str, Any], secret: str, exercises: list[str], private: str, time_scale: float) -> None:
    """Load the checks, out of the notebook's way, and give the grader a module called `secret`.

    The module's `reply` is at first the seconds that each check allows, which are its own times `time_scale`. After
    `check(name)`, it is that check's result. The file `private` holds the instructor's checks, and is deleted.
    """
    _load_private_checks(Path(private))
    seconds = {name: find_exercise(name).seconds * time_scale for name in exercises}
    for each in map(find_exercise, exercises):
        kept = {name: getattr(each, name) for name in ("defines", "hints", "praise", "requests")}
        exercise(each.name, seconds=seconds[each.name], **kept)(each.test)
    shell = namespace["get_ipython"]()
    recover_from_environment_errors(shell)
    shell.system = shell.system_raw  # For "!ls". The usual way needs a terminal, which a sandbox may lack.
    shell.register_magic_function(lambda line: None, "line", "reset")  # It would delete the answers.
    _limit_file_size()
    connect()  # So that even a notebook without setup() sends no request to a model.
    course = sys.modules["course_lib"]
    for name in ("chat", "setup", "xray"):  # Imported now, so that the time is not charged to the first cell.
        getattr(course, name)

    # If the notebook imports the checking code, it gets a second copy, and may do as it likes to that.
    prefixes = tuple(f"{package}." for package in PACKAGES)
    restore = _snapshot([module for name, module in sys.modules.items() if name.startswith(prefixes)])
    for name in [name for name in sys.modules if name.startswith(("course_lib.exercises", __name__))]:
        del sys.modules[name]
    del vars(course)["exercises"], vars(sys.modules[str(__package__)])["in_kernel"]

    for name in ("check", "hint", "solution", "progress"):  # These must not change what our own check later finds.
        vars(course)[name] = lambda name="": None
    for scope in (namespace, vars(builtins)):
        scope["exit"] = scope["quit"] = sys.exit  # A notebook's own exit() would shut the kernel down.

    grader = vars(sys.modules.setdefault(secret, ModuleType(secret)))
    syntax_errors: list[tuple[str, int]] = []

    def check(name: str) -> None:
        restore()
        result = run_check(name, namespace)
        grader["reply"] = JSON([result.outcome, result.message, result.reason])

    def note_syntax_error(result: Any) -> None:
        if isinstance(error := result and result.error_before_exec, SyntaxError):
            syntax_errors.append((f"{type(error).__name__}: {error.msg}"[:300], error.lineno or 1))

    def syntax_error() -> JSON:
        """The message and the line of the last cell's syntax error, if it had one."""
        return JSON(list(syntax_errors.pop() if syntax_errors else ()))

    shell.events.register("post_run_cell", note_syntax_error)
    grader.update(reply=JSON(seconds), check=check, syntax_error=syntax_error)


def _load_private_checks(path: Path) -> None:
    files = json.loads(path.read_bytes())
    path.unlink()
    for number, (name, source) in enumerate(files):
        module = sys.modules[f"private_checks_{number}"] = ModuleType(f"private_checks_{number}")
        exec(compile(bytes.fromhex(source), name, "exec"), vars(module))
        del sys.modules[module.__name__]


def _limit_file_size() -> None:
    """Keep a loop that writes for ever from filling the disk."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_MB * 2**20, FILE_MB * 2**20))


def _snapshot(modules: list[ModuleType]) -> Callable[[], None]:
    """Return a function that puts back the functions and methods of these modules, which checks and answers share."""
    classes = [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__ == module.__name__
    ]
    owners: list[object] = [*modules, *classes]
    saved = [(owner, name, value) for owner in owners for name, value in vars(owner).items() if callable(value)]

    def restore() -> None:
        for owner, name, value in saved:
            if vars(owner).get(name) is not value:
                setattr(owner, name, value)

    return restore
