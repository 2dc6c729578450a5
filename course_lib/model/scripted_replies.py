"""The script that is in force, for the tap to answer from in place of a model."""

from contextvars import ContextVar

from course_model.script import Reply as Reply
from course_model.script import Script as Script

from ..errors import CourseError


class OutOfReplies(CourseError):
    """More requests were made than the script has replies."""


active: ContextVar[Script | None] = ContextVar("script", default=None)
