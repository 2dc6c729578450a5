"""The saves that record the answer to a card.

Every other turn saves once, at its end. An answer saves up to three times:

1. It closes the card. A double click or a second worker then finds it gone.
2. When a confirmed call ends, it saves the call's outcome, its result and its changes to variables, together.
3. It saves the reply. If that is lost, the first two stand.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..protocol import ConversationBusy
from ..runs import card_outcomes
from ..runs.card_outcomes import CardOutcome, was_not_run
from ..sdk_internals import Json, edit_waiting_call, waiting_call, waiting_function_calls, with_arguments
from ..storage.leases import Lease
from ..storage.state import BUSY, Paused, State, Store, update_row

STALE = "That request is no longer waiting: it was answered already, or a newer message replaced it."


class CardRecord:
    """A conversation's `row` while its card is being answered, and the `outcome` that the row gives for the card."""

    def __init__(self, store: Store, id: str, row: State, paused: Paused) -> None:
        self.store, self.id, self.row, self.paused = store, id, row, paused
        self.outcome: CardOutcome = "started"
        self._waiting_row = row
        self._has_conflict = False  # Whether someone else has saved meanwhile.
        calls = waiting_function_calls(paused.run_state)
        self.is_function_call = bool(calls)
        # The history knows a call inside an agent used as a tool only by the call to that agent.
        self.outer_call: Json | None = calls[0] if len(calls) > 1 else None
        self._call_id = self.outer_call["call_id"] if self.outer_call else paused.call_id
        results = [item["output"] for item in row.history[paused.start :] if self._is_its_result(item)]
        self._earlier_results = [text for text in results if not was_not_run(text)]  # Of that agent's earlier cards.

    @property
    def sentence(self) -> str:
        return card_outcomes.sentence(self.paused.pending, self.outcome)

    def edit(self, arguments: str) -> None:
        """Give the call new arguments: in the paused run, on the card and in the history."""
        paused, row, call = self.paused, self.row, waiting_call(self.paused.run_state)
        card = replace(paused.pending, arguments=json.loads(arguments))
        self.paused = replace(paused, pending=card, run_state=edit_waiting_call(paused.run_state, arguments))
        history = [*row.history[: paused.start], *with_arguments(row.history[paused.start :], call, arguments)]
        filtered = row.filtered and replace(row.filtered, items=with_arguments(row.filtered.items, call, arguments))
        self.row = replace(row, history=history, filtered=filtered)

    async def save_cancelled(self) -> None:
        self.outcome = "cancelled"
        await self._close(card_outcomes.with_outcome(self.row, self.paused.pending, self.outcome))

    async def save_started(self, lease: Lease) -> None:
        await self._close(replace(self._with_outcome(self.row, None), call_lease=lease))

    async def reopen(self) -> bool:
        """Let the card wait again, since nothing ran. Return False if the conversation has gone on meanwhile."""
        try:
            self.row = await self.store.save(self.id, replace(self._waiting_row, revision=self.row.revision))
        except ConversationBusy:
            return False
        return True

    async def save_outcome(self, outcome: CardOutcome, result: Any, changes: Mapping[str, Any]) -> None:
        """Save what the call did over the latest row, since the conversation may have gone on after a Stop."""

        def change(row: State) -> State | None:
            self._has_conflict = self._has_conflict or row.revision != self.row.revision
            if not card_outcomes.transcript_line(row, self.paused.pending.id):  # The conversation has been reset.
                return None
            return replace(self._with_outcome(row, result), variables={**row.variables, **changes}, call_lease=None)

        self.outcome = outcome
        self.row = await update_row(self.store, self.id, change) or self.row

    async def save_reply(self, after: State) -> None:
        if self._has_conflict:
            raise ConversationBusy(BUSY)
        self.row = await self.store.save(self.id, after)

    async def _close(self, closed: State) -> None:
        try:
            self.row = await self.store.save(self.id, closed)
        except ConversationBusy:
            raise ConversationBusy(STALE) from None

    def _with_outcome(self, row: State, result: Any) -> State:
        """The row in which the user's transcript and the model's history both say how far the call has got."""
        output = card_outcomes.RESULTS[self.outcome] if result is None else result
        if self.outer_call:
            output = "\n".join([*self._earlier_results, f"Inside this call, {self.sentence} Its result: {output}"])
        row, start = card_outcomes.with_outcome(row, self.paused.pending, self.outcome), self.paused.start
        if row.filtered and row.filtered.covers > start:
            items = self._with_result(row.filtered.items[::-1], output)[::-1]
            row = replace(row, filtered=replace(row.filtered, items=items))
        return replace(row, history=[*row.history[:start], *self._with_result(row.history[start:], output)])

    def _with_result(self, items: list[Any], output: Any) -> list[Any]:
        first = next((at for at, item in enumerate(items) if self._is_its_result(item)), None)
        return [item | {"output": output} if at == first else item for at, item in enumerate(items)]

    def _is_its_result(self, item: Mapping[str, Any]) -> bool:
        return item.get("type") == "function_call_output" and item["call_id"] == self._call_id
