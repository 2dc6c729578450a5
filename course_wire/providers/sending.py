"""Send one request to the provider that the settings name, and turn its failure into the course's advice."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager

from course_model.api.completions import Json

from ..hooks import on_step
from ..settings import Settings
from ..settings.urls import is_on_this_computer
from . import client
from .advice import provider_error

HOSTED_SECONDS = 180.0
LOCAL_SECONDS = 3600.0  # A slow laptop, or a classroom's queue, can take many minutes.


async def post(settings: Settings, body: Json) -> Json:
    """The whole reply. Raises ProviderError."""
    with _explained(settings, body):
        return await client.post(_endpoint(settings), body)


async def parts(settings: Settings, body: Json) -> AsyncGenerator[Json, None]:
    """The reply's chunks or events as they arrive, or the whole if `body` asks for no stream. Raises ProviderError."""
    on_step.get()("Thinking")
    if not body.get("stream"):
        yield await post(settings, body)
        return
    with _explained(settings, body):
        async with aclosing(client.stream(_endpoint(settings), body, lambda words: on_step.get()(words))) as chunks:
            async for chunk in chunks:
                yield chunk


async def native(settings: Settings, path: str, body: Json | None = None) -> Json:
    """The answer of the server's own API, such as Ollama's. With no `body` it is a GET. Raises ProviderError."""
    with _explained(settings, body or {}):
        return await client.native(_endpoint(settings), path, body)


def _endpoint(settings: Settings) -> client.Endpoint:
    url = settings.base_url or ""
    is_local = is_on_this_computer(url)
    seconds = LOCAL_SECONDS if is_local or settings.provider in ("builtin", "ollama") else HOSTED_SECONDS
    return client.Endpoint(url, settings.api_key, is_local, seconds)


@contextmanager
def _explained(settings: Settings, body: Json) -> Iterator[None]:
    try:
        yield
    except client.RequestFailed as error:
        raise provider_error(error.failure, settings, body) from None
