"""The part of the grader that runs in the student's kernel. It is loaded before their first cell."""

import builtins
import json
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from IPython.display import JSON

from course_lib.courses import current
from course_lib.exercises.core import find_exercise, load_checks, load_hidden_cases
from course_lib.exercises.runner import Result, run_exercise, run_hidden_cases
from course_wire.connection.connect import connect
from course_wire.installation import PACKAGES

from .error_recovery import recover_from_environment_errors

FILE_MB = 200  # The largest file that a notebook may write.


def prepare(
    namespace: dict[str, Any],
    secret: str,
    course: str,
    lesson: str | None,
    names: list[str],
    private: str,
    time_scale: float,
) -> None:
    """Load the checks of these `names`, out of the notebook's way, and give the grader a module called `secret`.

    The module's `reply` is at first the seconds that each check allows, which are its own times `time_scale`. After
    `check(name)`, it is that check's result. The folder `course` holds the learners' bundle. The file `private` holds
    the instructor's checks, and is deleted.
    """
    os.environ[current.VARIABLE] = course
    current.enter_lesson(lesson)
    _load_private_checks(Path(private))
    exercises = {each.name: replace(each, seconds=each.seconds * time_scale) for each in map(find_exercise, names)}
    shell = namespace["get_ipython"]()
    recover_from_environment_errors(shell)
    shell.system = shell.system_raw  # For "!ls". The usual way needs a terminal, which a sandbox may lack.
    shell.register_magic_function(lambda line: None, "line", "reset")  # It would delete the answers.
    _limit_file_size()
    connect()  # So that even a notebook without setup() sends no request to a model.
    library = sys.modules["course_lib"]
    for name in ("chat", "setup", "xray"):  # Imported now, so that the time is not charged to the first cell.
        getattr(library, name)

    # If the notebook imports the checking code, it gets a second copy, and may do as it likes to that.
    prefixes = tuple(f"{package}." for package in PACKAGES)
    restore = _snapshot([module for name, module in sys.modules.items() if name.startswith(prefixes)])
    ours = {
        name: sys.modules.pop(name) for name in [*sys.modules] if name.startswith(("course_lib.exercises", __name__))
    }
    del vars(library)["exercises"], vars(sys.modules[str(__package__)])["in_kernel"]

    for name in ("check", "hint", "solution", "progress"):  # These must not change what our own check later finds.
        vars(library)[name] = lambda name="": None
    for scope in (namespace, vars(builtins)):
        scope["exit"] = scope["quit"] = sys.exit  # A notebook's own exit() would shut the kernel down.

    grader = vars(sys.modules.setdefault(secret, ModuleType(secret)))
    syntax_errors: list[tuple[str, int]] = []

    def check(name: str) -> None:
        restore()
        reply(run_exercise(exercises[name], namespace))

    def check_hidden(name: str, source: bytes) -> None:
        restore()
        sys.modules.update(ours)  # The cases must import our copy of the checking code. No cell is left to run.
        try:
            cases = load_hidden_cases(Path("hidden.py"), source)[name]
        except Exception as error:
            return reply(Result("crashed", f"hidden.py: {type(error).__name__}: {error}", reason="broken_check"))
        reply(run_hidden_cases(exercises[name], cases, namespace))

    def reply(result: Result) -> None:
        grader["reply"] = JSON([result.outcome, result.message, result.reason])

    def note_syntax_error(result: Any) -> None:
        if isinstance(error := result and result.error_before_exec, SyntaxError):
            syntax_errors.append((f"{type(error).__name__}: {error.msg}"[:300], error.lineno or 1))

    def syntax_error() -> JSON:
        """The message and the line of the last cell's syntax error, if it had one."""
        return JSON(list(syntax_errors.pop() if syntax_errors else ()))

    shell.events.register("post_run_cell", note_syntax_error)
    seconds = {name: each.seconds for name, each in exercises.items()}
    grader.update(reply=JSON(seconds), check=check, check_hidden=check_hidden, syntax_error=syntax_error)


def _load_private_checks(path: Path) -> None:
    files = json.loads(path.read_bytes())
    path.unlink()
    for number, (name, source) in enumerate(files):
        load_checks(Path(f"private_{number}", name), bytes.fromhex(source))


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
