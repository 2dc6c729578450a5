"""The weather service, put together: `uvicorn --factory course_lib.asgi:weather`. Each worker calls this once."""

import logging

from fastapi import FastAPI

from .apps.service import Refusal, create_app
from .apps.service.failures import MODEL_AWAY, MODEL_FAILED
from .apps.weather import conversation
from .errors import CourseError
from .kit.serve import database_url, service_token
from .model.connect import connect
from .model.provider import ProviderError
from .model.replay import NotRecorded
from .patterns.store import SqlStore

log = logging.getLogger(__name__)

# Lesson 14 records this conversation, so the page can be tried with no model.
SUGGESTIONS = (
    "Hello, my name is Frank",
    "Is your information accurate?",
    "What is the weather in London?",
    "Goodbye!",
)

_UNAVAILABLE = ("refused", "timeout", "rate_limit", "quota", "proxy")
_NO_MODEL = (
    "This service has no model yet, so it can answer only the suggested messages, in order. "
    "Whoever runs it can add one: its log says how."
)


def weather() -> FastAPI:
    connect()
    return create_app(
        conversation,
        SqlStore(database_url()),
        title="Weather team",
        suggestions=SUGGESTIONS,
        token=service_token(),
        explain=explain,
    )


def explain(error: Exception) -> Refusal | None:
    """The course's errors hold no key, but they name addresses and files. They are for the log, not the caller."""
    if not isinstance(error, CourseError):
        return None
    log.warning("The model failed: %s", error)
    if isinstance(error, NotRecorded):
        return Refusal(503, _NO_MODEL)
    if not isinstance(error, ProviderError) or error.code in _UNAVAILABLE:
        return Refusal(503, MODEL_AWAY)
    if error.code == "context_length_exceeded":
        return Refusal(422, "That is too long for the model. Send a shorter message, or start a new conversation.")
    return Refusal(502, MODEL_FAILED)
