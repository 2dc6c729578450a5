"""The built-in model as a provider: its server's address, its download, and its errors as `CourseError`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from course_model.errors import ModelError

from ..errors import CourseError
from ..installation import command
from ..settings import Settings


@contextmanager
def as_course_errors() -> Iterator[None]:
    """Raise the model's errors as the course's, with each command spelled as it must be typed here."""
    try:
        yield
    except ModelError as error:
        raise CourseError(re.sub(r"`course ([\w ]+)`", lambda found: f"`{command(found[1])}`", str(error))) from error


def at_local_server(settings: Settings, gguf: Path | None) -> Settings:
    """These settings, pointed at this computer's server for `gguf` or the built-in model. It is started if need be."""
    from course_model.server.launcher import ensure_server

    with as_course_errors():
        address = ensure_server(gguf)
    return replace(settings, provider="builtin", base_url=address.base_url, api_key=address.key)


def download(report: Callable[[str, int, int], None]) -> None:
    """Fetch the model, calling `report(stage, done, total)`."""
    from course_model.installer import pull

    with as_course_errors():
        pull(report)
