"""For a web service whose model is reached through `connect()`: what to tell its callers when that model fails."""

import logging

from fastapi import FastAPI

from .apps.service import Refusal
from .apps.service.failures import MODEL_AWAY, MODEL_FAILED
from .errors import CourseError
from .model.advice import ProviderError
from .model.misses import NotRecorded

__all__ = ["explain"]

log = logging.getLogger(__name__)

_UNAVAILABLE = ("refused", "timeout", "rate_limit", "quota", "proxy")
_NO_MODEL = (
    "This service has no model yet, so it can answer only the suggested messages, in order. "
    "Whoever runs it can add one: its log says how."
)


def explain(error: Exception) -> Refusal | None:
    """Turns a failure of the course's connection into a refusal. Pass it as `create_app(..., explain=explain)`.

    The error's own words name addresses and files, so they go to the log, and not to the caller.
    """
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


def weather() -> FastAPI:
    """A released path to `course_kit.asgi:weather`."""
    from course_kit import asgi

    return asgi.weather()
