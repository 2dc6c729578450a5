"""The one kind of error that the course raises on purpose."""


class CourseError(Exception):
    """Says what happened, why, and the next step. Notebooks and the command line show it without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()
