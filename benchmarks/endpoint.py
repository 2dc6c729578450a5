"""A Chat Completions endpoint, for the benchmarks that send it requests of their own."""

import argparse
import os
from dataclasses import dataclass, field
from typing import Any

import httpx2

from course_model.errors import ModelError
from course_model.server import launcher
from course_wire.settings.urls import is_on_this_computer, normalise, url_of

Json = dict[str, Any]
TLS = httpx2.create_ssl_context()  # Loading the certificates takes longer than a request to a fast server.
TIMEOUT = httpx2.Timeout(3600, connect=15)


class Refused(Exception):
    """The endpoint works, but gave no reply to this request."""


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    key: str | None = field(repr=False)

    def reply(self, body: Json) -> Json:
        """The assistant's message. A fault that is no fault of this request ends the program, and is not scored."""
        headers = {"authorization": f"Bearer {self.key}"} if self.key else {}
        url, remote = url_of(self.base_url, "/chat/completions"), not is_on_this_computer(self.base_url)
        try:
            response = httpx2.post(url, json=body, headers=headers, timeout=TIMEOUT, trust_env=remote, verify=TLS)
        except httpx2.HTTPError as error:
            raise SystemExit(f"{self.base_url} did not answer ({error!r}). Is its server running?") from None
        said = f"{response.status_code} {response.text[:300]}"
        if response.status_code in (401, 403, 404, 405, 429, 503):
            raise SystemExit(f"{self.base_url} answered {said}\nCheck its URL, its load, and COURSE_API_KEY.")
        if response.is_error:
            raise Refused(said)
        try:
            return dict(response.json()["choices"][0]["message"])
        except (ValueError, LookupError, TypeError):
            raise Refused(f"not a chat completion: {said}") from None


def find_endpoint(url: str | None) -> Endpoint:
    """The one at `url`, with the key in COURSE_API_KEY; or the built-in model's server, started if need be."""
    if url:
        try:
            return Endpoint(normalise(url), os.environ.get("COURSE_API_KEY"))
        except ValueError as error:
            raise SystemExit(f"That URL cannot be used: {error}. Write it like http://127.0.0.1:8123/v1") from None
    try:
        address = launcher.ensure_server()
    except ModelError as error:
        raise SystemExit(str(error)) from None
    return Endpoint(address.base_url, address.key)


def calls_in(message: Json) -> list[tuple[str, str]]:
    """The name and the arguments, as written, of each call in an assistant's message."""
    return [(call["function"]["name"], call["function"]["arguments"]) for call in message.get("tool_calls") or []]


def count(text: str) -> int:
    """An option's value that is a whole number, 1 or more."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)
