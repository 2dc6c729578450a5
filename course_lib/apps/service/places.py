"""Where a conversation is in the store, given its id and its user."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote
from uuid import UUID

ISSUED_ID = re.compile(r"[0-9a-f]{32}")  # Rows that were made some other way may have ids that can be guessed.


@dataclass(frozen=True)
class Place:
    """Where a request leads: the conversation's `id`, and the `user` who asks, if the service has users."""

    id: str
    user: Any = None
    address: str = ""  # The caller's.

    @property
    def row(self) -> str:
        """The conversation's id in the store. It holds its user's name, so for anyone else there is no such row."""
        return self.id if self.user is None else f"{name_of(self.user)}/{self.id}"


def name_of(user: Any) -> str:
    """What the `user` dependency returned, as the owner of rows."""
    name = user.get("id") if isinstance(user, Mapping) else getattr(user, "id", user)
    if isinstance(name, bool) or not isinstance(name, str | int | UUID) or name == "":
        raise TypeError(f"A user must be a name or a number, or have one as `id`. This is {type(user)}.")
    return quote(str(name), safe="")
