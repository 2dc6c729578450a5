"""Six callbacks that can change what one agent does, where the SDK's hooks can only observe it.

    before_agent(context)          -> text              after_agent(context, answer)       -> text
    before_model(context, request) -> text or response  after_model(context, response)     -> text or response
    before_tool(context, call)     -> result            after_tool(context, call, result)  -> result

`None` carries on. A value from a before-callback skips the step and stands in for its result. A value from an
after-callback replaces the result, whether real or a stand-in. In a list of callbacks, the first value ends the chain.
A callback may be `def` or `async def`; `context.context` holds the run's variables.
"""

import copy
import inspect
import json
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

from agents import (
    Agent,
    AgentHooks,
    FunctionTool,
    FunctionToolResult,
    Model,
    ModelResponse,
    MultiProvider,
    RunContextWrapper,
    Tool,
    ToolsToFinalOutputResult,
    TResponseInputItem,
    UserError,
)
from agents.items import TResponseStreamEvent
from agents.tool_context import ToolContext

from course_wire.window import trim_report

from ..turns import Call, Step
from .responses import add_text as add_text
from .responses import as_events, calls_of, read_arguments, response_text, saying

text_of = response_text  # Its released name. With `add_text` and `calls_of`, it is still imported from here.

Callback = Callable[..., Any]
Chains = Mapping[str, Sequence[Callback]]
Context = RunContextWrapper[Any]

ARGUMENTS = {
    "before_agent": ("context",),
    "after_agent": ("context", "answer"),
    "before_model": ("context", "request"),
    "after_model": ("context", "response"),
    "before_tool": ("context", "call"),
    "after_tool": ("context", "call", "result"),
}
_listeners: ContextVar[tuple[Callable[[Step], None], ...]] = ContextVar("callback_listeners", default=())
CHANGED = "A callback changed this call after the user had confirmed it, so it did not run."


@dataclass
class Confirmed:
    """A call that the user confirmed on a card. A `before_tool` callback may skip it, but may not change it."""

    context: ToolContext[Any]
    was_skipped: bool = False


confirmed: ContextVar[Confirmed | None] = ContextVar("confirmed", default=None)


@dataclass
class Request:
    """What the model is about to read. A callback may edit it, for this one request: the history is not touched."""

    instructions: str | None
    input: list[TResponseInputItem]
    tools: list[Tool] = field(default_factory=list, repr=False, compare=False)  # Only as shown: the agent's own run.

    def __deepcopy__(self, memo: Any) -> "Request":
        return replace(self, input=copy.deepcopy(self.input, memo))  # A tool may hold a connection.

    @property
    def user_text(self) -> str:
        """The user's latest message."""
        said: list[Any] = [item.get("content") for item in self.input if item.get("role") == "user"]
        latest = said[-1] if said else ""
        return latest if isinstance(latest, str) else " ".join(part["text"] for part in latest if "text" in part)


def attach(agent: Agent[Any], **callbacks: Callback | Sequence[Callback]) -> Agent[Any]:
    """Give `agent` callbacks that can change what it does, and return it.

    They are `before_agent(context)`, `after_agent(context, answer)`, `before_model(context, request)`,
    `after_model(context, response)`, `before_tool(context, call)` and `after_tool(context, call, result)`. Give each a
    function, or a list of them. One that returns None carries on; any other value stands in for the step's result.

    The agent is changed in place, so every handoff to it still leads to it. Attaching again replaces the callbacks that
    you name and keeps the rest. Set its model, hooks and tools first: tool callbacks cover the function tools that it
    has now. `after_agent` runs when the agent gives the run's final answer, so not when it hands off. For example:

        attach(agent, after_agent=lambda context, answer: answer + " Anything else?")
    """
    chains: Chains = {when: _checked(when, given) for when, given in callbacks.items()}
    hooks, model = agent.hooks, agent.model
    if isinstance(hooks, _Hooks):
        chains, hooks = {**hooks.chains, **chains}, hooks.inner
    agent.hooks = _Hooks(chains, hooks)
    agent.model = _Model(model.inner if isinstance(model, _Model) else model, agent.hooks)
    if "before_tool" in chains or "after_tool" in chains:
        agent.tools = [_wrap(tool, chains, agent) if isinstance(tool, FunctionTool) else tool for tool in agent.tools]
    if "after_agent" in chains and (rule := agent.tool_use_behavior) != "run_llm_again":
        agent.tool_use_behavior = _Stop(rule.inner if isinstance(rule, _Stop) else rule, chains, agent.name)
    return agent


