"""Every use of the SDK's private parts, where it has no public way. Each has a test in test_sdk_internals.py.

The JSON that these functions read is that of `RunState.to_json()`. A run that paused inside an agent used as a tool
holds that agent's run, in the same form, beside the call that started it.
"""

import copy
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from agents import Span, SpanError, get_current_span
from agents.models.fake_id import FAKE_RESPONSES_ID as FAKE_RESPONSES_ID
from agents.tracing.scope import Scope

from course_wire.hooks import set_context_var

Json = dict[str, Any]
Wrapper = Callable[..., Awaitable[Any]]  # Is given a method, and the arguments that it was called with.


def handoff_target(entry: object) -> object:
    """The agent behind an entry of `handoffs`, or the entry itself if it leads to none that can be seen."""
    reference = getattr(entry, "_agent_ref", None)
    return (reference() if reference else None) or entry


def agent_of_tool(tool: object) -> Any:
    """The agent that `as_tool()` made this tool from, or None."""
    return getattr(tool, "_agent_instance", None)


def waiting_call(run: Json) -> Json:
    """The first call that waits for approval, as the model wrote it."""
    call: Json = run["current_step"]["data"]["interruptions"][0]["raw_item"]
    return call


def waiting_function_calls(run: Json) -> list[Json]:
    """The calls to agents used as tools that lead to the waiting call, and then that call. Empty for other tools."""
    return [entry["tool_call"] for _, entry in _path_to_waiting_call(run)]


def waiting_tool_schema(run: Json) -> Json:
    """The JSON schema of the waiting call's arguments. It is empty unless that is a function tool's."""
    path = _path_to_waiting_call(run)
    return path[-1][1]["tool"].get("paramsJsonSchema", {}) if path else {}


def _path_to_waiting_call(run: Json) -> list[tuple[Json, Json]]:
    """Each run and its entry for a function call, from the outermost to the call that waits. Empty for other tools."""
    for entry in run["last_processed_response"].get("functions", []):
        inner = entry.get("agent_run_state")
        if inner and inner.get("current_step") and waiting_call(inner) == waiting_call(run):
            return [(run, entry), *_path_to_waiting_call(inner)]
        if not inner and _is_same_call(entry["tool_call"], waiting_call(run)):
            return [(run, entry)]
    return []


def without_contexts(run: Json) -> Json:
    """The run with no run context in it. The SDK writes out a context that is a dict, whatever the serializer."""
    run["context"]["context"] = {}
    for entry in (run.get("last_processed_response") or {}).get("functions", []):
        if inner := entry.get("agent_run_state"):
            without_contexts(inner)
    return run


def ready_to_resume(run: Json) -> Json:
    """A copy of the run with no usage, which has been reported, and in which an inner run waits for one call alone.

    The SDK resumes an inner run only once all its calls are answered. It asks for the others again when it does.
    """
    ready = copy.deepcopy(run)
    ready["context"]["usage"] = {}
    if calls := ready["context"].get("tool_invocations"):  # It refuses to resume with any that a filter has removed.
        known = {item["raw_item"].get("call_id") for item in ready["generated_items"]}
        ready["context"]["tool_invocations"] = {
            id: each for id, each in calls.items() if id in known or not each["completed"]
        }
    runs = [each for each, _ in _path_to_waiting_call(ready)]
    later = [item["raw_item"] for item in runs[1]["current_step"]["data"]["interruptions"][1:]] if runs[1:] else []
    for each in runs:
        holders = each["current_step"]["data"], each["last_processed_response"]
        kept = [at for at, item in enumerate(holders[0]["interruptions"]) if not at or item["raw_item"] not in later]
        for holder in (*holders, each.get("current_response_generated_item_ownership", {"interruptions": []})):
            holder["interruptions"] = [item for at, item in enumerate(holder["interruptions"]) if at in kept]
    return ready


def edit_waiting_call(run: Json, arguments: str) -> Json:
    """A copy of the run in which the waiting call has new arguments."""
    edited: Json = with_arguments(run, waiting_call(run), arguments)
    if path := _path_to_waiting_call(edited):  # The SDK keeps a fingerprint of the old ones.
        path[-1][0]["context"].get("tool_invocations", {}).pop(waiting_call(run)["call_id"], None)
    return edited


def with_arguments(data: Any, call: Json, arguments: str) -> Any:
    """A copy of some JSON in which `call` has new arguments, wherever it appears."""
    if isinstance(data, list):
        return [with_arguments(value, call, arguments) for value in data]
    if not isinstance(data, dict):
        return data
    if _is_same_call(data, call):
        return data | {"arguments": arguments}
    return {key: with_arguments(value, call, arguments) for key, value in data.items()}


def _is_same_call(one: Json, other: Json) -> bool:
    """An id is not enough: the calls of an agent used as a tool may have the same ids as its caller's."""
    return all(one.get(key) == other.get(key) for key in ("call_id", "name", "arguments"))


_replacements: ContextVar[Mapping["_Patch", Any] | None] = ContextVar("replacements", default=None)


@dataclass(eq=False)
class _Patch:
    """A replacement for a method or a flag of a shared object. In other tasks it behaves as the `original`."""

    original: Any
    is_own: bool  # Whether the object held the original itself, and not through its class.
    users: int = 0

    def __bool__(self) -> bool:
        return bool((_replacements.get() or {}).get(self, self.original))

    def __call__(self, *args: Any, **options: Any) -> Any:
        wrapper = (_replacements.get() or {}).get(self)
        return wrapper(self.original, *args, **options) if wrapper else self.original(*args, **options)


@contextmanager
def patch_in_task(target: object, name: str, replacement: bool | Wrapper) -> Iterator[None]:
    """Set a flag of `target`, or wrap a method of it, for this task and those that it starts. Others see no change.

    Conversations share their agents, and the SDK finds an agent used as a tool by itself, so a copy would not do.
    """
    if not isinstance(patch := getattr(target, name), _Patch):
        patch = vars(target)[name] = _Patch(patch, name in vars(target))
    patch.users += 1
    try:
        with set_context_var(_replacements, {**(_replacements.get() or {}), patch: replacement}):
            yield
    finally:
        patch.users -= 1
        if not patch.users and patch.is_own:
            vars(target)[name] = patch.original
        elif not patch.users:
            del vars(target)[name]


@Span.register
class _ErrorListener:
    """The current span, and a list of the errors that it is told of."""

    def __init__(self) -> None:
        self._span, self.errors = get_current_span(), list[BaseException | None]()

    def set_error(self, error: SpanError) -> None:
        self.errors.append(sys.exception())
        if self._span:
            self._span.set_error(error)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._span, name)


@contextmanager
def handled_tool_errors() -> Iterator[list[BaseException | None]]:
    """The errors that the SDK turns into a result for the model. It tells only the current span, even a no-op one."""
    listener: Any = _ErrorListener()
    token = Scope.set_current_span(listener)
    try:
        yield listener.errors
    finally:
        Scope.reset_current_span(token)
