"""Whether the running code is answering a request to the web service."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from course_wire.request_log import is_serving


@dataclass
class MarkServing:
    """ASGI middleware that sets `is_serving` for each request, and so for the tasks that the request starts."""

    app: Callable[..., Awaitable[None]]

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        token = is_serving.set(True)
        try:
            await self.app(scope, receive, send)
        finally:
            is_serving.reset(token)
