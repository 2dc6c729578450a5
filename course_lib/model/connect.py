"""Put the wire tap under the Agents SDK. After that, lesson code is plain SDK code."""

import os
from dataclasses import replace
from functools import cache

import agents
import httpx2
from openai import AsyncOpenAI

from ..errors import CourseError
from .local import weights
from .settings import Settings, load_settings
from .tap import PLACEHOLDER as MODEL
from .tap import Tap

__all__ = ["MODEL", "client", "connect", "current", "describe", "install"]

_TAP = Tap()


@cache
def client() -> AsyncOpenAI:
    """The client that the SDK uses. Its address and key are dummies: the tap knows the real ones."""
    http = httpx2.AsyncClient(transport=_TAP, trust_env=False)
    return AsyncOpenAI(base_url="http://course.invalid/v1", api_key="unused", http_client=http, max_retries=0)


def install() -> None:
    """Make the tap the SDK's way out, on the Chat Completions API."""
    _stop_trace_uploads()
    # Only for a model with that word in its name does the SDK return the signatures in a stored history to Gemini.
    gemini = _TAP.settings and "gemini" in _TAP.settings.model.lower()
    os.environ["OPENAI_DEFAULT_MODEL"] = f"{MODEL}-gemini" if gemini else MODEL
    agents.set_default_openai_client(client(), use_for_tracing=False)
    agents.set_default_openai_api("chat_completions")


@cache
def _stop_trace_uploads() -> None:
    """Once only, so that a local trace processor added afterwards stays."""
    agents.set_trace_processors([])


def connect(provider: str | None = None) -> Settings:
    """Read the settings afresh, and send the SDK's requests to whoever they name."""
    install()
    _TAP.settings = None
    if _is_building():
        settings = replace(load_settings("builtin"), base_url=None, gguf=None, problems=(), notes=())
    else:
        settings = load_settings(provider)
    if settings.problems:
        raise CourseError("\n".join(settings.problems))
    _TAP.settings = settings
    install()
    return settings


def current() -> Settings | None:
    """The settings that `connect` last put in place."""
    return _TAP.settings


def describe(settings: Settings) -> str:
    """One line that says who will answer."""
    if settings.provider != "builtin":
        return f"Every reply comes live from {settings.model}, at {settings.base_url} ({settings.provider})."
    if settings.gguf:
        return f"Every reply comes live from {settings.gguf.name}, on this computer."
    recordings = f"The lessons' replies come from recordings of {weights.NAME}"
    if _is_building():
        return f"{recordings}, the built-in model."
    if settings.base_url:
        return f"{recordings}; your own prompts go to the shared server at {settings.base_url}."
    if weights.is_downloaded():
        return f"{recordings}; the same model answers your own prompts, on this computer."
    return f"{recordings}; for prompts of your own, you will be offered its download."


def _is_building() -> bool:
    return os.environ.get("COURSE_MODE") in ("replay", "record", "fresh")
