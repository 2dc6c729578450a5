"""MODULE:NAME on the command line: find it from the current folder, or say plainly why it cannot be used."""

import difflib
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from agents import Agent

from course_lib.patterns import TeamError
from course_wire.errors import CourseError
from course_wire.installation import PACKAGES
from course_wire.secrets import hide_secrets

APPS = ("assistant", "weather", "ledger")


def load(target: str) -> Any:
    """The value of NAME in MODULE, which may also be written as the path of its file."""
    written, _, name = target.rpartition(":")
    if not written or not name:
        example = f"{target.strip(':').removesuffix('.py') or 'agent'}:NAME"
        raise CourseError(
            f"{target!r} is not one of {', '.join(APPS)}. For something of your own, write MODULE:NAME: "
            f"{example} is whatever that Python file, in this folder, calls NAME."
        )
    module = _import_module(written)
    if not hasattr(module, name):
        raise CourseError(f"{written} has nothing called {name}. {_suggest_name(module, name)}")
    return getattr(module, name)


def _import_module(written: str) -> ModuleType:
    dotted = written.removesuffix(".py").replace("\\", "/").removeprefix("./").replace("/", ".")
    folder, top = Path.cwd(), dotted.partition(".")[0]
    if not top or ":" in dotted:
        raise CourseError(f"Name {written} from the current folder, as in agent:NAME. Go to its folder first.")
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    invalidate_caches()
    own = [path for path in (folder / f"{top}.py", folder / top / "__init__.py") if path.is_file()]
    if own and top in sys.modules and Path(getattr(sys.modules[top], "__file__", None) or "") not in own:
        raise CourseError(f"{top} is also the name of a library that is in use. Rename yours, say to my_{top}.")
    with user_code_errors(f"Importing {written}"):
        try:
            return import_module(dotted)
        except ModuleNotFoundError as error:
            if not f"{dotted}.".startswith(f"{error.name}."):
                raise
    files = ", ".join(sorted(path.name for path in folder.glob("*.py"))) or "none"
    raise CourseError(
        f"There is no {dotted.replace('.', '/')}.py in {folder}. Its Python files are: {files}.\n"
        "Correct the name, or run this from the folder that holds the file."
    )


def _suggest_name(module: ModuleType, name: str) -> str:
    names = [
        each
        for each, value in vars(module).items()
        if isinstance(value, Agent) or (inspect.isfunction(value) and value.__module__ == module.__name__)
    ]
    if close := difflib.get_close_matches(name, names, 1):
        return f"Did you mean {close[0]}?"
    return f"Its agents and functions are: {', '.join(names) or 'none'}."


@contextmanager
def user_code_errors(doing: str) -> Iterator[None]:
    """Turn an error in the user's code into a CourseError, with only the lines of the traceback that are theirs."""
    try:
        yield
    except (CourseError, TeamError) as error:
        raise CourseError(f"{doing} failed. {error}") from error
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_user_code(frame.filename)]
        lines = [f"{doing} failed:\n", *traceback.format_list(frames), *traceback.format_exception_only(error)]
        if isinstance(error, ModuleNotFoundError):
            lines.append(f"If that is a package, install it for this Python: {sys.executable}")
        if isinstance(error, SystemExit):
            lines.append('Put what should run only as a script under `if __name__ == "__main__":`.')
        raise CourseError(hide_secrets("".join(lines).strip())) from error


def _is_user_code(filename: str) -> bool:
    path = Path(filename)
    return path.is_relative_to(Path.cwd()) and not {"site-packages", *PACKAGES} & set(path.parts)