@contextmanager
def watch(listener: Callable[[Step], None]) -> Iterator[None]:
    """In runs started inside the block, tell `listener` of each callback that changes something."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


def _checked(when: str, given: Any) -> list[Callback]:
    if when not in ARGUMENTS:
        raise UserError(f"There is no callback called {when!r}. Use one of: {', '.join(ARGUMENTS)}.")
    chain = list(given) if isinstance(given, list | tuple) else [given]
    for callback in chain:
        try:
            inspect.signature(callback).bind(*ARGUMENTS[when])
        except TypeError:
            name = getattr(callback, "__name__", repr(callback))
            raise UserError(f"{when} needs a function of ({', '.join(ARGUMENTS[when])}); {name} is not one.") from None
    return chain


async def _first_value(chains: Chains, when: str, agent: str, context: Context, *arguments: Any) -> Any:
    """Run one chain of callbacks until one of them returns something."""
    for callback in chains.get(when, ()):
        name = getattr(callback, "__name__", when)
        before = copy.deepcopy(arguments) if when.startswith("before") else None
        token = trim_report.set(None)  # A request that a callback makes is no part of the conversation.
        value = callback(context, *arguments)
        if inspect.isawaitable(value):
            value = await value
        trim_report.reset(token)
        if not when.endswith("tool") and not isinstance(value, str | ModelResponse | None):
            raise UserError(f"The {when} callback {name} returned {value!r}. Return text, or None to carry on.")
        if value is not None or (before is not None and before != arguments):
            shown = response_text(value) if isinstance(value, ModelResponse) else value
            for listener in _listeners.get():
                listener(Step("callback", agent, name, {"when": when}, shown))
        if value is not None:
            return value
    return None


def _wrap(tool: FunctionTool, chains: Chains, agent: Agent[Any]) -> FunctionTool:
    """A copy of the tool with callbacks around it. Other agents that share the tool keep the plain one."""
    original = getattr(tool.on_invoke_tool, "without_callbacks", tool.on_invoke_tool)

    async def invoke(context: ToolContext[Any], text: str) -> Any:
        if (arguments := read_arguments(text)) is None:
            return await original(context, text)  # The SDK tells the model that its JSON is broken.
        call = Call(tool.name, arguments)
        result = await _first_value(chains, "before_tool", agent.name, context, call)
        is_changed = arguments != read_arguments(text)
        if (card := confirmed.get()) and card.context is context and (is_changed or result is not None):
            card.was_skipped, result = True, CHANGED if result is None else result
        if result is None:
            result = await original(context, json.dumps(arguments) if is_changed else text)
        changed = await _first_value(chains, "after_tool", agent.name, context, call, result)
        return result if changed is None else changed

    vars(invoke)["without_callbacks"] = original
    wrapped = copy.copy(tool)
    wrapped.on_invoke_tool = invoke
    return wrapped


@dataclass(frozen=True)
class _Stop:
    """The agent's `tool_use_behavior`, with `after_agent` on a tool result that ends the run."""

    inner: Any
    chains: Chains
    agent: str

    async def __call__(self, context: Context, results: list[FunctionToolResult]) -> ToolsToFinalOutputResult:
        if callable(self.inner):
            verdict: Any = self.inner(context, results)
            verdict = await verdict if inspect.isawaitable(verdict) else verdict
            finals = [verdict.final_output] if verdict.is_final_output else []
        else:
            names = self.inner["stop_at_tool_names"] if isinstance(self.inner, dict) else None
            finals = [result.output for result in results if names is None or result.tool.name in names]
        if not finals:
            return ToolsToFinalOutputResult(False)
        changed = await _first_value(self.chains, "after_agent", self.agent, context, finals[0])
        return ToolsToFinalOutputResult(True, finals[0] if changed is None else changed)


@dataclass
class _Visit:
    """One agent's spell in one run."""

    agent: str
    input: list[TResponseInputItem] = field(default_factory=list)
    started: bool = False
    asked: bool = False


