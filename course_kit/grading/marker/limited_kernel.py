"""A kernel for code that may misbehave: in a sandbox, with no keys, and with limits on time and memory.

Unlike the build's kernel, it listens to no output, so a cell that prints for ever costs the grader nothing.
"""

import os
import site
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty
from typing import Any

import psutil
import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from course_wire.errors import CourseError

from .failures import Cause, CellFailure, KernelLost
from .sandbox import Sandbox, Scratch

GRACE = 3  # Seconds for an interrupted cell to stop.

# Any other variable might hold a key.
_INHERITED = ("PATH", "PATHEXT", "SYSTEMROOT", "WINDIR", "COMSPEC", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONPATH")
_HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP", "IPYTHONDIR")
_SETTINGS = {"COURSE_MODE": "replay", "COURSE_PROGRESS": "off", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "USER": "you"}
_OFFLINE = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1", "CONDA_OFFLINE": "1"}  # Or an installer waits for a network.
_ERROR_DESCRIPTIONS = {
    "StdinNotImplementedError": "called input(), and nobody can type during grading",
    "NotRecorded": "asked the model something that has no recording",
    "SystemExit": "called exit()",
    "MemoryError": "ran out of memory",
}


@dataclass(frozen=True)
class Limits:
    """A kernel's limits: `seconds` for a cell, and `megabytes` with its children. Setting `stop` ends every kernel."""

    sandbox: Sandbox
    seconds: float = 30
    megabytes: int = 2048
    stop: threading.Event = field(default_factory=threading.Event)


class LimitedKernel:
    """A running kernel. Nothing is ever read back from its folder, where a link could lead out of the sandbox."""

    def __init__(self, manager: KernelManager, scratch: Scratch, limits: Limits) -> None:
        self.manager, self.scratch, self.limits = manager, scratch, limits
        self.client: BlockingKernelClient = manager.blocking_client()
        self._first = psutil.Process(getattr(manager.provisioner, "pid", 0))
        self._processes, self._listed_at = [self._first], 0.0

    def run(self, source: str, seconds: float) -> CellFailure | None:
        """Run a cell. Returns what went wrong, if anything did."""
        return self.evaluate(source, "None", seconds)[0]

    def evaluate(self, source: str, expression: str, seconds: float) -> tuple[CellFailure | None, Any]:
        """Run a cell, and also return the JSON that `expression` then displays. No output can pass for that."""
        request = self.client.execute(
            source, store_history=False, user_expressions={"value": expression}, allow_stdin=False, stop_on_error=False
        )
        reply = self._reply(request, seconds)
        if reply is None:
            late = CellFailure(Cause.timeout, f"was stopped at the time limit of {seconds:g} s")
            self.manager.interrupt_kernel()
            if self._reply(request, GRACE) is None:
                raise KernelLost(late)
            return late, None
        if reply.get("status") != "ok":
            name, value = str(reply.get("ename"))[:100], self.without_folder(str(reply.get("evalue")))[:300]
            description = _ERROR_DESCRIPTIONS.get(name) or f"raised {name}: {value}".rstrip(":. ")
            return CellFailure(Cause.raised, description), None
        with suppress(LookupError, TypeError):
            return None, reply["user_expressions"]["value"]["data"]["application/json"]
        return None, None

    def without_folder(self, text: str) -> str:
        """The text, with the kernel's temporary folders named as a student would know them."""
        return text.replace(str(self.scratch.work), ".").replace(str(self.scratch.home), "~")

    def close(self) -> None:
        for each in reversed(self._process_tree()):
            with suppress(psutil.Error):
                each.kill()
        self.client.shell_channel.close()
        self.client.context.destroy(linger=0)
        self.manager.shutdown_kernel(now=True)

    def _reply(self, request: str, seconds: float) -> dict[str, Any] | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if self.limits.stop.is_set():
                raise CourseError("Grading was stopped.")
            self._check_memory()
            try:
                message = self.client.shell_channel.get_msg(timeout=0.1)
                if message["parent_header"].get("msg_id") == request:
                    self._check_memory()
                    return dict(message["content"])
            except Empty:
                if not self.manager.is_alive():
                    raise KernelLost(CellFailure(Cause.killed, "killed the kernel")) from None
            except (ValueError, LookupError, TypeError, AttributeError):
                raise KernelLost(CellFailure(Cause.killed, "broke the kernel's messages")) from None
        return None

    def _check_memory(self) -> None:
        if time.monotonic() > self._listed_at + 0.5:  # Finding children means listing every process.
            self._processes, self._listed_at = self._process_tree(), time.monotonic()
        used = 0
        for process in self._processes:
            with suppress(psutil.Error):
                used += process.memory_info().rss
        if used > self.limits.megabytes * 2**20:
            raise KernelLost(
                CellFailure(Cause.memory, f"was stopped at the memory limit of {self.limits.megabytes} MB")
            )

    def _process_tree(self) -> list[Any]:
        try:
            return [self._first, *self._first.children(recursive=True)]
        except psutil.Error:
            return []


@contextmanager
def limited_kernel(limits: Limits) -> Iterator[LimitedKernel]:
    with limits.sandbox.scratch() as scratch:
        manager = _manager(limits.sandbox, scratch)
        manager.start_kernel(
            cwd=str(scratch.work), env=_environment(scratch), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        kernel = LimitedKernel(manager, scratch, limits)
        try:
            yield kernel
        finally:
            kernel.close()


def _manager(sandbox: Sandbox, scratch: Scratch) -> KernelManager:
    connection, sockets = scratch.writable / "kernel.json", scratch.writable / "ipc"
    manager = KernelManager(
        kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), connection_file=str(connection)
    )
    assert manager.kernel_spec
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", str(connection), "--HistoryManager.enabled=False"]
    manager.kernel_spec.argv = sandbox.wrap(command, scratch)
    if sandbox is not Sandbox.none:  # Neither TCP nor a signal reaches into a sandbox.
        if len(os.fsencode(f"{sockets}-1")) > zmq.IPC_PATH_MAX_LEN:
            raise CourseError(f"The path {scratch.root.parent} is too long for a socket. Set TMPDIR to a shorter one.")
        manager.transport, manager.ip = "ipc", str(sockets)
        manager.kernel_spec.interrupt_mode = "message"
    return manager


def _environment(scratch: Scratch) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    homes = dict.fromkeys(_HOMES, str(scratch.home)) | {"PYTHONUSERBASE": site.getuserbase()}
    return inherited | homes | _SETTINGS | _OFFLINE
