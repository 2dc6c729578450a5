"""The wrappers that run callbacks around an agent's tools."""

import copy
import inspect
import json
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from agents import Agent, FunctionTool, FunctionToolResult, ToolsToFinalOutputResult
from agents.tool_context import ToolContext

from ..protocol import Call
from .dispatch import Chains, Context, run_chain
from .responses import read_arguments

CHANGED = "A callback changed this call after the user had confirmed it, so it did not run."


@dataclass
class Confirmation:
    """A call that the user confirmed on a card. A `before_tool` callback may skip it, but may not change it."""

    context: ToolContext[Any]
    was_skipped: bool = False


confirmation: ContextVar[Confirmation | None] = ContextVar("confirmation", default=None)


def with_callbacks(tool: FunctionTool, chains: Chains, agent: Agent[Any]) -> FunctionTool:
    """A copy of the tool with callbacks around it. Other agents that share the tool keep the plain one."""
    original = getattr(tool.on_invoke_tool, "without_callbacks", tool.on_invoke_tool)

    async def invoke(context: ToolContext[Any], text: str) -> Any:
        if (arguments := read_arguments(text)) is None:
            return await original(context, text)  # The SDK tells the model that its JSON is broken.
        call = Call(tool.name, arguments)
        result = await run_chain(chains, "before_tool", agent.name, context, call)
        is_changed = arguments != read_arguments(text)
        if (card := confirmation.get()) and card.context is context and (is_changed or result is not None):
            card.was_skipped, result = True, CHANGED if result is None else result
        if result is None:
            result = await original(context, json.dumps(arguments) if is_changed else text)
        changed = await run_chain(chains, "after_tool", agent.name, context, call, result)
        return result if changed is None else changed

    vars(invoke)["without_callbacks"] = original
    wrapped = copy.copy(tool)
    wrapped.on_invoke_tool = invoke
    return wrapped


@dataclass(frozen=True)
class CallbackToolUse:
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
        changed = await run_chain(self.chains, "after_agent", self.agent, context, finals[0])
        return ToolsToFinalOutputResult(True, finals[0] if changed is None else changed)
