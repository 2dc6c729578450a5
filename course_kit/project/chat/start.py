"""`course chat`: connect, open the conversation that was named, and hand it to the terminal."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from course_lib.patterns import ConversationError, MemoryStore
from course_wire.connection.connect import connect, describe
from course_wire.errors import CourseError

from ..loading import APPS, Opener, load
from ..xray.conversation import Watched
from . import terminal


def chat(target: str, as_json: bool, file: Path | None, xray: bool) -> None:
    if file and target != "ledger":
        raise CourseError(f"Only the ledger can be kept in a file. Leave out --file to chat with {target}.")
    settings = connect()
    conversation = _app(target, file) if target in APPS else _own(target)
    print(describe(settings), *settings.notes, sep="\n", file=sys.stderr)
    if target == "ledger" and not file:
        print("This ledger holds sample data, and is gone when you leave. --file keeps your own.", file=sys.stderr)
    if xray:
        conversation = Watched(conversation, lambda _, view: print(f"\n{view!r}\n", file=sys.stderr, flush=True))
    terminal.run(conversation, as_json)


def _app(name: str, file: Path | None) -> Any:
    module = import_module(f"course_lib.apps.{name}")
    try:
        return module.conversation(module.Ledger(file.expanduser())) if file else module.conversation()
    except ConversationError as error:
        raise CourseError(str(error)) from error


def _own(target: str) -> Any:
    found = load(target)
    if hasattr(found, "send") and not isinstance(found, type):  # It is a conversation already.
        return found
    opener = Opener(target, found, show_inferred=True)  # The terminal is the author's own.
    opener.check(has_user=False, advice="Nobody signs in at a terminal, so name a function that passes one.")
    return opener.first(MemoryStore(), "default")
