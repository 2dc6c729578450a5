"""The tool that ends a conversation. It only reports the end; the conversation then refuses more messages."""

from collections.abc import Mapping
from typing import Any

from agents import FunctionToolResult, RunContextWrapper, ToolsToFinalOutputResult, function_tool


@function_tool(strict_mode=False)  # A strict schema would make `reason` required.
def end_session(reason: str = "success") -> dict[str, str]:
    """End the conversation, when the user says goodbye or has finished."""
    return {"status": "ended", "reason": reason}


def is_ending(tool_name: str, result: object) -> bool:
    """Whether this result ends the conversation. A call that was refused, or that failed, does not."""
    return tool_name == end_session.name and isinstance(result, Mapping) and result.get("status") == "ended"


def stop_when_ended(context: RunContextWrapper[Any], results: list[FunctionToolResult]) -> ToolsToFinalOutputResult:
    """An agent's `tool_use_behavior`: after `end_session` the model is not asked again, so it says goodbye once."""
    for result in results:
        if is_ending(result.tool.name, result.output):
            return ToolsToFinalOutputResult(is_final_output=True, final_output=result.output)
    return ToolsToFinalOutputResult(is_final_output=False)
