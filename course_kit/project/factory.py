"""What opens conversations for `chat` and `serve`, made from the agent or function that the command line names."""

import inspect
from dataclasses import dataclass
from typing import Any

from agents import Agent

from course_lib.patterns import AgentConversation
from course_lib.patterns.storage.state import Store
from course_lib.patterns.team import context_class
from course_wire.errors import CourseError

from .loading import user_code_errors


@dataclass(frozen=True)
class ConversationFactory:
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

    def open_or_explain(self, store: Store, id: str) -> Any:
        """Open a conversation. Any error becomes a CourseError, for the person at the terminal."""
        with user_code_errors(f"Opening {self.target}"):
            return self(store, id)

    def _parameters(self) -> dict[str, inspect.Parameter]:
        return {} if isinstance(self.value, Agent) else dict(inspect.signature(self.value).parameters)
