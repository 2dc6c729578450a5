"""One turn, as a function from a conversation's state to its next state. Nothing here saves anything."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agents import Agent, RunContextWrapper, exceptions

from course_wire.exchanges.usage import metered

from ..protocol import Call, ConversationBusy, ConversationEnded, ConversationError, OnText, Turn
from ..storage.state import State
from ..team import check_tools
from . import card_outcomes, guardrails
from .filtered_history import history_for
from .guardrails import TRIPWIRE_ERRORS, InputCheck
from .mcp_servers import connected, servers_of
from .options import Options
from .results import finish_turn
from .runner import config_for, observer_for, run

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
        except TRIPWIRE_ERRORS:
            return replace(refusal_turn(state, agent, options), usage=meter.total())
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
    unchecked = [] if guarded else guardrails.on_input(options)
    config.input_guardrails = [each for each in unchecked if each not in agent.input_guardrails]
    observer = observer_for(agent, sent, options)
    if state.is_call_running:
        observer.before_tool = _refuse_tools
    listener = None if guardrails.checks_output(agent, options) else on_text  # Words on a screen cannot be taken back.
    with metered() as meter:
        try:
            async with connected(servers_of(agent)):
                result = await run(agent, sent, options.context(state), config, options, observer, listener)
            after, turn = await finish_turn(asked, agent, result, options, observer)
        except TRIPWIRE_ERRORS:
            return state, replace(refusal_turn(state, agent, options, observer.started), usage=meter.total())
    if on_text and not listener and turn.reply:
        on_text(turn.reply)
    return after, replace(turn, notes=(*notes, *turn.notes), usage=meter.total())


def _refuse_tools() -> None:
    """Stop any tool from running, while a call that outlasted a Stop is changing its own copy of the variables."""
    raise StillRunning(STILL_RUNNING)


def refusal_turn(state: State, agent: Agent[Any], options: Options, tools_run: Sequence[str] = ()) -> Turn:
    """The turn for a tripped guardrail. It names any tools that had run, and holds nothing that the model wrote."""
    calls = tuple(Call(name, {}) for name in tools_run)
    variables = options.shown(options.values(options.context(state)))
    return Turn(agent.name, options.refusal, calls, variables, pending=state.pending, notes=(NOT_KEPT,), refused=True)
