"""The `explain` function for a web service whose model is reached through `connect()`."""

import logging

from course_wire.errors import CourseError
from course_wire.providers.advice import ProviderError
from course_wire.recordings.misses import NotRecorded

from .apps.service import Refusal
from .apps.service.errors import known_refusal

__all__ = ["explain"]

log = logging.getLogger(__name__)


def explain(error: Exception) -> Refusal | None:
    """Turns a failure of the course's connection into a refusal. Pass it as `create_app(..., explain=explain)`.

    The error's own words name addresses and files, so they go to the log, and not to the caller.
    """
    if not isinstance(error, CourseError):
        return None
    log.warning("The model failed: %s", error)
    if isinstance(error, ProviderError):
        return known_refusal(error.code, 503 if error.failure.status == 503 else "failed")
    return known_refusal("no_model" if isinstance(error, NotRecorded) else "not_ready")
