"""`course chat`: connect, open the conversation that was named, and hand it to the terminal."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from course_lib.patterns import ConversationError, MemoryStore
from course_wire.connection.connect import connect, describe
from course_wire.errors import CourseError

from ..factory import ConversationFactory
from ..loading import APPS, load
from ..xray.conversation import XRayConversation
from . import terminal


def chat(target: str, as_json: bool, file: Path | None, xray: bool) -> None:
    if file and target != "ledger":
        raise CourseError(f"Only the ledger can be kept in a file. Leave out --file to chat with {target}.")
    settings = connect()
    conversation = _open_app(target, file) if target in APPS else _open_own(target)
    print(describe(settings), *settings.notes, sep="\n", file=sys.stderr)
    if target == "ledger" and not file:
        print("This ledger holds sample data, and is gone when you leave. --file keeps your own.", file=sys.stderr)
    if xray:
        conversation = XRayConversation(
            conversation, lambda _, view: print(f"\n{view!r}\n", file=sys.stderr, flush=True)
        )
    terminal.run(conversation, as_json)


def _open_app(name: str, file: Path | None) -> Any:
    module = resolve_name(f"course_lib.apps.{name}")
    try:
        return module.conversation(module.Ledger(file.expanduser())) if file else module.conversation()
    except ConversationError as error:
        raise CourseError(str(error)) from error


def _open_own(target: str) -> Any:
    found = load(target)
    if hasattr(found, "send") and not isinstance(found, type):  # It is a conversation already.
        return found
    factory = ConversationFactory(target, found, show_inferred=True)  # The terminal is the author's own.
    factory.check(has_user=False, advice="Nobody signs in at a terminal, so name a function that passes one.")
    return factory.open_or_explain(MemoryStore(), "default")
