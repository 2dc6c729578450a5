"""The SDK's default client, API and model name, as the tap comes to stand in for them and goes again."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from weakref import WeakSet

from agents import Model, OpenAIProvider
from agents.models import _openai_shared as sdk
from openai import AsyncOpenAI

MODEL_VARIABLE = "OPENAI_DEFAULT_MODEL"
_CHOICES = ("openai_client", "api_key", "base_url", "websocket_base_url", "organization", "project", "use_responses")


@dataclass
class SavedDefaults:
    """Blocks may overlap, in tasks or threads. So the first to begin saves the defaults, and the last restores them."""

    _blocks: int = 0
    _saved: tuple[AsyncOpenAI | None, bool, str | None] | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def restored_afterwards(self) -> Iterator[None]:
        with self._lock:
            if not self._blocks:
                client, uses_responses = sdk.get_default_openai_client(), sdk.get_use_responses_by_default()
                self._saved = client, uses_responses, os.environ.get(MODEL_VARIABLE)
            self._blocks += 1
        try:
            yield
        finally:
            with self._lock:
                self._blocks -= 1
                if not self._blocks and self._saved:
                    _restore(*self._saved)

    def forget(self) -> None:
        """Let the defaults that are set now outlast the blocks that are open."""
        self._saved = None


@cache
def keep_providers_current(ours: AsyncOpenAI) -> None:
    """Let a `RunConfig` follow the tap's coming and going, which it may predate.

    The SDK's provider reads the default API when it is made, and keeps the first client that it uses.
    """
    create, get_model = OpenAIProvider.__init__, OpenAIProvider.get_model
    on_defaults: WeakSet[OpenAIProvider] = WeakSet()

    def noted_create(provider: OpenAIProvider, **options: Any) -> None:
        create(provider, **options)
        if all(options.get(name) is None for name in _CHOICES):
            on_defaults.add(provider)

    def current_model(provider: OpenAIProvider, model_name: str | None) -> Model:
        if provider in on_defaults and ours in (default := sdk.get_default_openai_client(), provider._client):
            provider._client, provider._use_responses = default, sdk.get_use_responses_by_default()
        return get_model(provider, model_name)

    OpenAIProvider.__init__, OpenAIProvider.get_model = noted_create, current_model  # type: ignore[method-assign, assignment]


def _restore(client: AsyncOpenAI | None, uses_responses: bool, model: str | None) -> None:
    sdk.set_default_openai_client(client)  # type: ignore[arg-type]  # The SDK has no other way back to None.
    sdk.set_use_responses_by_default(uses_responses)
    if model is None:
        os.environ.pop(MODEL_VARIABLE, None)
    else:
        os.environ[MODEL_VARIABLE] = model
