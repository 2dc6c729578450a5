"""The service's ASGI middleware."""

from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from course_wire.hooks import set_context_var
from course_wire.request_log import is_serving

from .errors import Refusal

BODY_LIMIT = 32_768
"""The most bytes that a request's body may have."""


@dataclass(frozen=True)
class RequestMiddleware:
    """Limits the size of a request's body, and sets `is_serving`, so that X-ray keeps none of the users' requests."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counted() -> Message:
            """Counts the body as it arrives, since a caller need not say how long it is."""
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > BODY_LIMIT:
                raise Refusal(413, f"The request's body is over the limit of {BODY_LIMIT} bytes. Send a shorter one.")
            return message

        with set_context_var(is_serving, True):
            await self.app(scope, counted, send)
