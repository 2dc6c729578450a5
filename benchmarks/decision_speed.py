"""Time a warm decision in the adapter's guided mode against the model card's own format, in one run.

    python benchmarks/decision_speed.py http://127.0.0.1:8123/v1 CASES.jsonl [--cases 20]

CASES holds one object a line, with `suite`, `messages` and `tools`; the `delegate` suite is timed. Start the server
afresh first (`course model serve --port 8123`), because it remembers its answers to short questions.
"""

import argparse
import json
import os
import time
from pathlib import Path
from statistics import median
from typing import Any

import httpx2

WARM_UP = 3


def seconds(http: httpx2.Client, case: dict[str, Any], mode: str) -> float:
    body = {"messages": case["messages"], "tools": case["tools"], "tool_mode": mode, "max_tokens": 160}
    started = time.monotonic()
    http.post("chat/completions", json=body | {"model": "course-default", "temperature": 0}).raise_for_status()
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base_url")
    parser.add_argument("file", type=Path)
    parser.add_argument("--cases", type=int, default=20)
    args = parser.parse_args()
    rows = map(json.loads, args.file.read_text(encoding="utf-8").splitlines())
    cases = [row for row in rows if row["suite"] == "delegate"][: WARM_UP + args.cases]
    headers = {"authorization": f"Bearer {os.environ.get('COURSE_API_KEY', 'none')}"}
    with httpx2.Client(base_url=args.base_url, headers=headers, timeout=300, trust_env=False) as http:
        # The modes take turns, so that a busy moment slows both.
        pairs = [(seconds(http, case, "guided"), seconds(http, case, "unguided")) for case in cases][WARM_UP:]
    guided, card = (median(times) for times in zip(*pairs, strict=True))
    print(f"Median of {len(pairs)}: guided {guided:.2f} s, model card's format {card:.2f} s, ratio {guided / card:.2f}")


if __name__ == "__main__":
    main()
