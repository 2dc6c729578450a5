"""The answer to a card. Its call runs at most once, as it was shown, and is never interrupted."""

import asyncio
import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from agents import Agent, RunState, ToolApprovalItem
from openai import APIError

from course_wire.exchanges.usage import metered
from course_wire.text import replace_lone_surrogates

from .. import background
from ..protocol import Call, ConversationBusy, ConversationError, Pending, ReplyLost, Turn
from ..runs import card_outcomes
from ..runs.filtered_history import history_for
from ..runs.guardrails import TRIPWIRE_ERRORS
from ..runs.mcp_servers import connected, servers_of
from ..runs.options import Options
from ..runs.results import call_of, finish_turn, unknown_arguments
from ..runs.runner import config_for, observer_for, run
from ..runs.turn import STILL_RUNNING, refusal_turn
from ..sdk_internals import ready_to_resume
from ..storage.leases import leased
from ..storage.state import Paused, State, Store
from .card_record import STALE, CardRecord
from .confirmed_call import ConfirmedCall, raising_inner_failures

log = logging.getLogger(__name__)

NO_REPLY = "The reply after it was lost."
STOPPING_SECONDS = 2.0  # How long Stop waits for a confirmed call, before it leaves it to finish by itself.


def waiting_in(state: State, pending_id: str) -> Paused:
    """The paused run of the card with this id. If the card has gone, the error says what became of it."""
    if state.paused and state.paused.pending.id == pending_id:
        return state.paused
    line = card_outcomes.transcript_line(state, pending_id)
    raise ConversationError(f"That request is no longer waiting. {line['note']}" if line else STALE)


async def resolve(
    store: Store,
    id: str,
    agents: Sequence[Agent[Any]],
    options: Options,
    pending_id: str,
    approve: bool,
    edits: Mapping[str, Any] | None = None,
) -> tuple[State, Turn]:
    """Carry on with conversation `id`'s paused run, and save it. `agents` are all that could have been in the run."""
    state = await store.load(id) or State()
    record = CardRecord(store, id, state, waiting_in(state, pending_id))
    if not isinstance(approve, bool):  # The string "no" would count as a yes.
        raise ConversationError(f"`approve` must be True or False, not {approve!r}. The request is still waiting.")
    answer = _Answer(record, {agent.name: agent for agent in agents}, options)
    with metered() as meter:
        turn = await (answer.confirm(edits) if approve else answer.cancel())
    return record.row, replace(turn, usage=meter.total())


