"""Who may call, and how much they may send."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from course_wire.settings.urls import is_loopback

from .failures import Refusal

BODY_LIMIT = 32_768
"""The most bytes that a request's body may have."""

Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def token_holders(token: str) -> Callable[..., Awaitable[None]]:
    """A dependency that admits only requests that carry `token`."""

    async def admit(given: Credentials) -> None:
        if not given or not secrets.compare_digest(given.credentials.encode(), token.encode()):
            reason = "This service needs its token. Send the header Authorization: Bearer TOKEN."
            raise Refusal(401, reason, {"WWW-Authenticate": "Bearer"})

    return admit


def signed_in(user: Callable[..., Any] | None) -> Callable[..., Any]:
    """A dependency that gives what `user` gives, and refuses a caller whom it does not know."""

    async def somebody(found: Annotated[Any, Depends(user)]) -> Any:
        if found is None or found == "":
            raise Refusal(401, "This service needs to know who you are. Sign in, and try again.")
        return found

    async def nobody() -> None:
        return None

    return somebody if user else nobody


async def this_computer(request: Request) -> None:
    """With no token, admit only this computer; and not other people's web pages, though they run on it too."""
    host = request.headers.get("host", "")
    caller = request.client.host if request.client else ""
    if not (is_loopback(caller) and is_loopback(request.url.hostname)):
        raise Refusal(403, "This service has no token, so it answers only its own computer, at localhost.")
    if request.headers.get("origin") not in (None, f"{request.url.scheme}://{host}"):
        raise Refusal(403, "This service has no token, so it does not answer other sites' pages. Use its own page.")


@dataclass(frozen=True)
class LimitBody:
    """Middleware that counts a body as it arrives, since a caller need not say how long it is."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > BODY_LIMIT:
                raise Refusal(413, f"The request's body is over the limit of {BODY_LIMIT} bytes. Send a shorter one.")
            return message

        await self.app(scope, counted, send)
