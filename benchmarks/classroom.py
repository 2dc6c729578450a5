"""N laptops ask one model server at once: how long they wait, in what order, and how the rest are refused.

    python benchmarks/classroom.py N [--url http://HOST:8080/v1]

Without --url it uses this computer's model server, and starts it if need be. With it, the key is COURSE_API_KEY, from
the shell. Exits with 1 if an answer comes out of turn, or a request gets neither an answer nor a clear refusal.
"""

import argparse
import asyncio
import statistics
import sys
import time
from dataclasses import dataclass

import httpx2
from endpoint import TIMEOUT, count, find_endpoint

from course_wire.settings.urls import url_of

GAP = 0.02  # Seconds between laptops, so that the order of arrival is known.
MAX_TOKENS = 16


@dataclass(frozen=True)
class Attempt:
    """One laptop's request. `outcome` is "answered", "refused" (as full, with a time to come back) or "failed"."""

    laptop: int
    sent: float
    ended: float
    outcome: str
    message: str = ""

    @property
    def wait(self) -> float:
        return self.ended - self.sent


async def ask(client: httpx2.AsyncClient, url: str, laptop: int) -> Attempt:
    """One request, never retried. Each laptop's differs from its first words, so the server can reuse little."""
    messages = [{"role": "user", "content": f"Desk {laptop} here. In one sentence, why is the sky blue?"}]
    body = {"model": "course-default", "messages": messages, "temperature": 0, "max_tokens": MAX_TOKENS}
    sent = time.perf_counter()
    try:
        response = await client.post(url, json=body)
        reply = response.json()
        if response.is_success and reply["choices"]:
            outcome, message = "answered", ""
        elif reply["error"]["code"] == "server_busy" and "retry-after" in response.headers:
            outcome, message = "refused", reply["error"]["message"]
        else:
            outcome, message = "failed", reply["error"]["message"]
    except (httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
        outcome, message = "failed", repr(error)
    return Attempt(laptop, sent, time.perf_counter(), outcome, message)


async def rush(client: httpx2.AsyncClient, url: str, laptops: int) -> list[Attempt]:
    tasks = []
    for laptop in range(1, laptops + 1):
        tasks.append(asyncio.create_task(ask(client, url, laptop)))
        await asyncio.sleep(GAP)
    return await asyncio.gather(*tasks)


def report(alone: float, attempts: list[Attempt]) -> tuple[str, bool]:
    """The figures, and whether the server was fair and clear."""
    answered, refused, failed = (
        [each for each in attempts if each.outcome == outcome] for outcome in ("answered", "refused", "failed")
    )
    jumped = sum(any(o.laptop < each.laptop and o.ended > each.ended for o in answered) for each in answered)
    lines = [
        f"One request alone: {alone:.2f} s",
        f"{len(attempts)} laptops: {len(answered)} answered, {len(refused)} refused, {len(failed)} failed",
        f"Answered out of turn: {jumped}",
    ]
    if waits := [each.wait for each in answered]:
        for name, wait in {"Shortest": min(waits), "Median": statistics.median(waits), "Longest": max(waits)}.items():
            lines.append(f"{name} wait: {wait:.2f} s, {wait / alone:.1f} times one request alone")
    if refused:
        lines.append(f"Slowest refusal: {max(each.wait for each in refused):.2f} s. It said: {refused[0].message}")
    lines += [f"Laptop {each.laptop} failed: {each.message}" for each in failed]
    return "\n".join(lines), bool(answered) and not jumped and not failed


async def measure(client: httpx2.AsyncClient, url: str, laptops: int) -> tuple[str, bool]:
    alone = []
    for laptop in range(laptops + 1, laptops + 5):
        alone.append(await ask(client, url, laptop))
        if alone[-1].outcome != "answered":
            return f"The server did not answer one request alone: {alone[-1].message}\nCheck its URL and key.", False
    return report(statistics.median(each.wait for each in alone[1:]), await rush(client, url, laptops))  # 0 warms up.


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("laptops", type=count, metavar="N")
    parser.add_argument("--url", help="the server's address, as in COURSE_BASE_URL")
    args = parser.parse_args()
    endpoint = find_endpoint(args.url)
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)  # A connection for each laptop.
    async with httpx2.AsyncClient(headers=headers, limits=limits, timeout=TIMEOUT, trust_env=False) as client:
        text, fair = await measure(client, url_of(endpoint.base_url, "/chat/completions"), args.laptops)
    print(text)
    return 0 if fair else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
