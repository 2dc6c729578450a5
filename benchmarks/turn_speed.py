"""How long do the weather and ledger apps take on the built-in model?

    python benchmarks/turn_speed.py [--app APP] [--turns N]

Each app's 20 turns, in turn_speed.toml, are played on a server that has just started. Tokens are llama.cpp's own
counts, so a prompt that it has cached is not read again. Exits 1 if a turn fails, or the figures would mislead.
"""

import argparse
import asyncio
import os
import sys
import time
import tomllib
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import counting_server
from agents import AgentsException
from counting_server import totals
from endpoint import Json, count

from course_lib.apps import ledger, weather
from course_lib.patterns.protocol import ConversationError
from course_model.errors import ModelError
from course_model.server import discovery, launcher
from course_wire import request_log
from course_wire.connection.connect import connect

APPS = {"weather": weather, "ledger": ledger}


async def take_turn(chat: Any, text: str) -> Json:
    """Send a message as a chat does, streamed, and confirm its card if it has one."""
    started = time.monotonic()
    with request_log.capture() as sent:
        try:
            turn = await chat.send(text, lambda piece: None)
            calls = [call.name for call in turn.calls]
            if turn.pending:
                turn = await chat.resolve(turn.pending.id, True)
            result = {"calls": calls, "reply": turn.reply, "ended": turn.ended, "failed": False}
        except (AgentsException, ConversationError) as error:
            result = {"calls": [], "reply": repr(error), "ended": False, "failed": True}
    if any(exchange.source == "recorded" for exchange in sent):
        raise SystemExit(f"A recording answered {text!r}, so its time means nothing. Reword it in turn_speed.toml.")
    return result | {"text": text, "seconds": time.monotonic() - started}


async def take_turns(app: str, conversations: list[list[str]], counts: Path) -> list[Json]:
    turns = []
    for messages in conversations:
        chat = APPS[app].conversation()
        for text in messages:
            before = totals(counts)
            turn = await take_turn(chat, text)
            read, written = (totals(counts)[name] - before[name] for name in ("read", "written"))
            cost = f"{turn['seconds']:6.1f} s {read:5} read {written:4} written"
            print(f"  {cost} | {text} | {' '.join(turn['calls'])} | {turn['reply']!r:.160}", flush=True)
            turns.append(turn)
            if turn["ended"]:  # Or a goodbye that came too soon would make the remaining turns free.
                await chat.reset()
    return turns


def measure(app: str, conversations: list[list[str]], counts: Path) -> Json:
    """Start a server, time the conversations on it, and stop it."""
    launcher.SERVER_ARGUMENTS = (counting_server.__file__, str(counts))
    started = time.monotonic()
    address = launcher.ensure_server()
    try:
        results: Json = {"start": time.monotonic() - started, "model": Path(address.gguf).name}
        results["turns"] = asyncio.run(take_turns(app, conversations, counts))
        if launcher.running() != address:
            raise SystemExit("The server was replaced during the run, so the times mean nothing. Run it again.")
    finally:
        if launcher.running() == address:
            launcher.stop()
    return results | totals(counts)


def doubts(app: str, results: Json) -> list[str]:
    """Whatever makes the figures look better than they are."""
    found = [f"the turn {turn['text']!r} failed" for turn in results["turns"] if turn["failed"]]
    if app == "weather" and "get_weather" not in results["turns"][0]["calls"]:
        found.append("the first turn gave no forecast")
    if results["uncounted"] or not results["read"]:
        found.append("some completions gave no count of their tokens")
    return found


def report(app: str, results: Json) -> tuple[str, bool]:
    """One app's figures, and whether they can be trusted."""
    turns = results["turns"]
    lines = [
        f"{app}: {len(turns)} turns on {results['model']}, whose server started in {results['start']:.1f} s",
        f"Total time: {sum(turn['seconds'] for turn in turns):.1f} s. First turn: {turns[0]['seconds']:.1f} s",
        f"Peak resident memory: {results['peak'] / 1e6:,.0f} MB",
        f"Tokens: {results['read']:,} read, {results['written']:,} written",
    ]
    for step, cost in sorted(results["steps"].items(), key=lambda pair: -pair[1]["seconds"]):
        lines.append(f"  {cost['seconds']:6.1f} s {cost['read']:5} read {cost['written']:4} written | {step}")
    warnings = [f"WARNING: {doubt}." for doubt in doubts(app, results)]
    return "\n".join([*lines, *warnings]), not warnings


def first_turns(conversations: list[list[str]], turns: int | None) -> list[list[str]]:
    kept: list[list[str]] = []
    for messages in conversations:
        kept.append(messages if turns is None else messages[: turns - sum(map(len, kept))])
    return [messages for messages in kept if messages]


def main(argv: list[str] | None = None) -> int:
    apps = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--app", choices=list(apps), help="time only this one")
    parser.add_argument("--turns", type=count, metavar="N", help="time only each app's first N turns")
    args = parser.parse_args(argv)
    if discovery.read():
        raise SystemExit("A model server is running, and each app needs a new one. Stop it: `course model stop`")
    for name in [name for name in os.environ if name.startswith("COURSE_") and name != "COURSE_HOME"]:
        del os.environ[name]  # Nothing may choose another model.
    passed = True
    with TemporaryDirectory(prefix="course-turns-") as folder, chdir(folder):
        Path(".env").touch()  # The nearest one wins.
        connect("builtin")
        for app in [args.app] if args.app else apps:
            text, is_sound = report(app, measure(app, first_turns(apps[app], args.turns), Path(folder, app)))
            print(f"\n{text}\n", flush=True)
            passed &= is_sound
    return 0 if passed else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ModelError as error:
        sys.exit(str(error))
