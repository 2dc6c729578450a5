"""For tests of the service in this process: a client that calls an app directly, and what those tests share."""

import httpx2
import openai
import pytest
from fastapi import Header

from course_lib.apps import weather
from course_lib.apps.service import create_app
from course_lib.patterns import MemoryStore

ADA, BEN = {"X-User": "ada"}, {"X-User": "ben"}
REQUEST = httpx2.Request("POST", "http://localhost/")
DOWN = openai.APIConnectionError(request=REQUEST)
both_routes = pytest.mark.parametrize("route", ["messages", "messages/stream"])


def from_header(x_user: str | None = Header(None)):
    return x_user


def client_of(factory=weather.conversation, store=None, caller="127.0.0.1", **options):
    transport = httpx2.ASGITransport(create_app(factory, store or MemoryStore(), **options), client=(caller, 1))
    return httpx2.AsyncClient(transport=transport, base_url="http://localhost")


async def start(web, who=None):
    return f"/conversations/{(await web.post('/conversations', headers=who)).json()['id']}"
