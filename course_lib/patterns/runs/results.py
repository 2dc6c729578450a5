"""A finished or paused run, as a `Turn` and the conversation's next state."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agents import Agent, FunctionTool, MessageOutputItem, RunItem, ToolApprovalItem, ToolCallOutputItem, ToolOriginType
from pydantic_core import to_json, to_jsonable_python

from course_wire.history import text_of

from ..ending import is_ending
from ..history import with_results
from ..protocol import Call, Pending, Step, Turn
from ..sdk_internals import waiting_tool_schema, without_contexts
from ..storage.state import Paused, State
from .card_outcomes import NOT_RUN, was_not_run
from .filtered_history import filter_after
from .guardrails import OutputCheck, Paragraphs
from .options import Options
from .steps import Observer, Result, arguments_of, calls_in, steps_in

EMPTY = "The model sent an empty reply."
UNCHECKED = "Some words were left out of this reply, because a guardrail could not check them."


async def finish_turn(
    state: State,
    starter: Agent[Any],
    result: Result,
    options: Options,
    observer: Observer,
    reported: int = 0,
    earlier: Sequence[Any] = (),
) -> tuple[State, Turn]:
    """Check what a run would show, and add the run to `state`. If a guardrail trips, the SDK's exception is raised.

    A resumed run repeats its first `reported` items, which the turn leaves out. `earlier` is what the history held of
    that run: a call that still has no result keeps the one that it had there.
    """
    items = [item for item in result.new_items if not isinstance(item, ToolApprovalItem)]
    new = items[reported:]
    paused = _paused(state, starter, result, options, len(items)) if result.interruptions else None
    check = OutputCheck(result, options)
    said = _paragraphs(new, steps_in(new, calls_in(items), observer), result, observer.handled)
    shown = await check.reply(said)
    withheld = await _withheld(check, state, new, paused)
    calls = {id: Call(call.name, {}) if id in withheld else call for id, call in calls_in(items).items()}
    dropped = [words for agent, words in said if (agent, words) not in shown]
    hidden = await _refused_answers(check, new)
    steps = [step for step in steps_in(new, calls, observer) if step.result not in dropped]
    steps = [replace(step, result=None) if step.result in hidden else step for step in steps]
    steps = [await _without_refused_chart(check, step) for step in steps]
    ended = any(step.kind == "tool" and is_ending(step.name, step.result) for step in steps)
    notes = [*observer.trimmer.notes, *_unused_arguments(new, withheld), *([UNCHECKED] if dropped else [])]
    if not (said or paused or ended or str(result.final_output or "").strip()):
        notes.append(EMPTY)
    context = result.context_wrapper.context
    turn = Turn(
        agent=result.last_agent.name,
        reply="\n\n".join(words for _, words in shown),
        calls=tuple(calls[id] for id in calls_in(new)),
        variables=options.shown(options.values(context)),
        ended=ended and not paused,
        steps=tuple(steps),
        pending=paused.pending if paused else None,
        left_out=observer.trimmer.left_out,
        notes=tuple(notes),
        output=result.final_output,
    )
    note = {"note": "\n".join(notes)} if notes else {}
    lines = [{"role": "assistant", "agent": turn.agent, "text": turn.reply} | note] if turn.reply or note else []
    added = with_results([item.to_input_item() for item in items], earlier, NOT_RUN)
    after = replace(
        state,
        history=[*state.history, *added],
        variables=options.merged(state.variables, context),
        active=turn.agent,
        ended=turn.ended,
        paused=paused,
        transcript=[*state.transcript, *lines],
        filtered=filter_after(state, starter, result, observer.handoffs, added, options),
        withheld=[*state.withheld, *withheld],
    )
    return after, turn


def unknown_arguments(call: Call | Pending, schema: Mapping[str, Any]) -> list[str]:
    """A complaint about each argument that the tool's schema does not declare. The SDK would drop it in silence."""
    known = {"unreadable", *schema.get("properties", {})}
    is_closed = "properties" in schema and not schema.get("additionalProperties")
    return [f"{call.name} has no {key!r}" for key in call.arguments if is_closed and key not in known]


def call_of(waiting: ToolApprovalItem) -> Call:
    """The call that a yes to this item would run."""
    raw = to_jsonable_python(waiting.raw_item)
    if action := raw.get("action") or raw.get("operation"):  # A shell or patch tool has this in place of arguments.
        return Call(waiting.name or raw["type"], {name: value for name, value in action.items() if value is not None})
    return Call(waiting.name or raw["type"], arguments_of(waiting.arguments))


