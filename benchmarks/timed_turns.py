"""The part of turn_speed.py that runs inside one tree, on that tree's own code, which may be the first release's.

timed_turns.py play JOB.json           start a server, time the conversations, and write the results
timed_turns.py serve COUNTS MODEL      be that server, and note what llama.cpp reads and writes
"""

import asyncio
import json
import sys
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

Json = dict[str, Any]
Stream = Callable[..., AsyncGenerator[Json, None]]

MODULES = {  # Where each part is now, and where it was in the first release.
    "engine": ("course_model.engine", "course_wire.transport.local.engine"),
    "launcher": ("course_model.server.launcher", "course_wire.transport.local.lifecycle"),
    "process": ("course_model.server.process", "course_wire.transport.local.serving"),
}


def tree() -> Path:
    return Path(str(import_module("course_lib").__file__)).resolve().parents[1]


def part(name: str) -> Any:
    now, at_first = MODULES[name]
    return import_module(now if (tree() / "course_model").is_dir() else at_first)


def peak_bytes() -> int:
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def counting(stream: Stream, counts: Path) -> Stream:
    """`Engine.stream`, adding a line to `counts` for each completion. Only its last event says what it cost."""

    async def counted(*args: Any, **options: Any) -> AsyncGenerator[Json, None]:
        row = {"read": 0, "written": 0, "uncounted": 1}
        try:
            async with aclosing(stream(*args, **options)) as events:
                async for event in events:
                    if "timings" in event and "tokens_predicted" in event:
                        row = {"read": event["timings"]["prompt_n"], "written": event["tokens_predicted"]}
                    yield event
        finally:
            with counts.open("a", encoding="utf-8") as file:
                print(json.dumps(row | {"peak": peak_bytes()}), file=file)

    return counted


def totals(counts: Path) -> Json:
    rows = [json.loads(line) for line in counts.read_bytes().splitlines()] if counts.exists() else []
    sums = {name: sum(row.get(name, 0) for row in rows) for name in ("read", "written", "uncounted")}
    return sums | {"peak": max((row["peak"] for row in rows), default=0)}


async def take_turn(chat: Any, text: str) -> Json:
    """Send a message as a chat does, streamed, and confirm its card if it has one."""
    from agents import AgentsException

    from course_lib.patterns.turns import ConversationError
    from course_wire import request_log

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
        chat = import_module(f"course_lib.apps.{app}").conversation()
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


def play(job: Json) -> None:
    from course_wire.connection.connect import connect

    if tree() != Path(job["tree"]).resolve():
        raise SystemExit(f"Python found the course in {tree()}, and not in {job['tree']}.")
    launcher, counts = part("launcher"), Path(job["counts"])
    launcher.SERVER_COMMAND = (sys.executable, str(Path(__file__).resolve()), "serve", str(counts))
    connect("builtin")
    started = time.monotonic()
    address = launcher.ensure_server()
    try:
        results = {"start": time.monotonic() - started, "model": Path(address.gguf).name}
        results["turns"] = asyncio.run(take_turns(job["app"], job["conversations"], counts))
        if launcher.running() != address:
            raise SystemExit("The server was replaced during the run, so the times mean nothing. Run it again.")
    finally:
        if launcher.running() == address:
            launcher.stop()
    Path(job["results"]).write_text(json.dumps(results | totals(counts)), encoding="utf-8")


def serve(counts: Path) -> None:
    engine = part("engine").Engine
    engine.stream = counting(engine.stream, counts)
    part("process").main()


if __name__ == "__main__":
    role, file = sys.argv.pop(1), Path(sys.argv.pop(1))  # What is left is the server's own command line.
    if role == "serve":
        serve(file)
    else:
        play(json.loads(file.read_bytes()))
