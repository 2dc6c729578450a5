"""Find the model server that all of this user's kernels share, start it when needed, and stop it."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import psutil

from .. import engine_check, weights
from ..adapter.prompts import STEPS
from ..api.completions import Json
from ..errors import ModelError
from ..locks import lock
from . import discovery
from .discovery import Address

START_SECONDS = 300
STOP_SECONDS = 10
POLL_SECONDS = 0.1
SERVER_ARGUMENTS = ("-m", "course_model.server.process")


def running() -> Address | None:
    """The server, if one is ready to answer."""
    address = discovery.read()
    return address if address and address.ready else None


def ensure_server(gguf: Path | None = None) -> Address:
    """The address of a server for `gguf` (by default the built-in model), which is started if there is none."""
    wanted = (gguf or weights.model_file()).resolve()
    child = None
    with lock("start"):  # Of two kernels that arrive together, the second waits here and finds it running.
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            exit_code = child.poll() if child else None
            address = discovery.read()
            if address is None and child is None:
                child = _launch(choose_model(gguf))
            elif address is None and exit_code is not None:
                raise _failed_to_start(exit_code)
            elif address and address.ready and (requests := _active_requests(address)) is not None:
                if Path(address.gguf) == wanted:
                    return address
                choose_model(gguf)  # A mistyped name must not cost the server that works.
                if requests or not address.on_demand:
                    raise ModelError(
                        f"The model server is in use with {Path(address.gguf).name}, and you asked for {wanted.name}. "
                        "Only one model runs at a time. To change over, run: `course model stop`"
                    )
                stop()
            time.sleep(POLL_SECONDS)
    raise ModelError(
        f"The model server has not answered for {START_SECONDS} seconds; the computer may be short of memory. "
        "Close other programs, run `course model stop`, and try again."
    )


def cache_examples(report: Callable[[int, int], None]) -> None:
    """Have the built-in model read and cache each adapter step's examples, calling `report(steps done, total)`."""
    was_running, address = discovery.read(), ensure_server()
    try:
        for done, step in enumerate(STEPS):
            report(done, len(STEPS))
            if _call(address, "POST", f"/examples/{step}", timeout=None) is None:
                return
        report(len(STEPS), len(STEPS))
    finally:
        if not was_running and not _active_requests(address):
            stop()


def choose_model(gguf: Path | None) -> Path:
    """The file to load, once it is known to be there, with an engine that can run it."""
    engine_check.check_engine()
    if gguf is None and not weights.is_downloaded():
        raise ModelError("The built-in model has not been downloaded. Fetch it with: `course model pull`")
    if gguf is not None and not gguf.is_file():
        raise ModelError(f"COURSE_MODEL names {gguf}, but there is no such file. Correct the path, or remove it.")
    return (gguf or weights.model_file()).resolve()


def stop() -> bool:
    """Stop the server, and wait until it has gone. Returns whether there was one."""
    address = discovery.read()
    if address is None:
        return False
    for end in (psutil.Process.terminate, psutil.Process.kill):
        with suppress(psutil.Error):
            end(psutil.Process(address.pid))
        deadline = time.monotonic() + STOP_SECONDS
        while time.monotonic() < deadline:
            now = discovery.read()
            if now is None or now.pid != address.pid:
                discovery.clear_prompt_cache()  # A server that is ended by a signal cannot tidy up.
                return True
            time.sleep(POLL_SECONDS)
    raise ModelError(f"The model server would not stop. End process {address.pid} in your system's task manager.")


def _active_requests(address: Address) -> int | None:
    """How busy the server is, or None if it does not answer. Asking also puts off its idle stop."""
    return (_call(address, "GET", "/health", timeout=10) or {}).get("requests")


def _call(address: Address, method: str, path: str, timeout: float | None) -> Json | None:
    try:
        with closing(HTTPConnection(address.host, address.port, timeout=timeout)) as connection:
            connection.request(method, path, headers={"authorization": f"Bearer {address.key}".encode()})
            response = connection.getresponse()
            return dict(json.load(response)) if response.status == 200 else None
    except (OSError, HTTPException, ValueError):
        return None


def _launch(gguf: Path) -> subprocess.Popen[bytes]:
    """Start the server apart from this process, so that interrupting or restarting a kernel leaves it alone."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    installation = engine_check.find_installation() or engine_check.THIS_INSTALLATION
    environment = installation.environment() | {"PYTHONIOENCODING": "utf-8", "COURSE_HOME": str(weights.home())}
    try:
        with _log().open("wb") as log:
            child = subprocess.Popen(
                [installation.python, *SERVER_ARGUMENTS, str(gguf)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=weights.home(),  # Away from a learner's own modules, which could shadow a library.
                env=environment,
                start_new_session=True,
                creationflags=flags,
            )
    except OSError as error:
        raise ModelError(f"The model server could not be started ({error}). Try: `course doctor`") from error
    threading.Thread(target=child.wait, daemon=True).start()  # Collects it when it ends.
    return child


def _failed_to_start(exit_code: int) -> ModelError:
    lines = _log().read_text(encoding="utf-8", errors="replace").strip().splitlines()
    guess = f"It left no message; the usual cause is too little memory ({weights.gigabytes(weights.MEMORY_BYTES)})."
    return ModelError(
        f"The model server stopped while starting (exit code {exit_code}).\n"
        f"{lines[-1] if lines else guess}\n"
        f"Its log is {_log()}. To watch it start, run: `course model serve`"
    )


def _log() -> Path:
    return weights.home() / "server.log"
