"""Answering a call that waits for the user's yes, so that it runs at most once.

Every other turn saves once, at its end. An approved call cannot be taken back, so here we save first as well: that
claims the approval, and a double click or a second worker finds it gone.
"""

import asyncio
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agents import Agent, RunState

from .history import whole_characters
from .options import Options
from .running import NOT_RUN, TRIPPED, conclude, refused, run, schema_of, unknown_arguments
from .state import Paused, State, Store
from .steps import Observer
from .turns import ConversationBusy, ConversationError, Turn

STALE = "That request is no longer waiting: it was answered already, or a newer message replaced it."
STARTED = "The user confirmed this call and it was started, but its result is not known. Do not repeat it."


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
    state = await store.load(id)
    if state is None or state.paused is None or state.paused.pending.id != pending_id:
        raise ConversationError(STALE)
    if not isinstance(approve, bool):  # The string "no" would count as a yes.
        raise ConversationError(f"`approve` must be True or False, not {approve!r}. The request is still waiting.")
    paused, active = state.paused, state.active or ""
    by_name = {agent.name: agent for agent in agents}
    if paused.starter not in by_name or active not in by_name:
        raise ConversationError("The agent that made this request is no longer in the team. Send your message again.")
    starter, history, run_json = by_name[paused.starter], state.history, paused.run_state
    if approve and (unknown := unknown_arguments(by_name[active], paused.pending)):
        raise ConversationError(f"That call cannot run as shown ({unknown[0]}). Cancel it, and ask again.")
    if approve and edits:
        arguments = _edited(paused, edits, by_name[active])
        history, run_json = (_with_arguments(data, paused.call_id, arguments) for data in (history, run_json))
        run_json.get("context", {}).get("tool_invocations", {}).pop(paused.call_id, None)
    run_json["context"]["usage"] = {}  # The turn that paused has reported it.
    run_state = await RunState.from_json(starter, run_json, context_override=options.context(state))
    waiting = next(item for item in run_state.get_interruptions() if item.call_id == paused.call_id)
    observer = Observer()

    async def finish(base: State) -> tuple[State, Turn]:
        try:
            result = await run(starter, run_state, None, options, observer)
        except TRIPPED:  # The card has had its answer, so that much is kept.
            has_run = approve and paused.pending.name in observer.started
            outcome = str(observer.results.get(paused.call_id, STARTED)) if has_run else NOT_RUN
            kept = replace(base, paused=None, history=_with_result(base.history, paused.call_id, STARTED, outcome))
            note = f"A guardrail stopped the reply. {paused.pending.name} {'had' if has_run else 'did not'} run."
            return await store.save(id, kept), refused(kept, by_name[active], options, observer, note)
        before = replace(base, history=history[: paused.start])
        after, turn = conclude(before, starter, result, options, observer, paused.reported)
        return await store.save(id, after), turn

    if not approve:
        run_state.reject(waiting, rejection_message=NOT_RUN)
        return await finish(state)

    run_state.approve(waiting)
    try:
        claim = replace(state, paused=None, history=_with_result(history, paused.call_id, NOT_RUN, STARTED))
        claimed = await store.save(id, claim)
    except ConversationBusy:
        raise ConversationBusy(STALE) from None
    try:
        return await finish(claimed)
    except BaseException as error:
        if not observer.started:
            with suppress(ConversationBusy):  # Nothing ran, so the request can wait again.
                await asyncio.shield(store.save(id, replace(state, revision=claimed.revision)))
            raise
        if paused.call_id not in observer.results:
            raise
        await asyncio.shield(_keep_result(store, id, paused.call_id, str(observer.results[paused.call_id])))
        if not isinstance(error, Exception):
            raise
        raise ConversationError(
            f"{paused.pending.name} was carried out, but the reply after it was lost. There is no need to repeat it."
        ) from error


def _edited(paused: Paused, edits: Mapping[str, Any], agent: Agent[Any]) -> str:
    """The call's arguments with the edits laid over them. A wrong edit is refused while it can still be put right."""
    from jsonschema import Draft202012Validator  # Where Jupyter is installed, this takes longer to load than the SDK.

    name, arguments = paused.pending.name, {**paused.pending.arguments, **edits}
    schema = schema_of(agent, name)
    fields = schema.get("properties", {}) if schema else paused.pending.arguments
    problems = [f"{name} has no {key!r}, only {', '.join(fields)}" for key in edits if key not in fields]
    errors = Draft202012Validator(schema).iter_errors(arguments)
    problems += [f"{error.path[0]}: {error.message}" for error in errors if error.path and error.path[0] in edits]
    if problems:
        raise ConversationError(f"That edit does not fit ({'; '.join(problems)}). Correct it and confirm again.")
    return whole_characters(json.dumps(arguments, ensure_ascii=False))


def _with_arguments(data: Any, call_id: str, arguments: str) -> Any:
    """A copy of some JSON in which that call has new arguments. The SDK has no way to edit a call before approval."""
    if isinstance(data, list):
        return [_with_arguments(value, call_id, arguments) for value in data]
    if not isinstance(data, dict):
        return data
    if data.get("call_id") == call_id and "arguments" in data:
        return data | {"arguments": arguments}
    return {key: _with_arguments(value, call_id, arguments) for key, value in data.items()}


def _with_result(history: list[Any], call_id: str, old: str, new: str) -> list[Any]:
    return [
        item | {"output": new} if item.get("call_id") == call_id and item.get("output") == old else item
        for item in history
    ]


async def _keep_result(store: Store, id: str, call_id: str, result: str) -> None:
    """The tool ran though the turn failed. Tell the history so, whatever has been said since."""
    while state := await store.load(id):
        with suppress(ConversationBusy):
            await store.save(id, replace(state, history=_with_result(state.history, call_id, STARTED, result)))
            return
