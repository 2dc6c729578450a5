"""The weather stand-in's server, with no socket: a request to its address is handed to it instead of to `fetch`.

Lesson 13 has the learner make their own `httpx2` client, so the default transport is wrapped, and none is passed in.
"""

import asyncio
from collections.abc import Callable
from itertools import count
from typing import Any

import httpx2

Answer = Callable[[str], tuple[int, str, str] | None]

_DOMAIN = ".stand-in.invalid"
_numbers = count(1)
_servers: dict[str, Answer] = {}
_transport: Any = httpx2.AsyncHTTPTransport
_fetch = _transport.handle_async_request


class Server:
    def __init__(self, answer: Answer) -> None:
        self._host = f"server-{next(_numbers)}{_DOMAIN}"
        self.address = f"http://{self._host}"
        _servers[self._host] = answer

    def stop(self) -> None:
        _servers.pop(self._host, None)


async def _handle(transport: object, request: httpx2.Request) -> Any:
    if not request.url.host.endswith(_DOMAIN):
        return await _fetch(transport, request)
    if not (answer := _servers.get(request.url.host)):
        raise httpx2.ConnectError("The stand-in has stopped.")
    if reply := answer(request.url.raw_path.decode()):
        status, kind, text = reply
        return httpx2.Response(status, text=text, headers={"Content-Type": kind})
    await asyncio.sleep(request.extensions.get("timeout", {}).get("read") or 60)
    raise httpx2.ReadTimeout("No answer came.")


_transport.handle_async_request = _handle
