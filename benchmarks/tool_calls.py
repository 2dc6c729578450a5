"""How often does a Chat Completions endpoint make the right tool call, or rightly make none?

    python benchmarks/tool_calls.py CASES.jsonl [--url URL] [--suite NAME]... [--skip N] [--per-suite N] [--every-order]

make_tool_cases.py makes the cases. Each line has `id`, `suite`, `messages`, `tools` and `expect`, which is null for a
reply in words, or else the `name` of the one right call. Its `arguments`, if given, list the values that are right for
each parameter; "" among them means that it may be left out. Misses are printed as they happen, and the last line is
JSON. With no URL the built-in model answers; another endpoint's key comes from COURSE_API_KEY.
"""

import argparse
import json
import statistics
import time
from itertools import permutations
from pathlib import Path
from typing import Any

from endpoint import Endpoint, Json, Refused, calls_in, count, find_endpoint

FIELDS = ("id", "suite", "messages", "tools", "expect")
MOST_TO_ORDER = 4
IGNORED = str.maketrans("", "", " ,./-_*^")  # What the Berkeley leaderboard ignores in a string, besides case.


def matches(given: Any, right: Any) -> bool:
    """Whether a value is this right one. An object holds a list of right values for each of its keys."""
    match right, given:
        case str(), str():
            return right.translate(IGNORED).lower() == given.translate(IGNORED).lower()
        case list(), list():
            return len(given) == len(right) and all(matches(*pair) for pair in zip(given, right, strict=True))
        case dict(), dict():
            left_out = [name for name in right if name not in given]
            return all("" in right[name] for name in left_out) and all(
                any(matches(value, choice) for choice in right.get(name, [])) for name, value in given.items()
            )
    return bool(given == right)


def fault(message: Json, expect: Json | None) -> str | None:
    """What is wrong with a reply, if anything."""
    calls = calls_in(message)
    if expect is None:
        return "called a tool" if calls else None if message.get("content") else "said nothing"
    if len(calls) != 1:
        return "several calls" if calls else "no call"
    name, arguments = calls[0]
    if name != expect["name"]:
        return "wrong tool"
    try:
        right = "arguments" not in expect or matches(json.loads(arguments), expect["arguments"])
    except ValueError:
        return "arguments are not JSON"
    return None if right else "wrong arguments"


def read_suites(path: Path) -> dict[str, list[Json]]:
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise SystemExit(f"{path} cannot be read ({error.strerror}). Make it with make_tool_cases.py.") from None
    suites: dict[str, list[Json]] = {}
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                row = json.loads(line)
                suites.setdefault(row["suite"], []).append({name: row[name] for name in FIELDS})
        except (ValueError, KeyError, TypeError):
            raise SystemExit(f"Line {number} of {path} is not a JSON object with {', '.join(FIELDS)}.") from None
    if not suites:
        raise SystemExit(f"{path} holds no cases.")
    return suites


def score_every_order(endpoint: Endpoint, model: str, cases: list[Json]) -> Json:
    """The score in the worst order of the tools, with the others beside it. Only the start of a reply is waited for."""
    if (most := max(len(case["tools"]) for case in cases)) > MOST_TO_ORDER:
        raise SystemExit(f"{most} tools have too many orders. --every-order takes {MOST_TO_ORDER} at most.")
    orders = list(permutations(range(most)))
    right = [0] * len(orders)
    for case in cases:  # One case after another, so that a server's cache is of use.
        tools, max_tokens = case["tools"], 160 if "arguments" in (case["expect"] or {}) else 12
        for place, order in enumerate(orders):
            ordered = case | {"tools": [tools[index] for index in order if index < len(tools)]}
            right[place] += score(endpoint, model, [ordered], max_tokens)["right"]
    return {"right": min(right), "of": len(cases), "by_order": right}


def score(endpoint: Endpoint, model: str, cases: list[Json], max_tokens: int = 160) -> Json:
    right, seconds = 0, []
    for case in cases:
        body = {name: case[name] for name in ("messages", "tools")}
        started = time.monotonic()
        try:
            message = endpoint.reply(body | {"model": model, "temperature": 0, "max_tokens": max_tokens})
            found, shown = fault(message, case["expect"]), calls_in(message) or message.get("content")
        except Refused as error:
            found, shown = "refused", str(error)
        seconds.append(time.monotonic() - started)
        if found:
            print(f"{case['id']}: {found} | {case['messages'][-1]['content']!r:.80} | {shown!r:.240}", flush=True)
        else:
            right += 1
    return {"right": right, "of": len(cases), "median_s": round(statistics.median(seconds), 1)}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--url", help="the endpoint's address, as in COURSE_BASE_URL")
    parser.add_argument("--model", default="course-default", help="the model's name at that endpoint")
    parser.add_argument("--suite", action="append", help="score only this suite; may be repeated")
    parser.add_argument("--skip", type=count, metavar="N", help="leave out the first N cases of each suite")
    parser.add_argument("--per-suite", type=count, metavar="N", help="score only N cases of each suite")
    parser.add_argument("--every-order", action="store_true", help="score each order of the tools, and give the worst")
    args = parser.parse_args(argv)
    suites = read_suites(args.cases)
    if unknown := [name for name in args.suite or [] if name not in suites]:
        parser.error(f"there is no suite {unknown[0]}; choose from {', '.join(suites)}")
    chosen = {name: suites[name][args.skip :][: args.per_suite] for name in args.suite or suites}
    if empty := [name for name, cases in chosen.items() if not cases]:
        parser.error(f"--skip {args.skip} leaves no case of {empty[0]}")
    endpoint, scores = find_endpoint(args.url), {}
    for name, cases in chosen.items():
        scores[name] = result = (score_every_order if args.every_order else score)(endpoint, args.model, cases)
        print(f"{name}: {result['right']} of {len(cases)} right ({result['right'] / len(cases):.0%})", flush=True)
    print(json.dumps(scores))


if __name__ == "__main__":
    main()
