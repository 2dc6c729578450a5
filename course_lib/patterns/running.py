"""One turn, as a function from a conversation's state to its next state. Nothing here saves anything."""

import asyncio
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from agents import Agent, FunctionTool, RunConfig, Runner, RunResult, RunResultStreaming, RunState, ToolApprovalItem
from agents.exceptions import ModelBehaviorError, ModelRefusalError
from pydantic import TypeAdapter, ValidationError

from .callbacks import watch
from .ending import is_ending
from .sending import Sending, Window
from .state import Paused, State, StoreError
from .steps import Observer, calls_in, steps_in
from .turns import Call, ConversationEnded, ConversationError, OnText, Pending, Step, Turn
from .window import ticket

NOT_RUN = "Cancelled: the user did not confirm this call, so it did not run."
EMPTY = "The model sent an empty reply."

Result = RunResult | RunResultStreaming


@dataclass(frozen=True)
class Options:
    """`variables` is the run context's class. `window` is a number of tokens, the model's own, or None for no limit."""

    variables: type[Any] | None = None
    window: Window = "model"
    captions: Callable[[str], Mapping[str, str] | None] | None = None  # A card's, from the id of its call.

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.variables or dict)

    def context(self, state: State) -> Any:
        """A new run context that holds the stored variables. One that was never stored has its default."""
        try:
            return self._adapter.validate_python(state.variables) if self.variables else None
        except ValidationError as error:
            names = ", ".join(str(problem["loc"][0]) for problem in error.errors() if problem["loc"])
            raise StoreError(
                f"These variables have no value of their declared type: {names}. "
                "Give each a default, and set it only to that type; or start a new conversation."
            ) from error

    def values(self, context: Any) -> dict[str, Any]:
        """The run context as JSON. A value that could not be read back fails this turn, and not every later one."""
        if self.variables is None:
            return {}
        values: dict[str, Any] = self._adapter.dump_python(context, mode="json", warnings=False)
        self.context(State(variables=values))
        return values


def check_message(state: State, text: str) -> None:
    """Refuse a message that cannot be answered, before any model is asked."""
    if state.ended:
        raise ConversationEnded("This conversation has ended. Start a new one to say more.")
    if not isinstance(text, str) or not text.strip():
        raise ConversationError("The message has no text in it. Write something, then send it.")


async def run_turn(
    state: State,
    agent: Agent[Any],
    text: str,
    options: Options,
    on_text: OnText | None = None,
    standalone: str | None = None,
) -> tuple[State, Turn]:
    """Let `agent` answer `text`, and return the conversation's next state and the `Turn`. Nothing is saved.

    It is the middle of a conversation's `send`. Given `standalone`, the agent sees that alone. A pending call lapses.
    """
    check_message(state, text)
    history = [*state.history, {"role": "user", "content": text}]
    sent = history if standalone is None else [{"role": "user", "content": standalone}]
    observer = Observer()
    result = await run(agent, sent, options.context(state), options, observer, on_text)
    asked = replace(state, history=history, transcript=[*state.transcript, {"role": "user", "text": text}])
    return conclude(asked, agent, result, options, observer)


answer = run_turn  # Its released name.


async def run(
    agent: Agent[Any],
    given: list[Any] | RunState[Any, Any],
    context: Any,
    options: Options,
    observer: Observer,
    on_text: OnText | None = None,
) -> Result:
    """Call the SDK's Runner. It streams only if someone is listening."""
    observer.sending = Sending(options.window)
    config, outer = RunConfig(call_model_input_filter=observer.sending), ticket.get()
    try:
        with watch(observer.callbacks.append):
            if on_text is None:
                return await Runner.run(agent, given, context=context, hooks=observer, run_config=config)
            result = Runner.run_streamed(agent, given, context=context, hooks=observer, run_config=config)
            await _relay(result, on_text)
            return result
    except (ModelBehaviorError, ModelRefusalError) as error:
        raise observer.sending.explained(error) from error.__cause__
    except AttributeError as error:
        if options.variables or not str(error).startswith("'NoneType'"):
            raise
        error.args = (f"{error}. If that is the run context, give the conversation its class: variables=YourClass.",)
        raise
    finally:
        ticket.set(outer)


