"""Does the model that ships make the calls that were recorded?

    python benchmarks/ask_again.py [--size 50] [--seed 0] [--tool NAME...] [--lesson NN...] [--adapter VERSION...]

Sends a seeded sample of the recorded requests that offer tools to the built-in model's server, and lists those whose
calls differ in name or arguments. Words are not compared, and no recording is written. Exits 1 above one in fifty.
"""

import argparse
import json
import random
import sys
from collections import Counter
from functools import cache
from typing import Any

from endpoint import Endpoint, Json, Refused, calls_in, count, find_endpoint

from course_lib.courses.current import standard_course
from course_model import weights
from course_wire.recordings import lesson_recordings
from course_wire.recordings.files import Recording

ONE_IN = 50
Calls = list[tuple[str, Any]]


def parsed_calls(message: Json) -> Calls:
    """Each call's name and arguments, so that spacing and the order of keys make no difference."""
    return [(name, _parsed(arguments)) for name, arguments in calls_in(message)]


def _parsed(arguments: str) -> Any:
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


def recorded_calls(recording: Recording) -> Calls:
    return parsed_calls(recording.response["choices"][0]["message"])


@cache
def lessons_by_key() -> dict[str, list[str]]:
    """The names of the lessons whose files hold each request."""
    found: dict[str, list[str]] = {}
    for lesson in standard_course().lessons:
        for each in lesson_recordings.read_file(lesson.recordings):
            found.setdefault(each.key, []).append(lesson.name)
    return found


def candidates(tools: list[str], lessons: list[str], adapters: list[int]) -> list[Recording]:
    """The answered requests that offer tools, in a fixed order. An empty list leaves nothing out."""
    return [
        each
        for each in sorted(lesson_recordings.loaded(), key=lambda each: each.key)
        if each.request.get("tools")
        and "error" not in each.response
        and (not tools or any(name in tools for name, _ in recorded_calls(each)))
        and (not lessons or any(name.startswith(tuple(lessons)) for name in lessons_by_key()[each.key]))
        and (not adapters or each.provenance["adapter"] in adapters)
    ]


def made_by(recording: Recording) -> str:
    return f"adapter {recording.provenance['adapter']}, {recording.provenance['quantisation']}"


def differs(endpoint: Endpoint, recording: Recording) -> bool:
    """Ask again, and print the two answers if their calls are not the same."""
    before = recorded_calls(recording)
    try:
        calls = parsed_calls(endpoint.reply(recording.request | {"model": weights.NAME}))
        if calls == before:
            return False
        now = _shown(calls)
    except Refused as error:
        now = f"refused: {error}"
    asked = [message["content"] for message in recording.request["messages"] if message["role"] == "user"]
    lesson = lessons_by_key()[recording.key][0]
    print(f"{lesson} {recording.key} ({made_by(recording)}): {asked[-1] if asked else ''!r:.120}")
    print(f"  recorded: {_shown(before)}\n  now:      {now}", flush=True)
    return True


def _shown(calls: Calls) -> str:
    return ", ".join(f"{name}({json.dumps(values, ensure_ascii=False)})" for name, values in calls) or "no call"


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=count, default=50)
    parser.add_argument("--seed", type=int, default=0)
    several: Json = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--tool", help="only recordings whose reply calls one of these", **several)
    parser.add_argument("--lesson", help="only recordings in these lessons' files, such as 10", **several)
    parser.add_argument("--adapter", type=int, help="only recordings by these versions of the adapter", **several)
    parser.add_argument("--url", help="the address of a `course model serve`, in place of this computer's server")
    args = parser.parse_args(argv)
    pool = candidates(args.tool, args.lesson, args.adapter)
    called = {name for each in pool for name, _ in recorded_calls(each)}
    if unseen := [name for name in args.tool if name not in called]:
        parser.error(f"none of those recordings calls {unseen[0]}")
    if not pool:
        parser.error("none of those recordings offers tools")
    sample = random.Random(args.seed).sample(pool, min(args.size, len(pool)))
    endpoint = find_endpoint(args.url)
    print(f"Asking {len(sample)} of {len(pool)} recordings again, with seed {args.seed}.", flush=True)
    different = Counter(made_by(each) for each in sample if differs(endpoint, each))
    for maker, asked in sorted(Counter(map(made_by, sample)).items()):
        print(f"Recorded by {maker}: {different[maker]} of {asked} differ")
    print(f"{different.total()} of {len(sample)} differ. The target is at most one in {ONE_IN}.")
    return int(different.total() * ONE_IN > len(sample))


if __name__ == "__main__":
    sys.exit(main())
