"""Keep secrets out of everything that is logged through `logging`, by any logger and to any handler."""

import logging
import traceback
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

from ..hooks import set_context_var
from .hiding import occurrences, with_placeholders
from .sources import Secret, known_secrets, secrets_by_pattern

_is_cleaning = ContextVar("is_cleaning", default=False)  # Reading `.env` makes log records of its own.


@cache
def hide_secrets_in_logs() -> None:
    """From now on, each log record is cleaned as it is made. A filter would reach only one logger or one handler."""
    make = logging.getLogRecordFactory()

    def make_clean(*args: Any, **options: Any) -> logging.LogRecord:
        record = make(*args, **options)
        if not _is_cleaning.get():
            with set_context_var(_is_cleaning, True):
                _clean(record, known_secrets())
        return record

    logging.setLogRecordFactory(make_clean)


def _clean(record: logging.LogRecord, secrets: list[Secret]) -> None:
    """Change only the parts that hold a secret, since a handler may rely on the others' types."""

    def hide(text: str) -> str:
        return with_placeholders(text, occurrences(text, [*secrets, *secrets_by_pattern(text)]))

    if isinstance(record.args, tuple):  # Some formatters read these, as uvicorn's does.
        record.args = tuple(hide(each) if isinstance(each, str) else each for each in record.args)
    with suppress(Exception):  # Arguments that do not fit their format are for the handler to report.
        if (shown := hide(message := record.getMessage())) != message:
            record.msg, record.args = shown, ()
    record.stack_info = record.stack_info and hide(record.stack_info)
    if isinstance(record.exc_info, tuple) and record.exc_info[1]:
        written = "".join(traceback.format_exception(*record.exc_info)).removesuffix("\n")
        if (shown := hide(written)) != written:
            record.exc_info, record.exc_text = None, shown  # Some handlers would format the exception afresh.
