"""Does the service keep 200 conversations apart, what does it add to a turn, and does it forget what is deleted?

    python benchmarks/service.py [--conversations N] [--deleted N] [--workers N] [--db URL]

The model is an instant stand-in on loopback, which replies with all that the user has said, so a reply shows exactly
which history reached it. The database is a temporary SQLite file unless --db names one, in which the conversations are
then left. Exits 1 if anything is lost, mixed or refused, or if a worker's memory grows.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx2
import psutil
from agents import Runner

from course_lib.apps import weather
from course_model.api import completions
from course_wire.connection.connect import connect

PAIRS = 50
LONG_MESSAGE = "word " * 4000
WARM_UP = 200  # Conversations, after which a worker has loaded all that it needs.
LEVEL = 1.05  # The most that its memory may grow after that.


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        said = [message["content"] for message in messages if message["role"] == "user"]
        reply = completions.completion(" | ".join(said), [])
        if messages[-1]["role"] == "user" and said[-1].startswith("I am "):
            function = {"name": "update_username", "arguments": json.dumps({"username": said[-1][5:]})}
            reply = completions.completion(None, [{"id": "call_1", "type": "function", "function": function}])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


@contextmanager
def service(workers: int, db: str | None) -> Iterator[tuple[str, int]]:
    """Run `course serve weather` in the current folder, and give its address and its process id."""
    command = [sys.executable, "-m", "course_kit", "serve", "weather", "--port=0", f"--workers={workers}"]
    log = Path("log")
    with log.open("wb") as output:
        process = subprocess.Popen(command + (["--db", db] if db else []), stdout=output, stderr=output)
    try:
        while (said := log.read_text(encoding="utf-8")).count("startup complete") < workers or "running on" not in said:
            if process.poll() is not None:
                sys.exit(f"The service did not start:\n{log.read_text(encoding='utf-8')}")
            time.sleep(0.2)
        yield re.findall(r"http://127\.0\.0\.1:\d+", said)[0], process.pid
    finally:
        process.terminate()
        process.wait()


async def start(web: httpx2.AsyncClient) -> str:
    return f"/conversations/{(await web.post('/conversations')).raise_for_status().json()['id']}"


async def is_intact(web: httpx2.AsyncClient, number: int) -> bool:
    """Three turns, of which the first sets a variable. Every reply and the stored row must be this visitor's own."""
    name = f"visitor {number}"
    texts = [f"I am {name}", f"second from {name}", f"third from {name}"]
    path, wanted = await start(web), []
    for count, text in enumerate(texts, start=1):
        response = (await web.post(f"{path}/messages", json={"text": text})).raise_for_status()
        wanted += [text, " | ".join(texts[:count])]
        if response.json()["reply"] != wanted[-1]:
            return False
    saved = (await web.get(path)).raise_for_status().json()
    return [line["text"] for line in saved["transcript"]] == wanted and saved["variables"] == {"username": name}


async def measure(url: str, conversations: int) -> int:
    # Every request has a new connection, so a conversation moves between the workers.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx2.AsyncClient(base_url=url, limits=limits, timeout=600, trust_env=False) as web:
        began = time.perf_counter()
        outcomes = await asyncio.gather(*(is_intact(web, n) for n in range(conversations)), return_exceptions=True)
        seconds = time.perf_counter() - began
        team, bare, served = weather.build_team(), [], []
        for _ in range(PAIRS):  # Interleaved, so that a change in load falls on both alike.
            path = await start(web)
            began = time.perf_counter()
            await Runner.run(team, "Hello", context=weather.Variables())
            between = time.perf_counter()
            (await web.post(f"{path}/messages", json={"text": "Hello", "message_id": "1"})).raise_for_status()
            served.append(time.perf_counter() - between)
            bare.append(between - began)
    intact, wrong = outcomes.count(True), outcomes.count(False)
    errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
    print(f"{conversations} conversations at once: {intact} intact, {wrong} lost or mixed, {len(errors)} failed.")
    print(f"The first failure: {errors[0]!r}" if errors else f"Their {3 * conversations} turns took {seconds:.1f} s.")
    print(f"One turn at a time, median of {PAIRS}: bare Runner.run {median(bare) * 1000:.1f} ms,", end=" ")
    print(f"the service {median(served) * 1000:.1f} ms, which is {median(served) / median(bare):.2f} times as long.")
    return int(intact != conversations)


async def measure_memory(url: str, worker: psutil.Process, conversations: int) -> int:
    """Start, use and delete conversations, each with one message of 20 kB, and watch the worker's resident memory."""
    sizes = []
    async with httpx2.AsyncClient(base_url=url, timeout=600, trust_env=False) as web:
        for number in range(-WARM_UP, conversations + 1):
            path, message = await start(web), {"text": f"{number} {LONG_MESSAGE}", "message_id": str(number)}
            (await web.post(f"{path}/messages", json=message)).raise_for_status()
            (await web.delete(path)).raise_for_status()
            if number >= 0 and number % max(1, conversations // 4) == 0:
                sizes.append(worker.memory_info().rss / 1e6)
    print(
        f"One worker over {conversations} deleted conversations: {', '.join(f'{size:.1f}' for size in sizes)} MB,",
        end=" ",
    )
    print(f"which ends at {sizes[-1] / sizes[0]:.3f} times its start.")
    return int(sizes[-1] > sizes[0] * LEVEL)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--conversations", type=int, default=200)
    parser.add_argument("--deleted", type=int, default=2000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--db", metavar="URL")
    options = parser.parse_args()
    if min(options.conversations, options.deleted, options.workers) < 1:
        parser.error("there must be at least one conversation and one worker")
    for name in [name for name in os.environ if name.startswith("COURSE_")]:
        del os.environ[name]
    with Server(("127.0.0.1", 0), StandIn) as model, TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        settings = f"COURSE_BASE_URL=http://127.0.0.1:{model.server_port}/v1\nCOURSE_MODEL=stand-in\n"
        Path(folder, ".env").write_text(settings, encoding="utf-8")
        with chdir(folder):
            connect()
            with service(options.workers, options.db) as (url, _):
                failed = asyncio.run(measure(url, options.conversations))
            with service(1, options.db) as (url, pid):
                return asyncio.run(measure_memory(url, psutil.Process(pid), options.deleted)) or failed


if __name__ == "__main__":
    sys.exit(main())
