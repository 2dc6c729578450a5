"""The limits on how fast messages may come, and on how long a conversation may grow."""

import json
import math
import time
from dataclasses import dataclass, field

from limits import RateLimitItemPerMinute
from limits.aio.storage import MemoryStorage
from limits.aio.strategies import FixedWindowRateLimiter

from ...patterns.storage.state import State
from .errors import Refusal
from .refs import ConversationRef, owner_name

RATE = 120
MAX_MESSAGES = 500
MAX_CHARACTERS = 5_000_000
PEOPLE_AT_ONE_ADDRESS = 30  # Without users, a whole classroom can look like one caller.


@dataclass(frozen=True)
class Quotas:
    """The limits on one person's messages a minute, and on the messages of one conversation. None lifts a limit."""

    rate: int | None
    max_messages: int | None
    _limiter: FixedWindowRateLimiter = field(default_factory=lambda: FixedWindowRateLimiter(MemoryStorage()))

    def __post_init__(self) -> None:
        for name, limit in {"rate": self.rate, "max_messages": self.max_messages}.items():
            if limit is not None and (not isinstance(limit, int) or limit < 1):
                raise ValueError(f"{name} must be a whole number of 1 or more, or None for no limit. It is {limit!r}.")

    async def count_new_conversation(self, ref: ConversationRef) -> None:
        await self._count_against_caller("new conversations", ref)

    async def count_message(self, ref: ConversationRef) -> None:
        """Count a message. With no users, a conversation stands for one person, so it has a person's rate."""
        if self.rate is not None and ref.user is None:
            await self._count("messages", self.rate, "conversation", ref.id)
        await self._count_against_caller("messages", ref)

    def check_length(self, state: State) -> None:
        if self.max_messages is None:
            return
        kept = sum(line["role"] == "user" for line in state.transcript)
        if kept + sum(each["digest"] is None for each in state.receipts.values()) >= self.max_messages:
            limit = f"{self.max_messages:,} messages"
        elif len(json.dumps(state.history, ensure_ascii=False)) >= MAX_CHARACTERS:
            limit = f"{MAX_CHARACTERS:,} characters"
        else:
            return
        raise Refusal(409, f"This conversation has reached its limit of {limit}. Start a new one to say more.")

    async def _count_against_caller(self, what: str, ref: ConversationRef) -> None:
        """Count against the user or, with no users, against the address that the request came from."""
        if self.rate is None:
            return
        if ref.user is not None:
            await self._count(what, self.rate, "user", owner_name(ref.user))
        else:
            await self._count(what, self.rate * PEOPLE_AT_ONE_ADDRESS, "address", ref.address)

    async def _count(self, what: str, most: int, *who: str) -> None:
        limit = RateLimitItemPerMinute(most)
        if not await self._limiter.hit(limit, what, *who):
            window = await self._limiter.get_window_stats(limit, what, *who)
            seconds = max(1, math.ceil(window.reset_time - time.time()))
            reason = f"That is over the limit of {most:,} {what} a minute. Try again in {seconds} s."
            raise Refusal(429, reason, {"Retry-After": str(seconds)})
