"""The JSON of stored conversations: one of them whole, or a page of a user's list."""

import time
from datetime import UTC, datetime
from typing import Any

from course_wire.history import split_turns

from ...display.safe_markdown import plain_html, to_html
from ...display.view import clip
from ...patterns.runs.card_outcomes import was_not_run
from ...patterns.storage.state import State, StoredRow, StoreError
from .attachments import drawn_charts
from .errors import OutageAwareStore
from .refs import ISSUED_ID, ConversationRef, owner_name
from .schemas import Waiting
from .turn_runner import TurnRunner, live_lease
from .turn_task import Json

MAX_TITLE_LENGTH = 80


async def conversation(runner: TurnRunner, ref: ConversationRef, message_id: str | None) -> Json:
    state = await runner.read(ref)
    withheld = set(state.withheld)
    return {
        "id": ref.id,
        "agent": state.active,
        "variables": state.variables,
        "ended": state.ended,
        "pending": state.pending and Waiting.model_validate(state.pending, from_attributes=True).model_dump(),
        "form": state.pending and state.pending.schema,
        "transcript": state.transcript,
        "html": [None if line["role"] == "user" else to_html(line["text"]) for line in state.transcript],
        "user_html": [plain_html(line["text"]) if line["role"] == "user" else None for line in state.transcript],
        "calls": [_calls(items, withheld) for items in split_turns(state.history)],
        "charts": drawn_charts(state),
        "undo": state.undoable and {"id": state.undoable.id, "line": state.undoable.line},
        "running": _running(runner, state),
        "turn": state.receipts.get(message_id or "", {}).get("turn"),
    }


async def conversation_list(store: OutageAwareStore, user: object, limit: int, cursor: str | None) -> Json:
    """A page of the list. A cursor is the date and id of a page's last row, so that no change shifts the next page."""
    owner = owner_name(user)
    created, _, id = (cursor or "").partition("-")
    rows = await store.newest(owner, limit + 1, (int(created), f"{owner}/{id}") if cursor else None)
    listed = [_summary(row) for row in rows[:limit]]
    after = f"{rows[limit - 1].created}-{listed[-1]['id']}" if len(rows) > limit else None
    return {"conversations": [each for each in listed if ISSUED_ID.fullmatch(each["id"])], "next": after}


def _summary(row: StoredRow) -> Json:
    try:
        state = State.loads(row.text)
    except StoreError:  # One damaged row must not hide the others, and its user can still delete it.
        state = State()
    title = clip(next((line["text"] for line in state.transcript if line["role"] == "user"), ""), MAX_TITLE_LENGTH)
    created = datetime.fromtimestamp(row.created / 1e6, UTC).isoformat(timespec="seconds") if row.created else None
    return {"id": row.id.rpartition("/")[2], "title": title, "created": created, "ended": state.ended}


def _running(runner: TurnRunner, state: State) -> Json | None:
    """The turn in progress. Only its worker has the words, and not the row, since a guardrail may yet refuse them."""
    if not (lease := live_lease(state)):
        return None
    turn = runner.running.get(lease.token)
    text, words = (getattr(turn.request, "text", None), "".join(turn.pieces)) if turn else (None, "")
    return {"message_id": lease.message_id, "text": text, "words": words, "seconds": max(0, time.time() - lease.began)}


def _calls(items: list[Any], withheld: set[str]) -> list[dict[str, str]]:
    """The calls in one turn of a history, but for any that still waits or was cancelled."""
    not_run = {item["call_id"] for item in items if was_not_run(item.get("output"))}
    made = [item for item in items if item.get("type") == "function_call" and item["call_id"] not in not_run]
    return [
        {"name": item["name"], "arguments": "{}" if item["call_id"] in withheld else item["arguments"]} for item in made
    ]