def conclude(
    state: State, starter: Agent[Any], result: Result, options: Options, observer: Observer, reported: int = 0
) -> tuple[State, Turn]:
    """Add a run to `state`. A resumed run repeats its first `reported` items, which the turn leaves out."""
    items = [item for item in result.new_items if not isinstance(item, ToolApprovalItem)]
    calls = calls_in(items)
    steps = steps_in(items[reported:], calls, observer)
    paused = None
    if result.interruptions:  # Several calls may be waiting. The user is asked about one at a time.
        waiting = result.interruptions[0]
        call_id = waiting.call_id or ""
        call = calls.get(call_id)
        if call is None:
            raise ConversationError(
                f"{waiting.name} needs approval inside an agent that is used as a tool, and a conversation cannot "
                "ask for that. Reach that agent by a handoff instead."
            )
        # The revision never repeats, not even after a reset, so neither does the id.
        id = hashlib.sha256(ascii((state.revision, call_id, call)).encode()).hexdigest()[:12]
        run_state = result.to_state().to_json(context_serializer=lambda _: {})  # The row has the variables already.
        tools = [tool for tool in waiting.agent.tools if isinstance(tool, FunctionTool) and tool.name == call.name]
        schema, captions = tools[0].params_json_schema if tools else {}, options.captions and options.captions(call_id)
        pending = Pending(id, call.name, call.arguments, schema | {"x-captions": captions} if captions else schema)
        paused = Paused(pending, call_id, starter.name, len(state.history), len(items), run_state)
    ended = any(step.kind == "tool" and is_ending(step.name, step.result) for step in steps)
    reply = _reply(steps, result)
    is_empty = not (reply or paused or ended or str(result.final_output or "").strip())
    made = [(item.agent, call) for item in items[reported:] for call in calls_in([item]).values()]
    unused = [
        f"The model gave an argument that is not used: {why}." for each in made for why in unknown_arguments(*each)
    ]
    turn = Turn(
        agent=result.last_agent.name,
        reply=reply,
        calls=tuple(calls_in(items[reported:]).values()),
        variables=options.values(result.context_wrapper.context),
        ended=ended and not paused,
        steps=steps,
        pending=paused.pending if paused else None,
        left_out=observer.sending.left_out,
        notes=(*observer.sending.notes, *unused, *([EMPTY] if is_empty else [])),
    )
    note = {"note": "\n".join(turn.notes)} if turn.notes else {}
    said = [{"role": "assistant", "agent": turn.agent, "text": turn.reply} | note] if turn.reply or note else []
    after = replace(
        state,
        history=[*state.history, *_closed([item.to_input_item() for item in items])],
        variables={**state.variables, **turn.variables},
        active=turn.agent,
        ended=turn.ended,
        paused=paused,
        transcript=[*state.transcript, *said],
    )
    return after, turn


async def _relay(result: RunResultStreaming, on_text: OnText) -> None:
    gap = ""
    has_spoken = False
    try:
        async for event in result.stream_events():
            if event.type != "raw_response_event":
                continue
            if event.data.type == "response.output_text.delta" and event.data.delta:
                on_text(gap + event.data.delta)
                gap, has_spoken = "", True
            elif event.data.type == "response.completed" and has_spoken:
                gap = "\n\n"
    finally:
        if not result.is_complete:
            result.cancel()
    if (task := asyncio.current_task()) and task.cancelling():  # A stream that is cancelled can just stop.
        raise asyncio.CancelledError


def unknown_arguments(agent: Agent[Any], call: Call | Pending) -> list[str]:
    """A complaint about each argument that the tool does not declare. The SDK would drop it in silence."""
    tools = [
        tool.params_json_schema for tool in agent.tools if isinstance(tool, FunctionTool) and tool.name == call.name
    ]
    closed = [
        {"unreadable", *schema.get("properties", {})} for schema in tools if not schema.get("additionalProperties")
    ]
    return [f"{call.name} has no {key!r}" for known in closed for key in call.arguments if key not in known]


def _reply(steps: Sequence[Step], result: Result) -> str:
    """All that was said, since `final_output` misses text beside a call.

    A run may also end on a tool's own words: its result, the `reply` in it, or what is said of a cancelled call.
    """
    said = [step.result for step in steps if step.kind == "message"]
    spoken = [step for step in steps if step.kind != "callback"]
    final = result.final_output
    last = [step.result for step in spoken[-1:] if step.kind == "tool"]
    words = [result.get("reply") if isinstance(result, dict) else result for result in last]
    texts = [text for text in words if text and isinstance(text, str)]
    if isinstance(final, str) and any(text == NOT_RUN or final.endswith(text) for text in texts):
        said.append(final)
    return "\n\n".join(said)


def _closed(items: list[Any]) -> list[Any]:
    """Providers refuse a history in which a call has no result, so a waiting call gets one."""
    answered = {item["call_id"] for item in items if item.get("type") == "function_call_output"}
    waiting = [item for item in items if item.get("type") == "function_call" and item["call_id"] not in answered]
    return items + [{"type": "function_call_output", "call_id": item["call_id"], "output": NOT_RUN} for item in waiting]
