"""Put the wire tap under the Agents SDK. After that, lesson code is plain SDK code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache

import agents
import httpx2
from agents.models._openai_shared import get_default_openai_client
from openai import AsyncOpenAI

from course_model import engine_check, weights

from .. import window
from ..cassettes import playback
from ..errors import CourseError
from ..secrets.logs import hide_secrets_in_logs
from ..secrets.sources import remember_secrets
from ..settings import Settings, load_settings
from ..transport.steps import PLACEHOLDER, window_in_use
from ..transport.transport import Transport
from . import blind_spots, own_clients
from .sdk_defaults import MODEL_VARIABLE, SavedDefaults, keep_providers_current
from .trace_upload import stop_trace_upload

MODEL = PLACEHOLDER
"""The model's name, for a request that you write yourself. The tap puts the real name in its place."""

_TAP = Transport()
_DEFAULTS = SavedDefaults()

# True in code that may be abandoned inside a block, such as a check. Its caller has an `installed()` block around it.
caller_restores: ContextVar[bool] = ContextVar("caller_restores", default=False)


@cache
def client() -> AsyncOpenAI:
    """The `AsyncOpenAI` client that the SDK uses, for requests that you write yourself. For example:

    await client().chat.completions.create(model=MODEL, messages=[{"role": "user", "content": "Hello"}])
    """
    http = httpx2.AsyncClient(transport=_TAP, trust_env=False)  # The tap knows the real address and key.
    return AsyncOpenAI(base_url=own_clients.TAP_URL, api_key="unused", http_client=http, max_retries=0)


def install() -> None:
    """Make the tap the SDK's way out."""
    _install_once()
    settings = _TAP.settings or Settings()
    shape = {"model": settings.model, "api": settings.api} | playback.recorded_with(_TAP.settings)
    # The SDK gives the signatures and thinking in a stored history back only to a model with such a word in its name.
    families = [word for word in ("gemini", "deepseek") if word in shape["model"].lower()]
    os.environ[MODEL_VARIABLE] = "-".join([MODEL, *families])
    agents.set_default_openai_client(client(), use_for_tracing=False)
    agents.set_default_openai_api("responses" if shape["api"] == "responses" else "chat_completions")


def is_installed() -> bool:
    return get_default_openai_client() is client()


@contextmanager
def installed() -> Iterator[None]:
    """Make the tap the SDK's way out for the length of the block, or for good if `connect()` is called inside it."""
    with nullcontext() if caller_restores.get() else _DEFAULTS.restored_afterwards():
        install()
        yield


def protect() -> None:
    """From now on, no trace is uploaded, no secret is logged, and every `openai` client obeys COURSE_MODE=replay."""
    stop_trace_upload()
    hide_secrets_in_logs()
    own_clients.watch()
    keep_providers_current(client())


@cache
def _install_once() -> None:
    protect()
    window.in_use = lambda: window_in_use(_TAP.settings, _TAP.memory) if _TAP.settings or is_installed() else None
    blind_spots.watch(client())


def connect(provider: str | None = None, api: str | None = None) -> Settings:
    """`setup()` for a script or a service: send the SDK's requests to the model in `.env`, and show nothing."""
    install()
    _DEFAULTS.forget()
    remember_secrets()
    _TAP.settings = None
    settings = load_settings(provider, api=api)
    if settings.problems:
        raise CourseError("\n".join(settings.problems))
    _TAP.settings = settings
    install()
    return settings


def describe(settings: Settings) -> str:
    """One line that says who will answer."""
    if settings.provider != "builtin":
        api = ", on the Responses API" if settings.api == "responses" else ""
        return f"Every reply comes live from {settings.model}, at {settings.base_url} ({settings.provider}){api}."
    if settings.gguf:
        return f"Every reply comes live from {settings.gguf.name}, on this computer."
    recordings = f"The lessons' replies come from recordings of {weights.NAME}"
    if settings.mode != "live":
        return f"{recordings}, the built-in model."
    if settings.base_url:
        return f"{recordings}; your own prompts go to the shared server at {settings.base_url}."
    if not engine_check.is_installed():
        return (
            f"{recordings}; it cannot run on this computer, so prompts of your own need another model, named in .env."
        )
    if weights.is_downloaded():
        return f"{recordings}; the same model answers your own prompts, on this computer."
    return f"{recordings}; for prompts of your own, you will be offered its download."
