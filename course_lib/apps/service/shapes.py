"""The JSON that goes in and out. FastAPI checks requests against these, and writes the OpenAPI docs from them."""

from typing import Any

from pydantic import BaseModel, Field, StrictBool

from ...patterns.turns import Call
from .guards import BODY_LIMIT


class Message(BaseModel):
    text: str = Field(pattern=r"\S", examples=["Hello"])


class Decision(BaseModel):
    pending_id: str
    approve: StrictBool
    edits: dict[str, Any] | None = None


class Created(BaseModel):
    id: str = Field(description="Whoever knows it can read and continue the conversation.")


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


class Transcript(BaseModel):
    id: str
    agent: str | None = Field(description="Who will answer the next message.")
    variables: dict[str, Any]
    ended: bool
    pending: Waiting | None
    transcript: list[dict[str, str]] = Field(description="Oldest first: `role`, `text`, and for a reply its `agent`.")


class Problem(BaseModel):
    detail: str = Field(description="A plain reason, fit to show to the user.")


_MEANINGS = {
    401: "The service has a token, and the request does not carry it.",
    403: "The service has no token, and the request came from another computer or site.",
    404: "There is no such conversation.",
    409: "The conversation has ended, or is busy with another message.",
    413: f"The body is over {BODY_LIMIT} bytes.",
    422: "The message is empty, malformed, or too long for the model.",
    502: "The model failed.",
    503: "The model or the database is not available.",
}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """These refusals, as a route's `responses`."""
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}
