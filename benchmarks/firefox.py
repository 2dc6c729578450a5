"""Firefox as people install it, driven over WebDriver BiDi. Playwright needs a build of its own.

Its pages have those methods of Playwright's that `site_visit` uses.
"""

import base64
import json
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from websockets.sync.client import ClientConnection, connect

TIMEOUT_SECONDS = 180
PREFERENCES = {
    "network.dns.forceResolve": "127.0.0.1",  # Every name is this computer, so no other host can be asked.
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "dom.security.https_first": False,
    "browser.download.folderList": 2,
}


def program() -> str | None:
    return shutil.which("firefox-esr") or shutil.which("firefox")


class Firefox:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection, self._ids = connection, count()
        self.version: str = self.send("session.new", capabilities={})["capabilities"]["browserVersion"]

    def send(self, method: str, **parameters: Any) -> Any:
        self._connection.send(json.dumps({"id": (id := next(self._ids)), "method": method, "params": parameters}))
        while (reply := json.loads(self._connection.recv(TIMEOUT_SECONDS))).get("id") != id:
            pass
        if reply["type"] == "error":
            raise RuntimeError(f"{method}: {reply['message']}")
        return reply["result"]

    def new_page(self) -> "Page":
        context = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.setViewport", context=context, viewport={"width": 1200, "height": 900})
        return Page(self, context)


class Page:
    def __init__(self, firefox: Firefox, context: str) -> None:
        self._firefox, self._context = firefox, context

    def goto(self, url: str) -> None:
        self._firefox.send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression: str, arg: Any = None) -> Any:
        """The value of `expression`. If that is a function, what it returns for `arg`."""
        call = f"typeof it === 'function' ? it({json.dumps(arg)}) : it"
        value = self._script(f"(async (it) => JSON.stringify(await ({call})) ?? 'null')({expression})")["value"]
        return json.loads(value)

    def wait_for_function(self, expression: str) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self.evaluate(f"Boolean({expression})"):
            if time.monotonic() > deadline:
                raise TimeoutError(expression)
            time.sleep(0.1)

    def set_input_files(self, selector: str, files: Path) -> None:
        element = {"sharedId": self._script(f"document.querySelector({json.dumps(selector)})")["sharedId"]}
        self._firefox.send("input.setFiles", context=self._context, element=element, files=[str(files)])

    def screenshot(self, *, path: Path) -> None:
        path.write_bytes(
            base64.b64decode(self._firefox.send("browsingContext.captureScreenshot", context=self._context)["data"])
        )

    def close(self) -> None:
        self._firefox.send("browsingContext.close", context=self._context)

    def _script(self, expression: str) -> Any:
        target = {"context": self._context}
        done = self._firefox.send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        if done["type"] == "exception":
            raise RuntimeError(done["exceptionDetails"]["text"])
        return done["result"]


@contextmanager
def firefox(profile: Path) -> Iterator[Firefox]:
    """It keeps its storage in `profile`, and saves downloads in that folder's `downloads`."""
    (downloads := profile / "downloads").mkdir(parents=True, exist_ok=True)
    preferences = PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines), encoding="utf-8")
    command = [program() or "firefox", "--headless", "--no-remote", "--remote-debugging-port=0", "--profile"]
    with (profile / "log").open("wb") as log:
        process = subprocess.Popen([*command, str(profile)], stdout=subprocess.DEVNULL, stderr=log)
    try:
        with connect(f"{_address(process, profile / 'log')}/session", max_size=None, proxy=None) as connection:
            yield (browser := Firefox(connection))
            browser.send("browser.close")
            process.wait(TIMEOUT_SECONDS)
    finally:
        process.kill()
        process.wait()


def downloaded(profile: Path, name: str) -> Path:
    """Wait for a download to end. Until then its file is empty."""
    path, deadline = profile / "downloads" / name, time.monotonic() + TIMEOUT_SECONDS
    while not (path.exists() and path.stat().st_size):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{name} was not downloaded")
        time.sleep(0.1)
    return path


def _address(process: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(rb"listening on (ws://\S+)\s", log.read_bytes()):
            return found[1].decode()
        time.sleep(0.1)
    raise RuntimeError(f"Firefox did not start:\n{log.read_text(encoding='utf-8', errors='replace')}")
