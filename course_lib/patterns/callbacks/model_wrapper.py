"""The model and the hooks that run callbacks around an agent's requests."""

import copy
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

from agents import Agent, AgentHooks, Model, ModelResponse, MultiProvider, Tool, TResponseInputItem, UserError
from agents.items import TResponseStreamEvent

from .dispatch import Chains, Context, run_chain
from .responses import as_events, calls_of, response_text, saying


@dataclass
class Request:
    """What the model is about to read. A callback may edit it, for this one request: the history is not touched."""

    instructions: str | None
    input: list[TResponseInputItem]
    tools: list[Tool] = field(default_factory=list, repr=False, compare=False)  # An edit changes only what is offered.

    def __deepcopy__(self, memo: Any) -> "Request":
        return replace(self, input=copy.deepcopy(self.input, memo))  # A tool may hold a connection.

    @property
    def user_text(self) -> str:
        """The user's latest message."""
        said: list[Any] = [item.get("content") for item in self.input if item.get("role") == "user"]
        latest = said[-1] if said else ""
        return latest if isinstance(latest, str) else " ".join(part["text"] for part in latest if "text" in part)


@dataclass
class _AgentRun:
    """The state of one agent in one run, from when it starts until it hands off."""

    agent: str
    input: list[TResponseInputItem] = field(default_factory=list)
    started: bool = False
    asked: bool = False  # Whether the latest request went through `CallbackModel`.


class CallbackHooks(AgentHooks[Any]):
    """Hooks that note each request's run context for `CallbackModel`, since the SDK gives a model none.

    They see the very list that the model gets next, so its identity says which of several runs a request belongs to.
    """

    def __init__(self, chains: Chains, inner: Any) -> None:
        self.chains, self.inner = chains, inner or AgentHooks()
        self.runs: WeakKeyDictionary[Context, _AgentRun] = WeakKeyDictionary()
        for name in ("on_start", "on_end", "on_tool_start", "on_tool_end"):
            setattr(self, name, getattr(self.inner, name))

    async def on_llm_start(
        self, context: Context, agent: Agent[Any], system_prompt: str | None, input_items: list[TResponseInputItem]
    ) -> None:
        run = self.runs.setdefault(context, _AgentRun(agent.name))
        run.input, run.asked = input_items, False
        await self.inner.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Context, agent: Agent[Any], response: ModelResponse) -> None:
        if (run := self.runs.get(context)) and not run.asked:
            raise UserError(
                f"{agent.name}'s callbacks were skipped, because its model was replaced, perhaps by "
                "RunConfig(model=...). Set the model on the agent, and then call attach."
            )
        await self.inner.on_llm_end(context, agent, response)

    async def on_handoff(self, context: Context, agent: Agent[Any], source: Agent[Any]) -> None:
        self.runs.pop(context, None)
        await self.inner.on_handoff(context, agent, source)


@dataclass(eq=False)
class CallbackModel(Model):
    """The agent's own model, with the agent and model callbacks around it."""

    inner: str | Model | None
    hooks: CallbackHooks

    async def get_response(
        self, system_instructions: str | None, input: Any, model_settings: Any, tools: list[Tool], *args: Any, **kw: Any
    ) -> ModelResponse:
        context, run, request, response = await self._before(system_instructions, input, tools)
        args = (request.instructions, request.input, model_settings, request.tools, *args)
        return await self._after(context, run, response or await self._inner_model().get_response(*args, **kw))

    async def stream_response(
        self, system_instructions: str | None, input: Any, model_settings: Any, tools: list[Tool], *args: Any, **kw: Any
    ) -> AsyncIterator[TResponseStreamEvent]:
        context, run, request, response = await self._before(system_instructions, input, tools)
        args = (request.instructions, request.input, model_settings, request.tools, *args)
        if response or self.hooks.chains.get("after_model") or self.hooks.chains.get("after_agent"):
            # Words on the screen cannot be taken back, so a reply that may yet be changed is sent in one piece.
            response = response or await self._inner_model().get_response(*args, **kw)
            for event in as_events(await self._after(context, run, response)):
                yield event
            return
        stream: Any = self._inner_model().stream_response(*args, **kw)
        async with aclosing(stream):
            async for event in stream:
                yield event

    def get_retry_advice(self, request: Any) -> Any:
        return self._inner_model().get_retry_advice(request)

    def _inner_model(self) -> Model:
        return self.inner if isinstance(self.inner, Model) else MultiProvider().get_model(self.inner)

    async def _before(
        self, text: str | None, items: Any, tools: list[Tool]
    ) -> tuple[Context, _AgentRun, Request, ModelResponse | None]:
        found = [(context, run) for context, run in list(self.hooks.runs.items()) if run.input is items]
        if not found:
            raise UserError("This agent's hooks were replaced after attach(). Set them first, and then call attach.")
        (context, run), request, value = found[0], Request(text, copy.deepcopy(items), list(tools)), None
        if not run.started:
            value = await run_chain(self.hooks.chains, "before_agent", run.agent, context)
        run.asked, run.started = True, value is None
        if value is None:
            value = await run_chain(self.hooks.chains, "before_model", run.agent, context, request)
        return context, run, request, saying(value) if isinstance(value, str) else value

    async def _after(self, context: Context, run: _AgentRun, response: ModelResponse) -> ModelResponse:
        def replaced(value: str | ModelResponse | None) -> ModelResponse:
            new = saying(value) if isinstance(value, str) else value
            return response if new is None else replace(response, output=new.output)  # The tokens were still spent.

        chains = self.hooks.chains
        if run.started:
            response = replaced(await run_chain(chains, "after_model", run.agent, context, response))
        if not calls_of(response):
            response = replaced(await run_chain(chains, "after_agent", run.agent, context, response_text(response)))
        return response
