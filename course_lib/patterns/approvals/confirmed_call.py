"""A watcher for the one call that the user confirmed: it learns whether the call ran, and with what result."""

import copy
import inspect
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from agents import Agent, AgentsException, FunctionTool, ToolApprovalItem
from agents.tool import FunctionToolCustomDataContext
from agents.tool_context import ToolContext

from course_wire.hooks import set_context_var

from ..callbacks.tool_wrapper import Confirmation, confirmation
from ..runs.card_outcomes import CardOutcome
from ..sdk_internals import handled_tool_errors, patch_in_task

log = logging.getLogger(__name__)


@dataclass
class ConfirmedCall:
    """The progress of a confirmed call. `on_end` is awaited when it has its result, before anything else happens.

    The run's hooks would not do. They miss a call inside an agent used as a tool, and cannot tell that a tool raised.
    """

    waiting: ToolApprovalItem
    on_end: Callable[[], Awaitable[None]]
    outcome: CardOutcome | None = None  # None until it begins.
    result: Any = None  # What the model is given, after the tool's output guardrails.

    def watched(self) -> AbstractContextManager[None]:
        """In runs started inside the block, the agent is given a copy of the tool that reports here."""
        return _replacing_tool(self.waiting.agent, self.waiting.name, self._copy)

    def _is_the_call(self, context: ToolContext[Any]) -> bool:
        call = (context.tool_call_id, context.tool_arguments)
        return self.result is None and call == (self.waiting.call_id, self.waiting.arguments)

    def _copy(self, tool: FunctionTool) -> FunctionTool:
        async def invoke(context: ToolContext[Any], arguments: str) -> Any:
            if not self._is_the_call(context):
                return await tool.on_invoke_tool(context, arguments)
            return await self._invoke(tool, context, arguments)

        async def end(data: FunctionToolCustomDataContext) -> Any:
            if self._is_the_call(data.tool_context):
                self.result = data.raw_item["output"]
                await self.on_end()
            own = tool.custom_data_extractor(data) if tool.custom_data_extractor else None
            return await own if inspect.isawaitable(own) else own

        watched = copy.copy(tool)
        watched.on_invoke_tool, watched.custom_data_extractor = invoke, end
        return watched

    async def _invoke(self, tool: FunctionTool, context: ToolContext[Any], arguments: str) -> Any:
        async def call_mcp(call_tool: Callable[..., Awaitable[Any]], *args: Any, **options: Any) -> Any:
            answer = await call_tool(*args, **options)
            if answer.is_error:  # The SDK passes it on like any other result.
                errors.append(None)
            return answer

        self.outcome = "started"  # And so it stays if the call times out.
        with ExitStack() as stack:
            errors = stack.enter_context(handled_tool_errors())
            call = stack.enter_context(set_context_var(confirmation, Confirmation(context)))
            for server in self.waiting.agent.mcp_servers:
                stack.enter_context(patch_in_task(server, "call_tool", call_mcp))
            try:
                result = await tool.on_invoke_tool(context, arguments)
            except Exception as error:
                errors.append(error)
                raise
            finally:
                if errors:
                    self.outcome = "failed"
                    log.error("The confirmed call to %s failed.", tool.name, exc_info=errors[0])
        if not errors:
            self.outcome = "blocked" if call.was_skipped else "done"
        return result


class _InnerFailure(AgentsException):
    """A wrapper that gets an error out through the SDK, which would wrap one of any other class."""


@contextmanager
def raising_inner_failures(agent: Agent[Any], call: Mapping[str, Any]) -> Iterator[None]:
    """If the agent that this `call` uses as a tool fails, let the whole run fail with its error.

    The SDK would say only that an error occurred, so that the caller might ask for the confirmed call again.
    """

    def raising(tool: FunctionTool) -> FunctionTool:
        async def invoke(context: ToolContext[Any], arguments: str) -> Any:
            with handled_tool_errors() as errors:
                result = await tool.on_invoke_tool(context, arguments)
            if errors and context.tool_call_id == call["call_id"]:
                raise _InnerFailure from errors[0]
            return result

        changed = copy.copy(tool)
        changed.on_invoke_tool = invoke
        return changed

    try:
        with _replacing_tool(agent, call["name"], raising):
            yield
    except _InnerFailure as failure:
        error = failure.__cause__ or failure
        raise error from error.__cause__


def _replacing_tool(
    agent: Agent[Any], name: str | None, change: Callable[[FunctionTool], FunctionTool]
) -> AbstractContextManager[None]:
    """Replace a tool inside the block: even an MCP server's, which the SDK makes anew for each request."""

    async def tools(get_all_tools: Callable[..., Awaitable[list[Any]]], *args: Any, **options: Any) -> list[Any]:
        found = await get_all_tools(*args, **options)
        return [change(tool) if isinstance(tool, FunctionTool) and tool.name == name else tool for tool in found]

    return patch_in_task(agent, "get_all_tools", tools)
