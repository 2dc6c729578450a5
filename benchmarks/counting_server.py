"""The model's server, noting what llama.cpp reads and writes for each completion. turn_speed.py starts it.

python benchmarks/counting_server.py COUNTS MODEL
"""

import json
import sys
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any

import psutil

from course_model.api.completions import Json
from course_model.engine import Engine
from course_model.server import process

Stream = Callable[..., Any]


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


if __name__ == "__main__":
    counts = Path(sys.argv.pop(1))  # What is left is the server's own command line.
    Engine.stream = counting(Engine.stream, counts)  # type: ignore[method-assign]
    process.main()
