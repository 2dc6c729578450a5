"""Who may use the model server, and what they may send."""

import json
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import Request

from ..api.completions import Json
from ..errors import ModelError

MAX_BODY_BYTES = 1_000_000


@dataclass
class ApiError(Exception):
    """An error response, in OpenAI's format."""

    status: int
    code: str
    message: str

    def body(self) -> Json:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        return {"error": {"message": self.message, "type": kind, "param": None, "code": self.code}}


def origin_of(url: str) -> str:
    """A site's address as a browser names it: with no path, and no port that goes without saying."""
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host = ""
    if not re.fullmatch(r"[\w.:-]+", host) or parts.scheme not in ("http", "https"):
        raise ModelError(f"--allow-origin takes one site's address, such as https://class.example.org, not {url!r}.")
    usual = port in (None, {"http": 80, "https": 443}[parts.scheme])
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{'' if usual else f':{port}'}"


def check_access(request: Request, key: str | None, loopback: bool, origins: Collection[str] = ()) -> None:
    """Keep out web pages, but for those of `origins`, and anyone without the key."""
    origin = request.headers.get("origin")  # Browsers add it, and a page cannot take it off.
    if origin is not None and origin not in origins:
        message = "This server does not answer that site's pages. Call it from a program, or serve with --allow-origin."
        raise ApiError(403, "origin_not_allowed", message)
    host = request.headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    own_names = ("localhost", "127.0.0.1", "::1", (request.scope.get("server") or ("localhost",))[0])
    if loopback and name.lower() not in own_names:  # A site can point its own name at 127.0.0.1.
        raise ApiError(403, "host_not_allowed", "This server answers only to 127.0.0.1 or localhost. Use that address.")
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    if key and not (scheme.lower() == "bearer" and secrets.compare_digest(offered.encode("latin-1"), key.encode())):
        raise ApiError(401, "invalid_api_key", "The key is missing or wrong. Set COURSE_API_KEY to this server's key.")


async def read_json(request: Request) -> Json:
    """The request's body, once it is known to be a JSON object of an acceptable size."""
    raw = bytearray()
    async for piece in request.stream():
        raw += piece
        if len(raw) > MAX_BODY_BYTES:
            message = f"The request is over {MAX_BODY_BYTES:,} bytes, far more than the model can read. Send less."
            raise ApiError(413, "request_too_large", message)
    try:
        body = json.loads(raw)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise ApiError(400, "invalid_json", "The request's body must be a JSON object.")
    return body


async def read_chat_request(request: Request) -> Json:
    """The request's JSON, once it has the outline of a Chat Completions request."""
    body = await read_json(request)
    messages = body.get("messages")
    if not (isinstance(messages, list) and messages and all(isinstance(m, dict) and "role" in m for m in messages)):
        raise ApiError(400, "invalid_request", "`messages` must be a list of one or more objects, each with a `role`.")
    for name, kind, wording in (("stream", bool, "true or false"), ("stream_options", dict, "an object")):
        if not isinstance(body.get(name), kind | None):
            raise ApiError(400, "invalid_request", f"`{name}` must be {wording}.")
    return body
