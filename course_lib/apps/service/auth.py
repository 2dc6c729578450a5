"""FastAPI dependencies that decide who may call the service."""

import secrets
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from course_wire.settings.urls import is_loopback

from .errors import Refusal

Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def require_token(token: str) -> Callable[..., Awaitable[None]]:
    """A dependency that admits only requests that carry `token`."""

    async def admit(given: Credentials) -> None:
        if not given or not secrets.compare_digest(given.credentials.encode(), token.encode()):
            reason = "This service needs its token. Send the header Authorization: Bearer TOKEN."
            raise Refusal(401, reason, {"WWW-Authenticate": "Bearer"})

    return admit


def require_user(user: Callable[..., Any] | None) -> Callable[..., Any]:
    """A dependency that returns what `user` returns, and refuses a caller whom that does not know."""

    async def known_user(found: Annotated[Any, Depends(user)]) -> Any:
        if found is None or found == "":
            raise Refusal(401, "This service needs to know who you are. Sign in, and try again.")
        return found

    async def no_user() -> None:
        return None

    return known_user if user else no_user


async def require_localhost(request: Request) -> None:
    """A dependency that admits only this computer, and not other sites' pages, though they run on it too."""
    host = request.headers.get("host", "")
    caller = request.client.host if request.client else ""
    if not (is_loopback(caller) and is_loopback(request.url.hostname)):
        raise Refusal(403, "This service has no token, so it answers only its own computer, at localhost.")
    if request.headers.get("origin") not in (None, f"{request.url.scheme}://{host}"):
        raise Refusal(403, "This service has no token, so it does not answer other sites' pages. Use its own page.")
