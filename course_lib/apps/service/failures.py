"""What the caller is told when something goes wrong.

An exception's own text can hold a key, a password or an address. So the caller gets a sentence that we wrote, and the
exception goes to the log.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from agents import MaxTurnsExceeded, ModelBehaviorError
from fastapi import HTTPException
from openai import APIConnectionError, APIError, RateLimitError

from ...patterns.state import State, Store, StoreError
from ...patterns.turns import ConversationBusy, ConversationEnded, ConversationError

log = logging.getLogger(__name__)

MODEL_FAILED = "The model did not give a usable reply, and your message was not kept. Send it again."
MODEL_AWAY = "The model is not available just now, and your message was not kept. Send it again in a minute."
DATABASE_AWAY = "The database is not answering. In a minute, read the conversation to see what was kept."
OUR_FAULT = "The service has a fault, and could not finish this request. Its log has the details."


class Refusal(HTTPException):
    """An error for a service's caller: `Refusal(status, reason)` becomes the response `{"detail": reason}`."""


Explain = Callable[[Exception], Refusal | None]


def refusal_for(error: Exception, explain: Explain | None = None) -> Refusal:
    """The response to a failed request. `explain` is asked first, and logs whatever it recognises."""
    if explain and (refusal := explain(error)):
        return refusal
    match error:
        case Refusal():
            return error
        case ConversationEnded() | ConversationBusy():
            return Refusal(409, str(error))
        case ConversationError() if not isinstance(error, StoreError):
            return Refusal(422, str(error))
        case APIConnectionError() | RateLimitError() | TimeoutError():
            log.warning("The model is not available: %s", type(error).__name__)
            return Refusal(503, MODEL_AWAY)
        case APIError() | ModelBehaviorError() | MaxTurnsExceeded():
            log.warning("The model failed: %s", type(error).__name__)  # A provider's message may quote the key.
            return Refusal(502, MODEL_FAILED)
    log.error("A request failed.", exc_info=error)
    return Refusal(500, OUR_FAULT)


@dataclass(frozen=True)
class WatchedStore:
    """A store whose outages are a 503, whichever driver's exceptions they come as."""

    store: Store

    async def load(self, id: str) -> State | None:
        with _outages():
            return await self.store.load(id)

    async def save(self, id: str, state: State) -> State:
        with _outages():
            return await self.store.save(id, state)


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except ConversationError:
        raise
    except Exception as error:
        log.error("The database failed: %s: %s", type(error).__name__, error)
        raise Refusal(503, DATABASE_AWAY) from error
