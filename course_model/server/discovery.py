"""How processes learn that a model server is running, and where.

The server holds a lock for as long as it lives, and the system frees that lock however it dies. The state file is
believed only while the lock is held, so nothing that a crash leaves behind can mislead anyone.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import Timeout

from .. import weights
from ..errors import ModelError
from ..locks import lock
from ..prompt_cache import PERSISTENT

VERSION = 1


@dataclass(frozen=True)
class Address:
    """A running server. `key` is None for one that asks for no key."""

    host: str
    port: int
    key: str | None = field(repr=False)
    gguf: str
    pid: int
    on_demand: bool
    ready: bool = False

    @property
    def base_url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}/v1"


def read() -> Address | None:
    """The server that is running or still loading its model, if there is one."""
    if not os.path.exists(weights.home() / "server.lock"):
        return None
    with lock("state"):  # Or two readers, each trying the server's lock, could take each other for the server.
        with suppress(Timeout), lock("server").acquire(timeout=0):
            return None
        try:
            stored = json.loads(_file().read_text(encoding="utf-8"))
            if stored["version"] == VERSION:
                return Address(**stored["server"])
        except (OSError, ValueError, LookupError, TypeError):
            pass
    raise ModelError(
        f"A model server is running, but {_file()} is damaged or comes from another version of the course. "
        "Stop that server with Ctrl-C in its terminal, or wait: one that a notebook started stops when left idle."
    )


@contextmanager
def claim(address: Address) -> Iterator[None]:
    """Be the one server, for the length of this block."""
    alive = lock("server")
    with lock("state"):
        try:
            alive.acquire(timeout=0)
        except Timeout:
            raise already_running() from None
        try:
            _write(address)
            clear_prompt_cache()
        except BaseException:
            alive.release()
            raise
    try:
        yield
    finally:
        with lock("state"):
            _file().unlink(missing_ok=True)
            clear_prompt_cache()
            alive.release()


def prompt_cache_folder() -> Path:
    return weights.home() / "read"


def clear_prompt_cache() -> None:
    """Delete the cached prompts that hold what users wrote."""
    for file in prompt_cache_folder().glob("*"):
        if not file.name.startswith(PERSISTENT):
            with suppress(OSError):
                file.unlink()


def already_running() -> ModelError:
    return ModelError(
        "A model server is already running, and a second would need as much memory again. "
        "Stop it first: `course model stop`"
    )


def update(address: Address) -> None:
    with lock("state"):
        _write(address)


def _write(address: Address) -> None:
    """Write the state file, which holds the key. The caller has the "state" lock, as every reader does."""
    try:
        _file().unlink(missing_ok=True)
        _file().touch(mode=0o600)
        _file().write_text(json.dumps({"version": VERSION, "server": asdict(address)}), encoding="utf-8")
    except OSError as error:
        raise ModelError(
            f"The model server could not write {_file()} ({error.strerror}). "
            "Free some space there, or set COURSE_HOME to another folder."
        ) from error


def _file() -> Path:
    return weights.home() / "server.json"
