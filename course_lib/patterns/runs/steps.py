"""The steps of a run: what was said, what was called, and in which order."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from agents import Agent, ModelResponse, RunContextWrapper, RunHooks, RunResult, RunResultStreaming, Tool, Usage
from agents.items import (
    HandoffCallItem,
    HandoffOutputItem,
    MessageOutputItem,
    RunItem,
    ToolCallItem,
    ToolCallOutputItem,
)
from pydantic_core import to_jsonable_python

from course_wire.history import text_of
from course_wire.window import trim_report

from ..callbacks.responses import read_arguments
from ..protocol import Call, Step
from .model_input import InputTrimmer

Result = RunResult | RunResultStreaming


class Observer(RunHooks[Any]):
    """Hooks that note what a run's items do not tell: when each callback acted, and what ran before a failure."""

    def __init__(self) -> None:
        self.before_request: Callable[[], Awaitable[None]] | None = None
        self.before_handoff: Callable[[RunContextWrapper[Any], Agent[Any]], Awaitable[None]] | None = None
        self.before_tool: Callable[[], None] | None = None
        self.handoffs: list[tuple[Agent[Any], Agent[Any]]] = []  # Who handed over, and to whom.
        self.callbacks: list[Step] = []
        self.before_message: list[int] = []  # For each message, how many callbacks had acted by then.
        self.before_result: dict[str, int] = {}  # The same for each call, by its id.
        self.started: list[str] = []
        self.trimmer = InputTrimmer(None)
        self.usage = Usage()
        self.handled = False  # Whether an error handler was asked for the final output.

    async def on_llm_start(self, *_: Any) -> None:
        if self.before_request:
            await self.before_request()

    async def on_handoff(self, context: RunContextWrapper[Any], from_agent: Agent[Any], to_agent: Agent[Any]) -> None:
        self.handoffs.append((from_agent, to_agent))
        if self.before_handoff:
            await self.before_handoff(context, to_agent)

    async def on_llm_end(self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse) -> None:
        self.usage = context.usage
        if current := trim_report.get():
            current.is_spent = True  # A request that a tool makes is no part of the conversation.
        for output in response.output:
            if output.type == "message":
                self.before_message.append(len(self.callbacks))
            elif output.type == "function_call":
                self.before_result[output.call_id] = len(self.callbacks)

    async def on_tool_start(self, context: RunContextWrapper[Any], agent: Agent[Any], tool: Tool) -> None:
        if self.before_tool:
            self.before_tool()
        self.started.append(tool.name)

    async def on_tool_end(self, context: RunContextWrapper[Any], agent: Agent[Any], tool: Tool, result: object) -> None:
        self.before_result[getattr(context, "tool_call_id", "")] = len(self.callbacks)


def calls_in(items: Sequence[RunItem]) -> dict[str, Call]:
    """The calls that the model asked for, handoffs included, by their ids."""
    raws: list[Any] = [item.to_input_item() for item in items if isinstance(item, ToolCallItem | HandoffCallItem)]
    return {
        raw.get("call_id") or raw.get("id"): Call(raw.get("name") or raw["type"], arguments_of(raw.get("arguments")))
        for raw in raws
    }


def steps_in(items: Sequence[RunItem], calls: dict[str, Call], observer: Observer) -> tuple[Step, ...]:
    """A step for each message, result and handoff in `items`, with the callbacks' steps in their places."""
    steps: list[Step] = []
    before_message = iter(observer.before_message)
    placed = 0
    for item in items:
        if not isinstance(item, MessageOutputItem | HandoffOutputItem | ToolCallOutputItem):
            continue
        raw: Any = item.to_input_item()
        call = calls.get(raw.get("call_id"), Call("", {}))
        earlier = observer.before_result.get(raw.get("call_id"), 0)
        if isinstance(item, MessageOutputItem):
            step, earlier = Step("message", item.agent.name, result=text_of(raw)), next(before_message, 0)
        elif isinstance(item, HandoffOutputItem):
            step = Step("handoff", item.source_agent.name, item.target_agent.name, call.arguments)
        else:
            step = Step("tool", item.agent.name, call.name, call.arguments, _as_data(item.output))
        steps += observer.callbacks[placed:earlier]
        placed = max(placed, earlier)
        if step.kind != "message" or step.result.strip():
            steps.append(step)
    return (*steps, *observer.callbacks[placed:])


def arguments_of(text: str | None) -> dict[str, Any]:
    """A call's arguments. Any that are no JSON object are kept as they came, under `unreadable`."""
    arguments = read_arguments(text or "")
    return {"unreadable": text} if arguments is None else arguments


def _as_data(result: object) -> Any:
    try:
        return to_jsonable_python(result, fallback=str)
    except ValueError:  # Bytes that are not text, or a structure that contains itself.
        return str(result)
