"""The one kind of error that the course raises on purpose."""


class CourseError(Exception):
    """An error of the course's own: what happened, why, and the next step. It is shown without a traceback."""

    is_of_one_request = False  # So it stops an evaluation.

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()
