"""Every use that this package makes of the private parts of the SDK and of `openai`, where they offer no public way.

Each has a test in tests/wire/test_sdk_internals.py, and pyproject.toml allows only the versions that passed those.
"""

from collections.abc import Awaitable, Callable
from functools import cache, partial
from typing import Any
from weakref import WeakSet

import agents
import httpx2
from agents import Model, OpenAIProvider
from agents.models import _openai_shared as sdk
from agents.tracing import get_trace_provider
from agents.tracing.processors import BackendSpanExporter
from openai import AsyncOpenAI, OpenAI

Onward = Callable[[], Awaitable[httpx2.Response]]
Handler = Callable[[AsyncOpenAI, httpx2.Request, Onward], Awaitable[httpx2.Response]]

_CHOICES = ("openai_client", "api_key", "base_url", "websocket_base_url", "organization", "project", "use_responses")

# The SDK has a public setter for each of these defaults, and no getter.
default_client = sdk.get_default_openai_client
default_key = sdk.get_default_openai_key
uses_responses = sdk.get_use_responses_by_default


def stop_trace_upload() -> None:
    """Remove each trace processor that uploads to OpenAI. The others stay, so tracing still works on this computer."""
    for processor in get_trace_provider().get_processors():
        if isinstance(getattr(processor, "_exporter", None), BackendSpanExporter):
            agents.remove_trace_processor(processor)


@cache
def keep_providers_current(ours: AsyncOpenAI) -> None:
    """Let a `RunConfig` follow the transport's coming and going, which it may predate.

    The SDK's provider reads the default API when it is made, and keeps the first client that it uses.
    """
    create, get_model = OpenAIProvider.__init__, OpenAIProvider.get_model
    on_defaults: WeakSet[OpenAIProvider] = WeakSet()

    def noted_create(provider: OpenAIProvider, **options: Any) -> None:
        create(provider, **options)
        if all(options.get(name) is None for name in _CHOICES):
            on_defaults.add(provider)

    def current_model(provider: OpenAIProvider, model_name: str | None) -> Model:
        if provider in on_defaults and ours in (default := default_client(), provider._client):
            provider._client, provider._use_responses = default, uses_responses()
        return get_model(provider, model_name)

    OpenAIProvider.__init__, OpenAIProvider.get_model = noted_create, current_model  # type: ignore[method-assign, assignment]


def intercept(handle: Handler, before_blocking: Callable[[OpenAI, httpx2.Request], None]) -> None:
    """From now on `handle` gets each async client's POST, and may send it onward.

    A blocking client's cannot be handled, but `before_blocking` may refuse it.
    """
    send, send_blocking = AsyncOpenAI._send_request, OpenAI._send_request

    async def handled(client: AsyncOpenAI, request: httpx2.Request, **options: Any) -> httpx2.Response:
        onward = partial(send, client, request, **options)
        return await (handle(client, request, onward) if request.method == "POST" else onward())

    def announced(client: OpenAI, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method == "POST":
            before_blocking(client, request)
        return send_blocking(client, request, **options)

    AsyncOpenAI._send_request, OpenAI._send_request = handled, announced  # type: ignore[method-assign, assignment]


def stays_in_process(client: AsyncOpenAI | OpenAI) -> bool:
    """Whether the client was given a transport that opens no connection, as in a test."""
    return isinstance(client._client._transport, httpx2.MockTransport | httpx2.ASGITransport | httpx2.WSGITransport)
