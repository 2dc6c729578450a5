"""The schemas of requests and responses. FastAPI validates with them, and writes the OpenAPI docs from them."""

from typing import Any

from pydantic import BaseModel, Field, StrictBool

from ...patterns.protocol import Call
from .errors import MESSAGES
from .middleware import BODY_LIMIT

MAX_ID_LENGTH = 200


class Text(BaseModel):
    text: str = Field(pattern=r"\S", examples=["Hello"])


class Message(Text):
    message_id: str | None = Field(
        None,
        min_length=1,
        max_length=MAX_ID_LENGTH,
        description="Chosen by the caller. The same id again gets the same turn, and runs nothing.",
    )


class Decision(BaseModel, extra="forbid"):  # With `edits` misspelt, the call would run unedited.
    pending_id: str
    approve: StrictBool
    edits: dict[str, Any] | None = None


class Undo(BaseModel):
    undo_id: str = Field(description="The `id` of the conversation's `undo`.")


TurnRequest = Message | Decision | Undo


class Created(BaseModel):
    id: str = Field(description="It opens the conversation: to its user, or with no users, to whoever knows it.")


class Waiting(BaseModel):
    id: str
    name: str
    arguments: dict[str, Any]


class Reply(BaseModel):
    agent: str
    reply: str
    calls: list[Call]
    variables: dict[str, Any]
    ended: bool
    pending: Waiting | None = Field(None, description="Present when a call waits for the user's yes.")
    notes: list[str] = Field([], description="Present when there are sentences to show beside the reply.")
    left_out: int = Field(0, description="Present with `notes`: how many earlier turns the model was not sent.")
    refused: bool = Field(False, description="Present when a guardrail tripped. The reply is then a refusal.")


class Chart(BaseModel):
    line: int = Field(description="The index of the transcript's line that it goes under.")
    text: str = Field(description="The chart as plain text.")
    html: str = Field(description="The chart as safe HTML.")


class LastWrite(BaseModel):
    id: str = Field(description="Good for one undo, until there is a newer write.")
    line: int = Field(description="The index of the transcript's line that reports the write.")


class Transcript(BaseModel):
    id: str
    agent: str | None = Field(description="Who will answer the next message.")
    variables: dict[str, Any]
    ended: bool
    pending: Waiting | None
    form: dict[str, Any] | None = Field(description="The JSON schema of the pending call's arguments.")
    transcript: list[dict[str, str]] = Field(description="Oldest first: `role`, `text`; a reply's `agent` and `note`.")
    html: list[str | None] = Field(description="For each line of the transcript, a reply's Markdown as safe HTML.")
    user_html: list[str | None] = Field(description="For each line of the transcript, the user's words as safe HTML.")
    calls: list[list[dict[str, str]]] = Field(description="For each turn, its calls: `name`, and `arguments` as text.")
    charts: list[Chart] = Field(description="The charts in the tools' results, oldest first.")
    undo: LastWrite | None = Field(description="The last write, if it can be undone.")
    running: dict[str, Any] | None = Field(description="The turn under way: `message_id`, `text`, `words`, `seconds`.")
    turn: Reply | None = Field(description="The turn that was saved for the `message_id` in the query, if any.")


class Summary(BaseModel):
    id: str
    title: str = Field(description="The start of its first message.")
    created: str | None = Field(description="In UTC, as ISO 8601.")
    ended: bool


class Listing(BaseModel):
    conversations: list[Summary] = Field(description="Newest first.")
    next: str | None = Field(description="The `cursor` for the next page, or null on the last.")


class Problem(BaseModel):
    detail: str = Field(description="A plain reason, fit to show to the user.")


def error_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI descriptions of these error statuses, for a route's `responses`."""
    meanings = {status: MESSAGES["meanings"][str(status)].format(body_limit=BODY_LIMIT) for status in statuses}
    return {status: {"model": Problem, "description": meaning} for status, meaning in meanings.items()}
