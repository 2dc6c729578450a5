"""One turn, as a function from a conversation's state to its next state. Nothing here saves anything."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Any

from agents import Agent, ModelSettings, RunConfig, RunContextWrapper, Runner, RunResultStreaming, RunState, exceptions

from course_wire.exchanges.usage import count_run, metered
from course_wire.window import trim_report

from ..callbacks.chain import watch
from ..storage.state import State
from ..team import check_tools, members
from ..turns import Call, ConversationBusy, ConversationEnded, ConversationError, OnText, Turn
from . import card_outcomes, guardrails
from .filtered_history import history_for
from .guardrails import TRIPPED, InputCheck
from .mcp_servers import connected, servers_of
from .model_input import Sending
from .options import Options
from .results import Result, conclude
from .steps import Observer

NOT_KEPT = "A guardrail stopped this turn, so your message was not kept."
STILL_RUNNING = "The call that you confirmed is still running, and no other can start before it ends. Try again then."


class StillRunning(ConversationBusy, exceptions.AgentsException):
    """A confirmed call has not ended yet. The SDK lets an error of its own class through unchanged."""


def check_message(state: State, text: str) -> None:
    """Refuse a message that cannot be answered, before any model is asked."""
    if state.ended:
        raise ConversationEnded("This conversation has ended. Start a new one to say more.")
    if not isinstance(text, str) or not text.strip():
        raise ConversationError("The message has no text in it. Write something, then send it.")


async def guard_message(state: State, agent: Agent[Any], text: str, options: Options) -> Turn | None:
    """Check a message, and run the conversation's input guardrails on it. Return the refusal if one trips, or None.

    Call this before a router sees the message, and then pass `guarded=True` to `run_turn`.
    """
    check_message(state, text)
    check = InputCheck([*history_for(state, agent), {"role": "user", "content": text}])
    with metered() as meter:
        try:
            await check.run(guardrails.on_input(options), RunContextWrapper(options.context(state)), agent)
        except TRIPPED:
            return replace(refused(state, agent, options, Observer()), usage=meter.total())
    return None


async def run_turn(
    state: State,
    agent: Agent[Any],
    text: str,
    options: Options,
    on_text: OnText | None = None,
    standalone: str | None = None,
    *,
    guarded: bool = False,
) -> tuple[State, Turn]:
    """Let `agent` answer `text`, and return the conversation's next state and the `Turn`. Nothing is saved.

    It is the middle of a conversation's `send`. Given `standalone`, the agent sees that alone. A pending call lapses.
    If a guardrail trips, the turn is `refused` and the state is the one given. `guarded` says that `guard_message`
    has passed the text already.
    """
    check_message(state, text)
    check_tools(agent)
    message = {"role": "user", "content": text}
    sent = [*history_for(state, agent), message] if standalone is None else [message | {"content": standalone}]
    asked, notes = card_outcomes.lapsed(state)
    said = [*asked.transcript, {"role": "user", "text": text}]
    asked = replace(asked, history=[*state.history, message], transcript=said)
    config = config_for(agent, options)
    unchecked = [each for each in guardrails.on_input(options) if each not in agent.input_guardrails and not guarded]
    config.input_guardrails = unchecked
    observer = observer_for(agent, sent, options)
    if state.is_call_running:
        observer.before_tool = _refuse_tools
    listener = None if guardrails.checks_output(agent, options) else on_text  # Words on a screen cannot be taken back.
    with metered() as meter:
        try:
            async with connected(servers_of(agent)):
                result = await run(agent, sent, options.context(state), config, options, observer, listener)
            after, turn = await conclude(asked, agent, result, options, observer)
        except TRIPPED:
            return state, replace(refused(state, agent, options, observer), usage=meter.total())
    if on_text and not listener and turn.reply:
        on_text(turn.reply)
    return after, replace(turn, notes=(*notes, *turn.notes), usage=meter.total())


def _refuse_tools() -> None:
    """A call that outlasted a Stop is changing its own copy of the variables, so no other tool may run meanwhile."""
    raise StillRunning(STILL_RUNNING)


answer = run_turn  # The name that the first release's lesson 15 imports.


def refused(state: State, agent: Agent[Any], options: Options, observer: Observer) -> Turn:
    """The turn for a tripped guardrail. It names any tools that had run, and holds nothing that the model wrote."""
    calls = tuple(Call(name, {}) for name in observer.started)
    variables = options.shown(options.values(options.context(state)))
    return Turn(agent.name, options.refusal, calls, variables, pending=state.pending, notes=(NOT_KEPT,), refused=True)


def config_for(agent: Agent[Any], options: Options) -> RunConfig:
    """A copy of the conversation's run config, for one run. A stream reports its usage only if asked."""
    config = replace(options.run_config or RunConfig())
    if all(each.model_settings.include_usage is not False for each in members(agent)):
        config.model_settings = ModelSettings(include_usage=True).resolve(config.model_settings)
    return config


def observer_for(starter: Agent[Any], items: list[Any], options: Options) -> Observer:
    """A run's hooks. An agent that is handed the conversation checks the turn's `items` before it is sent them."""
    observer, passed = Observer(), [*guardrails.on_input(options), *starter.input_guardrails]
    observer.before_handoff = InputCheck(items, passed).before_handoff
    return observer


async def run(
    agent: Agent[Any],
    given: list[Any] | RunState[Any, Any],
    context: Any,
    config: RunConfig,
    options: Options,
    observer: Observer,
    on_text: OnText | None = None,
) -> Result:
    """Call the SDK's Runner. It streams only if someone is listening."""

    def handle(handler: Any, failure: Any) -> Any:
        observer.handled = True
        return handler(failure)

    outer = trim_report.get()
    config.call_model_input_filter = observer.sending = Sending(options.window, config.call_model_input_filter)
    handlers = {kind: partial(handle, handler) for kind, handler in (options.error_handlers or {}).items()}
    how: dict[str, Any] = {"run_config": config, "max_turns": options.max_turns, "error_handlers": handlers}
    try:
        with watch(observer.callbacks.append), guardrails.blocking_input(agent, config):
            result: Result
            if on_text is None:
                result = await Runner.run(agent, given, context=context, hooks=observer, **how)
            else:
                result = Runner.run_streamed(agent, given, context=context, hooks=observer, **how)
                await _relay(result, on_text)
        observer.usage = result.context_wrapper.usage
        return result
    except (exceptions.ModelBehaviorError, exceptions.ModelRefusalError) as error:
        raise observer.sending.explained(error, not guardrails.checks_output(agent, options)) from error.__cause__
    except AttributeError as error:
        if options.variables or options.supplied is not None or not str(error).startswith("'NoneType'"):
            raise
        error.args = (f"{error}. If that is the run context, give the conversation its class: variables=YourClass.",)
        raise
    finally:
        trim_report.set(outer)
        count_run(observer.usage)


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