def _paused(state: State, starter: Agent[Any], result: Result, options: Options, reported: int) -> Paused:
    """The paused run, with a card for its first waiting call. The user is asked about one at a time."""
    waiting = result.interruptions[0]
    call, call_id = call_of(waiting), waiting.call_id or ""
    # A row's revision never repeats, not even after a reset, so neither does the id.
    id = hashlib.sha256(ascii((state.revision, call_id, call)).encode()).hexdigest()[:12]
    run = without_contexts(result.to_state().to_json(context_serializer=lambda _: {}))  # The row has the variables.
    schema = waiting_tool_schema(run)
    captions = options.captions and options.captions(call_id)
    pending = Pending(id, call.name, call.arguments, schema | {"x-captions": captions} if captions else schema)
    return Paused(pending, call_id, starter.name, len(state.history), reported, run)


async def _withheld(check: OutputCheck, state: State, items: Sequence[RunItem], paused: Paused | None) -> list[str]:
    """The ids of calls whose arguments a guardrail refuses. A card must show its own, so that trips."""
    # The user's own words need no check, and nor do the names that a tool declares.
    user_text = "\n".join(line["text"] for line in state.transcript if line["role"] == "user")
    if paused:
        known = "\n".join([user_text, *paused.pending.schema.get("properties", {})])
        if tripped := await check.tripwire_for(paused.pending.arguments, check.result.interruptions[0].agent, known):
            raise tripped
    card = paused and Call(paused.pending.name, paused.pending.arguments)
    withheld = []
    for id, call, agent in _calls_by(items):
        known = "\n".join([user_text, *_schema_of(agent, call.name).get("properties", {})])
        if call != card and await check.tripwire_for(call.arguments, agent, known):
            withheld.append(id)
    return withheld


async def _refused_answers(check: OutputCheck, items: Sequence[RunItem]) -> list[Any]:
    """What agents used as tools have answered, where a guardrail refuses it. A turn's steps would show it."""
    results = [item for item in items if isinstance(item, ToolCallOutputItem)]
    answers = [item for item in results if item.tool_origin and item.tool_origin.type == ToolOriginType.AGENT_AS_TOOL]
    texts = [(item.agent, to_jsonable_python(item.output, fallback=str)) for item in answers]
    return [answer for agent, answer in texts if await check.tripwire_for(answer, agent, "")]


async def _without_refused_chart(check: OutputCheck, step: Step) -> Step:
    """A tool's `chart` is shown beside the reply, so the same guardrails read its words and numbers."""
    if step.kind != "tool" or not isinstance(step.result, Mapping) or "chart" not in step.result:
        return step
    chart = to_jsonable_python(step.result["chart"], fallback=str)
    if not await check.tripwire_for(chart, check.result.last_agent, ""):
        return step
    return replace(step, result={name: value for name, value in step.result.items() if name != "chart"})


def _unused_arguments(items: Sequence[RunItem], withheld: Sequence[str]) -> list[str]:
    made = [(call, _schema_of(agent, call.name)) for id, call, agent in _calls_by(items) if id not in withheld]
    return [f"The model gave an argument that is not used: {why}." for each in made for why in unknown_arguments(*each)]


def _calls_by(items: Sequence[RunItem]) -> list[tuple[str, Call, Agent[Any]]]:
    return [(id, call, item.agent) for item in items for id, call in calls_in([item]).items()]


def _schema_of(agent: Agent[Any], name: str) -> dict[str, Any]:
    """The schema of a function tool's arguments. For any other kind of tool it is empty."""
    return next((t.params_json_schema for t in agent.tools if isinstance(t, FunctionTool) and t.name == name), {})


def _paragraphs(items: Sequence[RunItem], steps: Sequence[Step], result: Result, handled: bool) -> Paragraphs:
    """All that was said, since `final_output` misses text beside a call.

    A run may also end on a tool's own words: its result, the `reply` in it, or what is said of a cancelled call.
    An error handler's output takes the place of all that.
    """
    final = result.final_output
    if handled:
        text = final if isinstance(final, str) else to_json(final).decode()
        return [(result.last_agent, text)] if text else []
    messages: list[Any] = [item for item in items if isinstance(item, MessageOutputItem)]
    said = [(item.agent, text) for item in messages if (text := text_of(item.to_input_item())).strip()]
    spoken = [step for step in steps if step.kind != "callback"]
    last = [step.result for step in spoken[-1:] if step.kind == "tool"]
    words = [result.get("reply") if isinstance(result, dict) else result for result in last]
    texts = [text for text in words if text and isinstance(text, str)]
    if isinstance(final, str) and any(was_not_run(text) or final.endswith(text) for text in texts):
        said.append((result.last_agent, final))
    return said
