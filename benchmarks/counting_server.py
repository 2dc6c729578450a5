"""The model's server, noting what llama.cpp reads and writes for each completion. turn_speed.py starts it.

python benchmarks/counting_server.py COUNTS MODEL
"""

import json
import sys
import time
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any

import psutil

from course_model.adapter.prompts import STEPS
from course_model.api.completions import Json
from course_model.engine import Engine
from course_model.server import process

Stream = Callable[..., Any]


def peak_bytes() -> int:
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def step_of(body: Json) -> str:
    """Which of the adapter's questions a prompt is, by its system message."""
    return next((name for name, step in STEPS.items() if step["system"] in body.get("prompt", "")), "reply")


def counting(stream: Stream, counts: Path) -> Stream:
    """`Engine.stream`, adding a line to `counts` for each completion. Only its last event says what it cost."""

    async def counted(*args: Any, **options: Any) -> AsyncGenerator[Json, None]:
        row: Json = {"read": 0, "written": 0, "uncounted": 1}
        started = time.monotonic()
        try:
            async with aclosing(stream(*args, **options)) as events:
                async for event in events:
                    if "timings" in event and "tokens_predicted" in event:
                        row = {"read": event["timings"]["prompt_n"], "written": event["tokens_predicted"]}
                    yield event
        finally:
            with counts.open("a", encoding="utf-8") as file:
                row |= {"step": step_of(args[2]), "seconds": time.monotonic() - started, "peak": peak_bytes()}
                print(json.dumps(row), file=file)

    return counted


def totals(counts: Path) -> Json:
    rows = [json.loads(line) for line in counts.read_bytes().splitlines()] if counts.exists() else []
    sums = {name: sum(row.get(name, 0) for row in rows) for name in ("read", "written", "uncounted")}
    steps: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        steps[row["step"]].update({name: row[name] for name in ("read", "written", "seconds")})
    return sums | {"steps": steps, "peak": max((row["peak"] for row in rows), default=0)}


if __name__ == "__main__":
    counts = Path(sys.argv.pop(1))  # What is left is the server's own command line.
    Engine.stream = counting(Engine.stream, counts)  # type: ignore[method-assign]
    process.main()
