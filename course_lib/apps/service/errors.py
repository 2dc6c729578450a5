"""The mapping from exceptions to the error responses that a caller gets.

An exception's own text can hold a key, a password or an address. So the caller gets a sentence that we wrote, and the
exception goes to the log.
"""

import logging
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from fastapi import HTTPException
from openai import APIError

from course_wire.text import replace_lone_surrogates

from ...patterns.protocol import ConversationBusy, ConversationEnded, ConversationError, ReplyLost
from ...patterns.runs.mcp_servers import McpUnavailable
from ...patterns.storage.state import State, Store, StoredRow, StoreError, delete_row

log = logging.getLogger(__name__)

MESSAGES = tomllib.loads(Path(__file__).with_name("refusals.toml").read_text(encoding="utf-8"))


class Refusal(HTTPException):
    """An error for a service's caller: `Refusal(status, reason)` becomes the response `{"detail": reason}`."""


Explain = Callable[[Exception], Refusal | None]


def known_refusal(*codes: object) -> Refusal | None:
    """The first refusal in refusals.toml that lists one of these codes."""
    known = (entry for entry in MESSAGES["model_errors"] if any(code in entry["codes"] for code in codes))
    return next((Refusal(entry["status"], entry["reason"]) for entry in known), None)


def refusal_for(error: Exception, explain: Explain | None = None) -> Refusal:
    """The response to a failed request. `explain` is asked first, and logs whatever it recognises."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, ReplyLost) and isinstance(error.__cause__, Exception):
        # The status is the cause's. Its advice is not: to send the request again could repeat the call.
        return Refusal(refusal_for(error.__cause__, explain).status_code, replace_lone_surrogates(str(error)))
    if explain and (refusal := explain(error)):
        return refusal
    if isinstance(error, ConversationError) and not isinstance(error, StoreError):
        reason = replace_lone_surrogates(str(error))
        headers = {"Refused-Field": quote(replace_lone_surrogates(error.field))} if error.field else None
        return Refusal(409 if isinstance(error, ConversationEnded | ConversationBusy) else 422, reason, headers)
    codes = [error.code, error.type, getattr(error, "status_code", None)] if isinstance(error, APIError) else []
    if refusal := known_refusal(*codes, *(kind.__name__ for kind in type(error).__mro__)):
        if isinstance(error, McpUnavailable):
            log.warning("%s", error)
        else:
            log.warning("The model failed: %s", type(error).__name__)  # A provider's message may quote the key.
        return refusal
    log.error("A request failed.", exc_info=error)
    return Refusal(500, MESSAGES["our_fault"])


@dataclass(frozen=True)
class OutageAwareStore:
    """A store wrapper that raises a 503 for an outage, whichever driver's exception it comes as."""

    store: Store

    async def load(self, id: str) -> State | None:
        with _outage_as_503():
            return await self.store.load(id)

    async def save(self, id: str, state: State) -> State:
        with _outage_as_503():
            return await self.store.save(id, state)

    async def delete(self, id: str) -> None:
        with _outage_as_503():
            await delete_row(self.store, id)

    async def newest(self, owner: str, count: int, before: tuple[int, str] | None) -> list[StoredRow]:
        if not (newest := getattr(self.store, "newest", None)):
            raise Refusal(501, MESSAGES["store_has_no_list"])
        with _outage_as_503():
            return list(await newest(owner, count, before))


@contextmanager
def _outage_as_503() -> Iterator[None]:
    try:
        yield
    except ConversationError:
        raise
    except Exception as error:
        log.error("The database failed: %s: %s", type(error).__name__, error)
        raise Refusal(503, MESSAGES["database_away"]) from error
