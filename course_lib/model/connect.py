"""Put the wire tap under the Agents SDK. After that, lesson code is plain SDK code."""

import os
from functools import cache

import agents
import httpx2
from openai import AsyncOpenAI

from course_model import weights

from ..errors import CourseError
from .settings import Settings, load_settings
from .sources import PLACEHOLDER
from .tap import Tap

MODEL = PLACEHOLDER
"""The model's name, for a request that you write yourself. The tap puts the real name in its place."""

_TAP = Tap()


@cache
def client() -> AsyncOpenAI:
    """The `AsyncOpenAI` client that the SDK uses, for requests that you write yourself. For example:

    await client().chat.completions.create(model=MODEL, messages=[{"role": "user", "content": "Hello"}])
    """
    http = httpx2.AsyncClient(transport=_TAP, trust_env=False)  # The tap knows the real address and key.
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
    """`setup()` for a script or a service: send the SDK's requests to the model in `.env`, and show nothing."""
    install()
    _TAP.settings = None
    settings = load_settings(provider)
    if settings.problems:
        raise CourseError("\n".join(settings.problems))
    _TAP.settings = settings
    install()
    return settings


def describe(settings: Settings) -> str:
    """One line that says who will answer."""
    if settings.provider != "builtin":
        return f"Every reply comes live from {settings.model}, at {settings.base_url} ({settings.provider})."
    if settings.gguf:
        return f"Every reply comes live from {settings.gguf.name}, on this computer."
    recordings = f"The lessons' replies come from recordings of {weights.NAME}"
    if settings.mode != "live":
        return f"{recordings}, the built-in model."
    if settings.base_url:
        return f"{recordings}; your own prompts go to the shared server at {settings.base_url}."
    if weights.is_downloaded():
        return f"{recordings}; the same model answers your own prompts, on this computer."
    return f"{recordings}; for prompts of your own, you will be offered its download."
