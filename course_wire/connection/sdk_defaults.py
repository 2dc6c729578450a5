"""Saving and restoring the SDK's default client, API and model name, for a block that replaces them."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import agents
from openai import AsyncOpenAI

from . import sdk_internals

MODEL_VARIABLE = "OPENAI_DEFAULT_MODEL"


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
                client, uses_responses = sdk_internals.default_client(), sdk_internals.uses_responses()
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


def _restore(client: AsyncOpenAI | None, uses_responses: bool, model: str | None) -> None:
    agents.set_default_openai_client(client, use_for_tracing=False)  # type: ignore[arg-type]  # None unsets it.
    agents.set_default_openai_api("responses" if uses_responses else "chat_completions")
    if model is None:
        os.environ.pop(MODEL_VARIABLE, None)
    else:
        os.environ[MODEL_VARIABLE] = model
