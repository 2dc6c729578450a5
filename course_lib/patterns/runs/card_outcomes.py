"""What became of a confirm card: the line that says so in the transcript, and what the model is told."""

import json
from dataclasses import replace
from typing import Any, Literal

from ..protocol import Pending
from ..storage.state import State

CardOutcome = Literal["started", "paused", "done", "failed", "blocked", "cancelled", "lapsed"]

# The results that the model is given for a call that has none of its own.
NOT_RUN = "Cancelled: the user did not confirm this call, so it did not run."
RESULTS: dict[CardOutcome, str] = {
    "started": "The user confirmed this call and it was started, but its result is not known. Do not repeat it.",
    "paused": "The user confirmed this call and it was started, but it has not finished.",
    "done": "The user confirmed this call and it ran, but its result was withheld. Do not repeat it.",
    "failed": "The user confirmed this call and it was started, but it failed.",
    "blocked": "The user confirmed this call, but it was stopped before it began, so it did not run.",
}

_SENTENCES: dict[CardOutcome, str] = {
    "started": "{name} was confirmed{values}, and has not reported back. It may have run: check before you ask again.",
    "paused": "{name} was confirmed{values}, and then asked for a yes to a call of its own.",
    "done": "{name} was carried out{values}.",
    "failed": "{name} was confirmed{values}, but it failed. Check whether it changed anything before you ask again.",
    "blocked": "{name} was confirmed{values}, but was stopped before it began, so it did not run.",
    "cancelled": "{name} was cancelled{values}, so it did not run.",
    "lapsed": "{name} was not carried out{values}: a new message came in place of Confirm or Cancel.",
}
_LONGEST_VALUE = 80


def was_not_run(output: object) -> bool:
    """Whether a call's result says that it was cancelled. Stored histories hold this wording, so it cannot change."""
    return output == NOT_RUN


def sentence(card: Pending, outcome: CardOutcome) -> str:
    values = ", ".join(f"{name}: {_shown(value)}" for name, value in card.arguments.items())
    text = _SENTENCES[outcome].format(name=card.name, values=f" ({values})" if values else "")
    return "".join(each if each.isprintable() or each.isspace() else ascii(each)[1:-1] for each in text)


def with_outcome(state: State, card: Pending, outcome: CardOutcome) -> State:
    """The state with a line for the card: a new one, which takes the card away, or its earlier line rewritten."""
    line = {"role": "assistant", "agent": state.active or "", "text": "", "note": sentence(card, outcome)}
    line |= {"card": card.id, "outcome": outcome}
    if earlier := transcript_line(state, card.id):
        line["agent"] = earlier["agent"]
        return replace(state, transcript=[line if each is earlier else each for each in state.transcript])
    return replace(state, transcript=[*state.transcript, line], paused=None)


def lapsed(state: State) -> tuple[State, tuple[str, ...]]:
    """The state in which a new message has taken the place of any waiting card, and the notes that say so."""
    if state.pending is None:
        return state, ()
    return with_outcome(state, state.pending, "lapsed"), (sentence(state.pending, "lapsed"),)


def transcript_line(state: State, card_id: str) -> dict[str, str] | None:
    return next((line for line in reversed(state.transcript) if line.get("card") == card_id), None)


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
