"""A kernel for code that may misbehave: no keys, a folder of its own, and limits on time and memory.

Unlike the build's kernel, it listens to no output, so a cell that prints for ever costs the grader nothing.
"""

import os
import site
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import psutil
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from course_lib.errors import CourseError

from . import no_installs

GRACE = 3  # Seconds for an interrupted cell to stop.
TOO_SLOW = "was stopped at the time limit"

# Any other variable might hold a key.
_INHERITED = ("PATH", "PATHEXT", "SYSTEMROOT", "WINDIR", "COMSPEC", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONPATH")
_HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP", "IPYTHONDIR")
_PLAINLY = {
    "StdinNotImplementedError": "called input(), and nobody can type during grading",
    "NotRecorded": "asked the model something that has no recording",
    "SystemExit": "called exit()",
    "MemoryError": "ran out of memory",
}


@dataclass(frozen=True)
class Limits:
    """`seconds` is for one cell, and `megabytes` for a kernel with its children. Setting `stop` ends every kernel."""

    seconds: float = 30
    megabytes: int = 2048
    stop: threading.Event = field(default_factory=threading.Event)


class Lost(Exception):
    """The kernel is dead or beyond use. The message completes "The cell ..."."""


@dataclass(frozen=True)
class LimitedKernel:
    manager: KernelManager
    client: BlockingKernelClient
    process: Any
    scratch: Path
    limits: Limits

    def run(self, source: str, seconds: float) -> str:
        """Run a cell. Returns what went wrong, as the rest of "The cell ...", or "" if nothing did."""
        request = self.client.execute(source, store_history=False, allow_stdin=False, stop_on_error=False)
        reply = self._reply(request, seconds)
        if reply is None:
            late = f"{TOO_SLOW} of {seconds:g} s"
            self.manager.interrupt_kernel()
            if self._reply(request, GRACE) is None:
                raise Lost(late)
            return late
        if reply["status"] == "ok":
            return ""
        name = str(reply.get("ename"))
        return _PLAINLY.get(name) or f"raised {name}: {str(reply.get('evalue'))[:300]}".removesuffix(": ")

    def _reply(self, request: str, seconds: float) -> dict[str, Any] | None:
        deadline = time.monotonic() + seconds
        waits = 0
        while time.monotonic() < deadline:
            if self.limits.stop.is_set():
                raise CourseError("Grading was stopped.")
            try:
                message = self.client.shell_channel.get_msg(timeout=0.1)
            except Empty:
                if not self.manager.is_alive():
                    raise Lost("killed the kernel") from None
                waits += 1  # Finding its children means listing every process, so do that only once a second.
                self._weigh([self.process] if waits % 10 else _family(self.process))
                continue
            if message["parent_header"].get("msg_id") == request:
                self._weigh([self.process])
                return dict(message["content"])
        return None

    def _weigh(self, processes: list[Any]) -> None:
        used = 0
        for process in processes:
            with suppress(psutil.Error):
                used += process.memory_info().rss
        if used > self.limits.megabytes * 2**20:
            raise Lost(f"was stopped at the memory limit of {self.limits.megabytes} MB")


def refuse_env_file() -> None:
    """Libraries look for .env in every folder above the current one, so there must be none above a kernel's."""
    temporary = Path(gettempdir()).resolve()
    for folder in (temporary, *temporary.parents):
        if os.path.isfile(folder / ".env"):
            raise CourseError(
                f"Students' code would run below {folder / '.env'}, and could pick up its keys.\n"
                "Move that file, or set the environment variable TMPDIR to a folder elsewhere."
            )


@contextmanager
def limited_kernel(limits: Limits) -> Iterator[LimitedKernel]:
    with TemporaryDirectory(prefix="course-grade-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        for folder in ("work", "home"):
            (scratch / folder).mkdir()
        # With no folders to search, "python3" can only mean this interpreter.
        manager = KernelManager(
            kernel_name="python3",
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(scratch / "kernel.json"),
        )
        manager.start_kernel(
            cwd=str(scratch / "work"),
            env=no_installs.guarded(_environment(scratch / "home"), scratch),
            extra_arguments=["--HistoryManager.enabled=False"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        process = psutil.Process(getattr(manager.provisioner, "pid", 0))
        client = manager.blocking_client()
        try:
            yield LimitedKernel(manager, client, process, scratch, limits)
        finally:
            for each in _family(process):
                with suppress(psutil.Error):
                    each.kill()
            client.shell_channel.close()
            client.context.destroy(linger=0)
            manager.shutdown_kernel(now=True)


def _environment(home: Path) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    fixed = {"COURSE_MODE": "replay", "COURSE_PROGRESS": "off", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
    return inherited | dict.fromkeys(_HOMES, str(home)) | fixed | {"PYTHONUSERBASE": site.getuserbase()}


def _family(process: Any) -> list[Any]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []
