"""Whose conversation it is. A row is filed under its user's name, so for anyone else there is no such row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote
from uuid import UUID

from fastapi import Depends

from .failures import Refusal


@dataclass(frozen=True)
class Place:
    """Where a request leads: the conversation's `id`, and the `user` who asks, if the service has users."""

    id: str
    user: Any = None

    @property
    def row(self) -> str:
        """The conversation's id in the store."""
        if self.user is None:
            return self.id
        name = self.user.get("id") if isinstance(self.user, Mapping) else getattr(self.user, "id", self.user)
        if isinstance(name, bool) or not isinstance(name, str | int | UUID) or name == "":
            raise TypeError(f"A user must be a name or a number, or have one as `id`. This is {type(self.user)}.")
        return f"{quote(str(name), safe='')}/{self.id}"


def signed_in(user: Callable[..., Any] | None) -> Callable[..., Any]:
    """A dependency that gives what `user` gives, and refuses a caller whom it does not know."""

    async def nobody() -> None:
        return None

    async def somebody(found: Annotated[Any, Depends(user)]) -> Any:
        if found is None or found == "":
            raise Refusal(401, "This service needs to know who you are. Sign in, and try again.")
        return found

    return somebody if user else nobody
