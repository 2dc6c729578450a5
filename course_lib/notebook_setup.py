"""`setup()`: the first cell of every lesson."""

import sys
from typing import Any

from course_wire import request_log
from course_wire.connection import connect
from course_wire.installation import is_slim
from course_wire.platform import notebook_shell
from course_wire.recordings.misses import NotRecorded

from .courses.current import enter_lesson
from .display.download import download_button
from .display.view import View, render


def setup(provider: str | None = None, api: str | None = None, *, lesson: str | None = None) -> None:
    """Connect the SDK to a model, and say who will answer. Run it first, and again after changing `.env`.

    `provider` is builtin, openai, ollama or custom, and `api` is chat or responses. Each overrides the one in `.env`.
    `lesson` says whose recordings and exercises these are. The build puts it into an instructor's own lessons.
    """
    if not is_slim():
        enter_lesson(lesson)
    settings = connect.connect(provider, api)
    line = connect.describe(settings)
    view = View("\n".join([line, *settings.notes]), render("setup.html", line=line, notes=settings.notes))
    if not (shell := notebook_shell()):
        print(view)
        return
    request_log.LOG.is_in_notebook = True
    for event, hook in (("pre_run_cell", _before_cell), ("post_run_cell", _after_cell)):
        if hook not in shell.events.callbacks[event]:
            shell.events.register(event, hook)
    sys.modules["IPython"].display.display(view)


def _before_cell(info: object) -> None:
    request_log.LOG.mark()


def _after_cell(result: Any) -> None:
    error = getattr(result, "error_in_exec", None)
    if isinstance(error, NotRecorded) and error.can_download:
        sys.modules["IPython"].display.display(download_button())
