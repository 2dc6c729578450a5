"""One turn, as a function from a conversation's state to its next state. Nothing here saves anything."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from agents import Agent, FunctionTool, Runner, RunResult, RunResultStreaming, RunState, ToolApprovalItem, exceptions
from pydantic_core import to_json

from .callbacks import watch
from .ending import is_ending
from .options import Options
from .sending import Sending
from .state import Paused, State
from .steps import Observer, calls_in, steps_in
from .turns import Call, ConversationEnded, ConversationError, OnText, Pending, Step, Turn
from .window import ticket

NOT_RUN = "Cancelled: the user did not confirm this call, so it did not run."
EMPTY = "The model sent an empty reply."
NOT_KEPT = "A guardrail stopped this turn, so your message was not kept."
TRIPPED = (
    exceptions.InputGuardrailTripwireTriggered,
    exceptions.OutputGuardrailTripwireTriggered,
    exceptions.ToolInputGuardrailTripwireTriggered,
    exceptions.ToolOutputGuardrailTripwireTriggered,
)

Result = RunResult | RunResultStreaming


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
    If a guardrail trips, the turn is `refused` and the state is the one given.
    """
    check_message(state, text)
    history = [*state.history, {"role": "user", "content": text}]
    sent = history if standalone is None else [{"role": "user", "content": standalone}]
    observer, listener = Observer(), on_text if options.may_stream(agent) else None
    try:
        result = await run(agent, sent, options.context(state), options, observer, listener)
    except TRIPPED:
        return state, refused(state, agent, options, observer)
    asked = replace(state, history=history, transcript=[*state.transcript, {"role": "user", "text": text}])
    after, turn = conclude(asked, agent, result, options, observer)
    if on_text and not listener and turn.reply:
        on_text(turn.reply)
    return after, turn


answer = run_turn  # Its released name.


def refused(state: State, agent: Agent[Any], options: Options, observer: Observer, note: str = NOT_KEPT) -> Turn:
    """The turn for a tripped guardrail. It names any tools that had run, and holds nothing that the model wrote."""
    calls, variables = tuple(Call(name, {}) for name in observer.started), options.values(options.context(state))
    turn = Turn(agent.name, options.refusal, calls, variables, pending=state.pending, notes=(note,))
    return replace(turn, usage=observer.usage, refused=True)


async def run(
    agent: Agent[Any],
    given: list[Any] | RunState[Any, Any],
    context: Any,
    options: Options,
    observer: Observer,
    on_text: OnText | None = None,
) -> Result:
    """Call the SDK's Runner. It streams only if someone is listening."""

    def handle(handler: Any, failure: Any) -> Any:
        observer.handled = True
        return handler(failure)

    config, outer = options.config(agent), ticket.get()
    config.call_model_input_filter = observer.sending = Sending(options.window, config.call_model_input_filter)
    handlers = {kind: partial(handle, handler) for kind, handler in (options.error_handlers or {}).items()}
    how: dict[str, Any] = {"run_config": config, "max_turns": options.max_turns, "error_handlers": handlers}
    try:
        with watch(observer.callbacks.append):
            if on_text is None:
                return await Runner.run(agent, given, context=context, hooks=observer, **how)
            result = Runner.run_streamed(agent, given, context=context, hooks=observer, **how)
            await _relay(result, on_text)
            return result
    except (exceptions.ModelBehaviorError, exceptions.ModelRefusalError) as error:
        raise observer.sending.explained(error) from error.__cause__
    except AttributeError as error:
        if options.variables or options.supplied is not None or not str(error).startswith("'NoneType'"):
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
        # A row's revision never repeats, not even after a reset, so neither does the id.
        id = hashlib.sha256(ascii((state.revision, call_id, call)).encode()).hexdigest()[:12]
        run_state = result.to_state().to_json(context_serializer=lambda _: {})  # The row has the variables already.
        run_state["context"]["context"] = {}  # The SDK writes out a context that is a dict, whatever the serializer.
        schema, captions = schema_of(waiting.agent, call.name), options.captions and options.captions(call_id)
        pending = Pending(id, call.name, call.arguments, schema | {"x-captions": captions} if captions else schema)
        paused = Paused(pending, call_id, starter.name, len(state.history), len(items), run_state)
    ended = any(step.kind == "tool" and is_ending(step.name, step.result) for step in steps)
    reply = _reply(steps, result, observer.handled)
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
        output=result.final_output,
        usage=result.context_wrapper.usage,
    )
    note = {"note": "\n".join(turn.notes)} if turn.notes else {}
    said = [{"role": "assistant", "agent": turn.agent, "text": turn.reply} | note] if turn.reply or note else []
    after = replace(
        state,
        history=[*state.history, *_closed([item.to_input_item() for item in items])],
        variables=options.stored({**state.variables, **turn.variables}),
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


def schema_of(agent: Agent[Any], name: str) -> dict[str, Any]:
    """The schema of a function tool's arguments. For any other kind of tool it is empty."""
    return next((t.params_json_schema for t in agent.tools if isinstance(t, FunctionTool) and t.name == name), {})


def unknown_arguments(agent: Agent[Any], call: Call | Pending) -> list[str]:
    """A complaint about each argument that the tool does not declare. The SDK would drop it in silence."""
    schema = schema_of(agent, call.name)
    known = {"unreadable", *schema.get("properties", {})}
    is_closed = schema and not schema.get("additionalProperties")
    return [f"{call.name} has no {key!r}" for key in call.arguments if is_closed and key not in known]


def _reply(steps: Sequence[Step], result: Result, handled: bool) -> str:
    """All that was said, since `final_output` misses text beside a call.

    A run may also end on a tool's own words: its result, the `reply` in it, or what is said of a cancelled call.
    An error handler's output takes the place of all that.
    """
    final = result.final_output
    if handled:
        return final if isinstance(final, str) else to_json(final).decode()
    said = [step.result for step in steps if step.kind == "message"]
    spoken = [step for step in steps if step.kind != "callback"]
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
