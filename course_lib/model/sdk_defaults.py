"""The SDK's default client, API and model name, saved while the tap stands in for them."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from agents.models import _openai_shared as sdk
from openai import AsyncOpenAI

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


def _restore(client: AsyncOpenAI | None, uses_responses: bool, model: str | None) -> None:
    sdk.set_default_openai_client(client)  # type: ignore[arg-type]  # The SDK has no other way back to None.
    sdk.set_use_responses_by_default(uses_responses)
    if model is None:
        os.environ.pop(MODEL_VARIABLE, None)
    else:
        os.environ[MODEL_VARIABLE] = model
