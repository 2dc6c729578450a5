"""The chat in a terminal: one message a line."""

import asyncio
import json
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress

from course_lib.display.printable import printable
from course_lib.display.transcript import error_text
from course_lib.display.turns import charts_in, confirm_card
from course_lib.patterns import background
from course_lib.patterns.protocol import Conversation, Pending, Turn
from course_lib.patterns.runs.mcp_servers import kept_open, servers_of
from course_wire.errors import CourseError
from course_wire.exchanges.messages import call_text
from course_wire.providers.builtin import download
from course_wire.recordings.misses import NotRecorded

from .step_line import StepLine


def run(conversation: Conversation, as_json: bool = False) -> None:
    """Chat until Ctrl-D or Ctrl-C. Only replies go to standard output: with `as_json`, one object for each message.

    A call that needs approval is a y/n question. With `as_json` nothing is asked, and it stays pending.
    """
    interactive = sys.stdin.isatty()
    if interactive:
        _note("Write a message and press Enter. /new starts again, and Ctrl-C leaves.")
    # One loop serves every turn. It rests while we wait for a line, so Ctrl-C works there as it does mid-reply.
    with suppress(KeyboardInterrupt, BrokenPipeError), asyncio.Runner() as loop, _mcp_servers_open(loop, conversation):
        while line := _ask("You: " if interactive else ""):
            text = line.strip()
            if text == "/new":
                try:
                    loop.run(conversation.reset())
                    _note("New conversation.")
                except Exception as error:
                    _note(error_text(error))
            elif text == "/undo":
                _undo(loop, conversation, as_json)
            elif text:
                while not _send(loop, conversation, text, as_json, interactive):
                    pass
    if interactive:
        _note("")


@contextmanager
def _mcp_servers_open(loop: asyncio.Runner, conversation: Conversation) -> Iterator[None]:
    """Keep the agent's MCP servers connected until the chat ends and any confirmed call has finished."""
    stack = AsyncExitStack()
    loop.run(stack.enter_async_context(kept_open(servers_of(getattr(conversation, "agent", None)))))
    try:
        yield
    finally:
        loop.run(background.finish())
        loop.run(stack.aclose())


def _send(loop: asyncio.Runner, conversation: Conversation, text: str, as_json: bool, interactive: bool) -> bool:
    """Print the reply or the error. False means that the model has just been fetched, so the message can go again."""
    streamed: list[str] = []
    step = StepLine(interactive and not as_json)

    def on_text(piece: str) -> None:
        step.before_text(printable(piece))
        streamed.append(piece)
        print(printable(piece), end="", flush=True)

    try:
        turn = loop.run(step.during(conversation.send(text, on_text if interactive and not as_json else None)))
    except Exception as error:
        if streamed:
            print(flush=True)
            _note("That reply is unfinished. Neither it nor your message was kept in the conversation.")
        offer = interactive and isinstance(error, NotRecorded) and error.can_download
        if offer or not as_json:
            _note(error_text(error))
        if offer and _offer_download():
            return False
        if as_json:
            print(json.dumps({"error": error_text(error)}), flush=True)
        return True
    if as_json:
        print(json.dumps(turn.to_json(), default=str), flush=True)
    else:
        _show(turn, "".join(streamed))
        try:
            while turn.pending:
                turn = loop.run(conversation.resolve(turn.pending.id, _confirms(turn.pending, interactive)))
                _show(turn, "")
                if turn.undo_id is not None and hasattr(conversation, "undo"):
                    _note("/undo takes that back.")
        except Exception as error:
            _note(error_text(error))
    if turn.ended:
        _note("This conversation has ended. /new starts another.")
    return True


def _undo(loop: asyncio.Runner, conversation: Conversation, as_json: bool) -> None:
    try:
        if not (undo := getattr(conversation, "undo", None)):
            raise CourseError("Nothing can be undone in this conversation.")
        turn = loop.run(undo())
        said = json.dumps(turn.to_json(), default=str) if as_json else printable(f"{turn.agent}: {turn.reply}")
        print(said, flush=True)
    except Exception as error:
        if as_json:
            print(json.dumps({"error": error_text(error)}), flush=True)
        else:
            _note(error_text(error))


def _show(turn: Turn, streamed: str) -> None:
    if streamed:
        print(flush=True)
    if turn.intent:
        _note(f"  [intent: {turn.intent}]")
    for call in turn.calls:
        _note(f"  [{call_text(call.name, call.arguments)}]")
    already_said = "".join(streamed.split()) == "".join(turn.reply.split())
    if not (already_said and (streamed or turn.pending or turn.notes)):
        print(printable(f"{turn.agent}: {turn.reply}"), flush=True)
    for chart in charts_in(turn):
        print(printable(repr(chart)), flush=True)
    for note in turn.notes:
        _note(f"Note: {note}")


def _confirms(pending: Pending, interactive: bool) -> bool:
    """Ask for approval. Only y or yes gives it: not an empty line, the end of the input, or "yes, but"."""
    _note(confirm_card(pending).text)
    line = _ask("Confirm? [y/N] ")
    if not interactive or not line:
        _note("")
    answer = unicodedata.normalize("NFKC", line).strip().lower()
    if answer not in ("y", "yes", "n", "no", ""):
        _note("Only y or yes confirms, so that counts as no. It was not sent as a message.")
    return answer in ("y", "yes")


def _offer_download() -> bool:
    if _ask("Download the model now? [y/N] ").strip().lower() not in ("y", "yes"):
        return False
    from rich.console import Console
    from rich.progress import Progress

    try:
        with Progress(console=Console(stderr=True)) as progress:
            bar = progress.add_task("Starting")
            download(lambda stage, done, total: progress.update(bar, description=stage, completed=done, total=total))
    except (CourseError, OSError) as error:
        _note(error_text(error))
        return False
    return True


def _ask(prompt: str) -> str:
    """A line with its line end, or "" at the end of the input."""
    print(prompt, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline()


def _note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
