"""The server's process: take a port, become the one server, load the model, and answer until told to stop.

`course model serve` runs it in the foreground. Run as a module, it is the server that kernels start on demand.
"""

import ipaddress
import os
import secrets
import socket
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import uvicorn

from .. import engine_check, weights
from ..engine import Engine, EngineError
from ..errors import ModelError
from . import discovery
from .discovery import Address
from .routes import Queue, create_app

IDLE_SECONDS = 30 * 60


def serve(
    gguf: Path,
    host: str,
    port: int,
    key: str | None,
    on_ready: Callable[[Address], None] | None = None,
    idle_seconds: float | None = None,
    origins: Sequence[str] = (),
) -> None:
    """Serve `gguf` until interrupted, or until nobody has called for `idle_seconds`."""
    number = _numeric(host)
    loopback = ipaddress.ip_address(number).is_loopback
    if not key and not loopback:
        raise ModelError(
            f"Serving on {host} with no key would let anyone on the network use this computer's model. "
            "Set COURSE_API_KEY to a long secret, and give it to those who may."
        )
    if discovery.read():  # Said before "the port is taken", which would be true but less useful.
        raise discovery.already_running()
    with _listen(number, port) as listener:
        bound, port = listener.getsockname()[:2]
        reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound)
        address = Address(reachable, port, key, str(gguf), os.getpid(), on_demand=idle_seconds is not None)
        with discovery.claim(address):
            engine_check.register_python()
            queue = Queue()
            name = weights.NAME if gguf == weights.model_file().resolve() else gguf.stem
            app = create_app(_load(gguf), key, name=name, loopback=loopback, queue=queue, origins=origins)

            async def stop_if_idle() -> None:
                if idle_seconds is not None and queue.idle_seconds() > idle_seconds:
                    server.should_exit = True

            config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
            config.callback_notify, config.timeout_notify = stop_if_idle, 0  # uvicorn calls it every second.
            server = uvicorn.Server(config)
            address = replace(address, ready=True)
            discovery.update(address)
            if on_ready:
                on_ready(address)
            server.run([listener])


def _numeric(host: str) -> str:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ModelError(f"{host!r} is not an address. Give --host a name or number, such as 127.0.0.1.") from None
    return str(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ModelError(
            f"Cannot listen on {host}, port {port}: {error}. "
            "Choose a free port with --port, and an address of this computer with --host."
        ) from error


def _load(gguf: Path) -> Engine:
    try:
        discovery.prompt_cache_folder().mkdir(mode=0o700, exist_ok=True)
        return Engine.load(gguf, discovery.prompt_cache_folder())
    except ImportError as error:
        raise ModelError(
            f"This installation has no engine to serve the model with ({error}). "
            'Run "course model serve" in the whole course.'
        ) from error
    except EngineError as error:
        advice = "check that COURSE_MODEL names a whole GGUF file"
        if gguf == weights.model_file().resolve():
            advice = "run `course model remove`, then `course model pull`"
        raise ModelError(f"{error}. Close other programs to free some memory; failing that, {advice}.") from error


def main() -> None:
    try:
        serve(Path(sys.argv[1]), "127.0.0.1", 0, secrets.token_urlsafe(32), idle_seconds=IDLE_SECONDS)
    except ModelError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