@dataclass
class _Answer:
    """One answer to one card."""

    record: CardRecord
    team: Mapping[str, Agent[Any]]
    options: Options
    context: Any = None
    variables: Mapping[str, Any] = field(default_factory=dict)  # As they were before the call.
    call: ConfirmedCall | None = None
    is_saved: bool = False  # Whether the call's outcome has been saved.
    to_cancel: asyncio.Task[Turn] | None = None  # After a Stop, the task to cancel once the outcome is saved.

    async def cancel(self) -> Turn:
        await self.record.save_cancelled()
        try:
            async with connected(servers_of(self._starter)):
                resumed, waiting = await self._restore()
                resumed.reject(waiting, rejection_message=card_outcomes.NOT_RUN)
                return await self._reply(resumed, waiting)
        except Exception as error:  # The user wanted the call cancelled, and it is.
            reason = "" if isinstance(error, APIError) else error  # A provider's message may quote the key.
            log.warning("A card was cancelled, and the reply failed: %s %s", type(error).__name__, reason)
            row, notes = self.record.row, (self.record.sentence, NO_REPLY)
            return Turn(row.active or "", "", variables=self.options.shown(row.variables), notes=notes)

    async def confirm(self, edits: Mapping[str, Any] | None) -> Turn:
        """Run the call in a task of its own, which a Stop cancels only once the call's outcome has been saved."""
        card = self.record.paused.pending
        if unknown := unknown_arguments(card, card.schema):
            raise ConversationError(f"That call cannot run as shown ({unknown[0]}). Cancel it, and ask again.")
        if self.record.row.is_call_running:  # Each call would change its own copy of the variables.
            raise ConversationBusy(STILL_RUNNING)
        if edits and not self.record.is_function_call:
            raise ConversationError("A call to this kind of tool cannot be edited. Confirm it as it is, or cancel it.")
        if edits:
            self.record.edit(_edited(card, edits))
        work = background.start(self._run_call())
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            self.to_cancel = work
            if self.is_saved:
                work.cancel()
            await asyncio.wait([work], timeout=STOPPING_SECONDS)
            raise

    async def _run_call(self) -> Turn:
        async with connected(servers_of(self._starter)):
            resumed, waiting = await self._restore()
            resumed.approve(waiting)
            self.call = call = ConfirmedCall(waiting, self._save_outcome)
            if not self.record.is_function_call:  # It cannot be watched, so it is "started" until the run passes it.
                call.outcome = "started"
            with ExitStack() as held, call.watched():
                await self.record.save_started(held.enter_context(leased()))
                try:
                    return await self._reply(resumed, waiting)
                except BaseException as error:
                    if await self._reopen_or_save(call, held) or not isinstance(error, Exception):
                        raise
                    advice = " There is no need to repeat it." if self.record.outcome == "done" else ""
                    raise ReplyLost(f"{self.record.sentence}{advice} {NO_REPLY}") from error

    async def _save_outcome(self) -> None:
        """Save what the confirmed call did, if that has not been saved yet."""
        if self.call is None or self.is_saved:
            return
        changes = self.options.changes(self.variables, self.context)
        await self.record.save_outcome(self.call.outcome or "blocked", self.call.result, changes)
        self.is_saved = True
        if self.to_cancel:
            self.to_cancel.cancel()

    async def _reopen_or_save(self, call: ConfirmedCall, lease: ExitStack) -> bool:
        """After a failure, reopen the card and return True if nothing ran. Otherwise save what the call did."""

        async def save_later(held: ExitStack) -> None:
            with held:
                await background.keep_trying(self._save_outcome)

        try:
            if call.outcome is None and not self.is_saved and await self.record.reopen():
                return True
            await self._save_outcome()
        except Exception:  # The database is away.
            background.start(save_later(lease.pop_all()))
            raise
        return False

    async def _restore(self) -> tuple[RunState[Any, Any], ToolApprovalItem]:
        """The paused run, and the item in it that the card shows."""
        paused, self.context = self.record.paused, self.options.context(self.record.row)
        self.variables = self.options.values(self.context)
        starter, saved = self._starter, ready_to_resume(paused.run_state)
        # An inner run takes its context from its caller, but the SDK warns unless it has a deserializer for it.
        resumed = await RunState.from_json(starter, saved, context_override=self.context, context_deserializer=dict)
        waiting = resumed.get_interruptions()[0]
        if _as_text(call_of(waiting)) != _as_text(paused.pending):
            raise ConversationError("This card does not show the call that is waiting. Cancel it, and ask again.")
        return resumed, waiting

    async def _reply(self, resumed: RunState[Any, Any], waiting: ToolApprovalItem) -> Turn:
        """Let the run go on, and save how it ends."""
        record, options, starter, start = self.record, self.options, self._starter, self.record.paused.start
        asked = history_for(replace(record.row, history=record.row.history[:start]), starter)
        observer = observer_for(starter, asked, options)
        config, active = config_for(starter, options), self.team[record.row.active or ""]
        if record.is_function_call:
            observer.before_request = self._save_outcome  # The first sign that a guardrail refused the call.
        try:
            with raising_inner_failures(active, record.outer_call) if record.outer_call else nullcontext():
                result = await run(starter, resumed, None, config, options, observer)
            if any(_is_same(each, waiting) for each in result.interruptions):  # So the SDK says of a run that failed.
                raise ConversationError("An agent that is used as a tool failed after the answer to its card.")
            if self.call and not record.is_function_call:
                self.call.outcome = "done"
            elif self.call and self.call.outcome == "done" and self.call.result is None:
                self.call.outcome = "paused"  # It is a call to an agent, which now has a card of its own.
            await self._save_outcome()
            before, earlier = replace(record.row, history=record.row.history[:start]), record.row.history[start:]
            after, turn = await finish_turn(before, starter, result, options, observer, record.paused.reported, earlier)
        except TRIPWIRE_ERRORS:
            await self._save_outcome()
            turn = refusal_turn(record.row, active, options, observer.started)
            return replace(turn, notes=(f"A guardrail stopped the reply. {record.sentence}",))
        await record.save_reply(after)
        needs_note = record.outcome not in ("done", "paused", "cancelled")
        return replace(turn, notes=(record.sentence, *turn.notes)) if needs_note else turn

    @property
    def _starter(self) -> Agent[Any]:
        if self.record.paused.starter not in self.team or self.record.row.active not in self.team:
            raise ConversationError("The agent that made this request is no longer in the team. Cancel it.")
        return self.team[self.record.paused.starter]


def _as_text(call: Call | Pending) -> str:
    """A form in which calls can be compared, even one with a NaN in it."""
    return json.dumps([call.name, call.arguments], sort_keys=True)


def _is_same(one: ToolApprovalItem, other: ToolApprovalItem) -> bool:
    return (one.agent.name, one.call_id, call_of(one)) == (other.agent.name, other.call_id, call_of(other))


def _edited(card: Pending, edits: Mapping[str, Any]) -> str:
    """The call's arguments with the edits laid over them. A wrong edit is refused while it can still be put right."""
    from jsonschema import Draft202012Validator  # Where Jupyter is installed, this takes longer to load than the SDK.

    arguments, fields = {**card.arguments, **edits}, card.schema.get("properties", card.arguments)
    problems = [f"{card.name} has no {key!r}, only {', '.join(fields)}" for key in edits if key not in fields]
    errors = Draft202012Validator(card.schema).iter_errors(arguments)
    faults = [(error.path[0], error.message) for error in errors if error.path and error.path[0] in edits]
    problems += [f"{name}: {message}" for name, message in faults]
    if problems:
        reason = f"That edit does not fit ({'; '.join(problems)}). Correct it and confirm again."
        raise ConversationError(reason, field=faults[0][0] if faults else None)
    return replace_lone_surrogates(json.dumps(arguments, ensure_ascii=False))
