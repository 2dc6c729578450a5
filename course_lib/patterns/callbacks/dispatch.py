"""The loop that runs a chain of callbacks, and the listeners that it tells of each change."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any

from agents import ModelResponse, RunContextWrapper, UserError

from course_wire.hooks import set_context_var
from course_wire.window import trim_report

from ..protocol import Step
from .responses import response_text

Callback = Callable[..., Any]
Chains = Mapping[str, Sequence[Callback]]  # By when they run, such as "before_model".
Context = RunContextWrapper[Any]

_listeners: ContextVar[tuple[Callable[[Step], None], ...]] = ContextVar("callback_listeners", default=())


def watch(listener: Callable[[Step], None]) -> AbstractContextManager[object]:
    """In runs started inside the block, tell `listener` of each callback that changes something."""
    return set_context_var(_listeners, (*_listeners.get(), listener))


async def run_chain(chains: Chains, when: str, agent: str, context: Context, *arguments: Any) -> Any:
    """Run one chain of callbacks until one of them returns something."""
    for callback in chains.get(when, ()):
        name = getattr(callback, "__name__", when)
        before = copy.deepcopy(arguments) if when.startswith("before") else None
        with set_context_var(trim_report, None):  # A request that a callback makes is no part of the conversation.
            value = callback(context, *arguments)
            value = await value if inspect.isawaitable(value) else value
        if not when.endswith("tool") and not isinstance(value, str | ModelResponse | None):
            raise UserError(f"The {when} callback {name} returned {value!r}. Return text, or None to carry on.")
        if value is not None or (before is not None and before != arguments):
            shown = response_text(value) if isinstance(value, ModelResponse) else value
            for listener in _listeners.get():
                listener(Step("callback", agent, name, {"when": when}, shown))
        if value is not None:
            return value
    return None
