"""MODULE:NAME on the command line: find it from the current folder, or say plainly why it cannot be used."""

import difflib
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from agents import Agent

from course_lib.patterns import AgentConversation, TeamError
from course_lib.patterns.storage.state import Store
from course_lib.patterns.team import context_class
from course_wire.errors import CourseError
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
    module = _imported(written)
    if not hasattr(module, name):
        raise CourseError(f"{written} has nothing called {name}. {_offer(module, name)}")
    return getattr(module, name)


def _imported(written: str) -> ModuleType:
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
    with _explained(f"Importing {written}"):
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


def _offer(module: ModuleType, name: str) -> str:
    names = [
        each
        for each, value in vars(module).items()
        if isinstance(value, Agent) or (inspect.isfunction(value) and value.__module__ == module.__name__)
    ]
    if close := difflib.get_close_matches(name, names, 1):
        return f"Did you mean {close[0]}?"
    return f"Its agents and functions are: {', '.join(names) or 'none'}."


@contextmanager
def _explained(doing: str) -> Iterator[None]:
    """An error in the learner's code, with only the lines of the traceback that are theirs."""
    try:
        yield
    except (CourseError, TeamError) as error:
        raise CourseError(f"{doing} failed. {error}") from error
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_the_learners(frame.filename)]
        lines = [f"{doing} failed:\n", *traceback.format_list(frames), *traceback.format_exception_only(error)]
        if isinstance(error, ModuleNotFoundError):
            lines.append(f"If that is a package, install it for this Python: {sys.executable}")
        if isinstance(error, SystemExit):
            lines.append('Put what should run only as a script under `if __name__ == "__main__":`.')
        raise CourseError(hide_secrets("".join(lines).strip())) from error


def _is_the_learners(filename: str) -> bool:
    path = Path(filename)
    return path.is_relative_to(Path.cwd()) and not {"site-packages", "course_kit", "course_lib"} & set(path.parts)


@dataclass(frozen=True)
class Opener:
    """Opens conversations with `value`: an agent, or a function that returns a conversation or an agent.

    The function is given whichever of `store`, `id` and `user` it has a parameter for. An agent's run context is of
    the class that its type hints name. That may hold a key, so its fields are shown only with `show_inferred`.
    """

    target: str
    value: Any
    show_inferred: bool = False

    def __post_init__(self) -> None:
        if inspect.iscoroutinefunction(self.value):
            raise CourseError(f"{self.target} is an async function. Opening a conversation needs only a plain `def`.")
        if not (isinstance(self.value, Agent) or callable(self.value)):
            raise CourseError(
                f"{self.target} is of type {type(self.value).__name__}. Name an Agent, or a function that opens a "
                "conversation, such as:\n    def open_conversation(store, id):\n"
                "        return AgentConversation(agent, store=store, id=id)"
            )

    def check(self, has_user: bool, advice: str) -> None:
        """Refuse a function that needs what it will not be given. `advice` says how else it could have a user."""
        given = ("store", "id", "user") if has_user else ("store", "id")
        for name, parameter in self._parameters().items():
            is_starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if name not in given and parameter.default is parameter.empty and not is_starred:
                why = advice if name == "user" else "Only store, id and user are passed, by name."
                raise CourseError(f"{self.target} needs an argument {name}. {why} Or give {name} a default.")

    def __call__(self, store: Store, id: str, user: object = None) -> Any:
        offered: dict[str, Any] = {"store": store, "id": id} | ({} if user is None else {"user": user})
        arguments = {name: value for name, value in offered.items() if name in self._parameters()}
        opened = self.value if isinstance(self.value, Agent) else self.value(**arguments)
        if isinstance(opened, Agent):
            return AgentConversation(opened, context_class(opened), store, id, show_variables=self.show_inferred)
        if not hasattr(opened, "send"):
            raise CourseError(f"It returned {type(opened).__name__}, and should return a conversation or an Agent.")
        return opened

    def first(self, store: Store, id: str) -> Any:
        """Open one for the person at the terminal, who is shown any error."""
        with _explained(f"Opening {self.target}"):
            return self(store, id)

    def _parameters(self) -> dict[str, inspect.Parameter]:
        return {} if isinstance(self.value, Agent) else dict(inspect.signature(self.value).parameters)
