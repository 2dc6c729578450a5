"""The one kind of error that the course raises on purpose."""


class CourseError(Exception):
    """An error of the course's own: what happened, why, and the next step. It is shown without a traceback."""

    recoverable = False  # Whether the next request may succeed. If not, an evaluation stops.

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()
