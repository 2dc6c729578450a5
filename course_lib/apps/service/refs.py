"""A request's reference to a conversation, and the id of that conversation's row in the store."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote
from uuid import UUID

ISSUED_ID = re.compile(r"[0-9a-f]{32}")  # Rows that were made some other way may have ids that can be guessed.


@dataclass(frozen=True)
class ConversationRef:
    """The `id` of the conversation that a request names, and the `user` who asks, if the service has users."""

    id: str
    user: Any = None
    address: str = ""  # The caller's IP address.

    @property
    def row(self) -> str:
        """The conversation's id in the store. It holds its user's name, so for anyone else there is no such row."""
        return self.id if self.user is None else f"{owner_name(self.user)}/{self.id}"


def owner_name(user: Any) -> str:
    """The name under which a user's rows are stored, from what the `user` dependency returned."""
    name = user.get("id") if isinstance(user, Mapping) else getattr(user, "id", user)
    if isinstance(name, bool) or not isinstance(name, str | int | UUID) or name == "":
        raise TypeError(f"A user must be a name or a number, or have one as `id`. This is {type(user)}.")
    return quote(str(name), safe="")
