"""The history after a handoff's `input_filter`. The SDK applies one to a single run, and this makes it last."""

from collections.abc import Sequence
from typing import Any

from agents import Agent, Handoff, RunConfig

from ..history import with_results
from ..storage.state import FilteredHistory, State
from .options import Options
from .steps import Result


def history_for(state: State, agent: Agent[Any]) -> list[Any]:
    """The history as this agent may be sent it."""
    if state.filtered is None or agent.name in state.filtered.exempt:
        return state.history
    return [*state.filtered.items, *state.history[state.filtered.covers :]]


def filter_after(
    before: State,
    starter: Agent[Any],
    result: Result,
    handoffs: Sequence[tuple[Agent[Any], Agent[Any]]],
    added: Sequence[Any],
    options: Options,
) -> FilteredHistory | None:
    """The filter that is in force after a run, which made these `handoffs` and `added` some items to the history."""
    old = before.filtered
    is_from_this_run = old is not None and old.covers > len(before.history)  # It was applied before the run paused.
    if old and not is_from_this_run and starter.name in old.exempt:
        old = None
    filters = [(source, target) for source, target in handoffs if _has_filter(source, target, options.run_config)]
    if options.root is None or not (filters or is_from_this_run):
        return old
    exempt = set(old.exempt) if old else {options.root.name, filters[0][0].name}
    seen = with_results(result.to_input_list(mode="normalized"), added)
    exempt -= {target.name for _, target in filters}
    return FilteredHistory(seen, len(before.history) + len(added), sorted(exempt))


def _has_filter(source: Agent[Any], target: Agent[Any], config: RunConfig | None) -> bool:
    handoffs = [each for each in source.handoffs if isinstance(each, Handoff)]
    own = [each.input_filter for each in handoffs if each.agent_name == target.name]
    return any(own) or bool(config and (config.handoff_input_filter or config.handoff_history_mapper))