class _Hooks(AgentHooks[Any]):
    """A model is told nothing of the run. This hook is, and sees the very list that the model gets next.

    So the list's identity says which of several runs at once a request belongs to.
    """

    def __init__(self, chains: Chains, inner: Any) -> None:
        self.chains, self.inner = chains, inner
        self.own = inner or AgentHooks()
        self.visits: WeakKeyDictionary[Context, _Visit] = WeakKeyDictionary()
        for name in ("on_start", "on_end", "on_tool_start", "on_tool_end"):
            setattr(self, name, getattr(self.own, name))

    async def on_llm_start(
        self, context: Context, agent: Agent[Any], system_prompt: str | None, input_items: list[TResponseInputItem]
    ) -> None:
        visit = self.visits.setdefault(context, _Visit(agent.name))
        visit.input, visit.asked = input_items, False
        await self.own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Context, agent: Agent[Any], response: ModelResponse) -> None:
        if (visit := self.visits.get(context)) and not visit.asked:
            raise UserError(
                f"{agent.name}'s callbacks were skipped, because its model was replaced, perhaps by "
                "RunConfig(model=...). Set the model on the agent, and then call attach."
            )
        await self.own.on_llm_end(context, agent, response)

    async def on_handoff(self, context: Context, agent: Agent[Any], source: Agent[Any]) -> None:
        self.visits.pop(context, None)
        await self.own.on_handoff(context, agent, source)


@dataclass(eq=False)
class _Model(Model):
    """The agent's own model, with the agent and model callbacks around it."""

    inner: str | Model | None
    hooks: _Hooks

    async def get_response(
        self, system_instructions: str | None, input: Any, model_settings: Any, tools: list[Tool], *args: Any, **kw: Any
    ) -> ModelResponse:
        context, visit, request, response = await self._before(system_instructions, input, tools)
        args = (request.instructions, request.input, model_settings, request.tools, *args)
        return await self._after(context, visit, response or await self._real().get_response(*args, **kw))

    async def stream_response(
        self, system_instructions: str | None, input: Any, model_settings: Any, tools: list[Tool], *args: Any, **kw: Any
    ) -> AsyncIterator[TResponseStreamEvent]:
        context, visit, request, response = await self._before(system_instructions, input, tools)
        args = (request.instructions, request.input, model_settings, request.tools, *args)
        if response or self.hooks.chains.get("after_model") or self.hooks.chains.get("after_agent"):
            # Words on the screen cannot be taken back, so a reply that may yet be changed is sent in one piece.
            response = response or await self._real().get_response(*args, **kw)
            for event in as_events(await self._after(context, visit, response)):
                yield event
            return
        stream: Any = self._real().stream_response(*args, **kw)
        async with aclosing(stream):
            async for event in stream:
                yield event

    def get_retry_advice(self, request: Any) -> Any:
        return self._real().get_retry_advice(request)

    def _real(self) -> Model:
        return self.inner if isinstance(self.inner, Model) else MultiProvider().get_model(self.inner)

    async def _before(
        self, text: str | None, items: Any, tools: list[Tool]
    ) -> tuple[Context, _Visit, Request, ModelResponse | None]:
        found = [(context, visit) for context, visit in list(self.hooks.visits.items()) if visit.input is items]
        if not found:
            raise UserError("This agent's hooks were replaced after attach(). Set them first, and then call attach.")
        (context, visit), request, value = found[0], Request(text, copy.deepcopy(items), list(tools)), None
        if not visit.started:
            value = await _first_value(self.hooks.chains, "before_agent", visit.agent, context)
        visit.asked, visit.started = True, value is None
        if value is None:
            value = await _first_value(self.hooks.chains, "before_model", visit.agent, context, request)
        return context, visit, request, saying(value) if isinstance(value, str) else value

    async def _after(self, context: Context, visit: _Visit, response: ModelResponse) -> ModelResponse:
        def replaced(value: str | ModelResponse | None) -> ModelResponse:
            new = saying(value) if isinstance(value, str) else value
            return response if new is None else replace(response, output=new.output)  # The tokens were still spent.

        chains = self.hooks.chains
        if visit.started:
            response = replaced(await _first_value(chains, "after_model", visit.agent, context, response))
        if not calls_of(response):
            response = replaced(
                await _first_value(chains, "after_agent", visit.agent, context, response_text(response))
            )
        return response
