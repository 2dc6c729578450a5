"""Watching the one call that the user confirmed, to learn whether it ran, and with what result."""

import copy
import inspect
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from agents import FunctionTool, ToolApprovalItem
from agents.tool import FunctionToolCustomDataContext
from agents.tool_context import ToolContext

from .callbacks import Confirmed, confirmed
from .cards import Outcome
from .sdk_internals import handled_tool_errors, intercepting

log = logging.getLogger(__name__)


@dataclass
class ConfirmedCall:
    """The progress of a confirmed call. `on_end` is awaited when it has its result, before anything else happens.

    The run's hooks would not do. They miss a call inside an agent used as a tool, and cannot tell that a tool raised.
    """

    waiting: ToolApprovalItem
    on_end: Callable[[], Awaitable[None]]
    outcome: Outcome | None = None  # None until it begins.
    result: Any = None  # What the model is given, after the tool's output guardrails.

    @contextmanager
    def watched(self) -> Iterator[None]:
        """In runs started inside the block, the agent is given a copy of the tool that reports here."""

        async def tools(get_all_tools: Callable[..., Awaitable[list[Any]]], *args: Any, **options: Any) -> list[Any]:
            found = await get_all_tools(*args, **options)
            return [self._copy(tool) if self._is_its_tool(tool) else tool for tool in found]

        with intercepting(self.waiting.agent, "get_all_tools", tools):
            yield

    def _is_its_tool(self, tool: object) -> bool:
        return self.outcome is None and isinstance(tool, FunctionTool) and tool.name == self.waiting.name

    def _is_it(self, context: ToolContext[Any]) -> bool:
        return (context.tool_call_id, context.tool_arguments) == (self.waiting.call_id, self.waiting.arguments)

    def _copy(self, tool: FunctionTool) -> FunctionTool:
        async def invoke(context: ToolContext[Any], arguments: str) -> Any:
            if not self._is_it(context):
                return await tool.on_invoke_tool(context, arguments)
            return await self._invoke(tool, context, arguments)

        async def end(data: FunctionToolCustomDataContext) -> Any:
            if self._is_it(data.tool_context):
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
            errors.extend([None] if answer.is_error else [])  # The SDK passes it on like any other result.
            return answer

        self.outcome = "started"  # And so it stays if the call times out.
        with ExitStack() as stack:
            errors = stack.enter_context(handled_tool_errors())
            stack.callback(confirmed.reset, confirmed.set(call := Confirmed(context)))
            for server in self.waiting.agent.mcp_servers:
                stack.enter_context(intercepting(server, "call_tool", call_mcp))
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
