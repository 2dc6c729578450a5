"""`course serve`: check all that can be checked, once and in plain words, and only then start the workers."""

import asyncio
import errno
import ipaddress
import os
import re
import socket
from pathlib import Path

import uvicorn
from sqlalchemy import make_url

from ..errors import CourseError
from ..model import env_file
from ..model.settings import load_settings
from ..patterns.store import SqlStore, StoreError

TOKEN, DATABASE = "COURSE_SERVICE_TOKEN", "COURSE_SERVICE_DB"
DEFAULT_DATABASE = "sqlite+aiosqlite:///conversations.db"
CONNECT_SECONDS = 15
_CHOSEN = "_COURSE_CHOSEN_DB"  # Workers are new processes, so --db reaches them through the environment.
_MAKE_A_TOKEN = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'


def serve(name: str, host: str, port: int, workers: int, db: str | None) -> None:
    """Run `course_lib.asgi`'s app of this name until Ctrl-C."""
    settings = load_settings()
    if settings.problems:
        raise CourseError("\n".join(settings.problems))
    token, url = service_token(), database_url() if db is None else db
    host, port = _free_address(host, port, has_token=bool(token))
    asyncio.run(_prepare(url))
    os.environ[_CHOSEN] = url
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    print(
        f"Starting the {name} service at http://{shown}:{port}/ (its API is described at /docs). Ctrl-C stops it.",
        f"Conversations are kept in {_describe(url)}.",
        f"The model is {settings.model} ({settings.provider}).",
        f"Requests must carry {TOKEN}." if token else "It has no token, so it answers only this computer.",
        *settings.notes,
        sep="\n",
        flush=True,
    )
    uvicorn.run(
        f"course_lib.asgi:{name}",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        access_log=False,  # A path holds a conversation's id, which is all that it takes to read it.
        timeout_graceful_shutdown=30,
        # Long enough to import the SDK on a busy computer, and no longer: if a worker dies as it is checked, uvicorn
        # waits all this time before it replaces the worker or heeds Ctrl-C.
        timeout_worker_healthcheck=20,
    )


def database_url() -> str:
    """From `--db`, or else the nearest `.env`, or else the environment."""
    in_file = env_file.nearest(Path.cwd().resolve()).values.get(DATABASE)
    return os.environ.get(_CHOSEN) or in_file or os.environ.get(DATABASE) or DEFAULT_DATABASE


def service_token() -> str | None:
    """From the nearest `.env`, or else the environment."""
    file = env_file.nearest(Path.cwd().resolve())
    token = file.values.get(TOKEN) or os.environ.get(TOKEN, "").strip()
    if file.problems and not token:  # The line that could not be read may have been the token.
        raise CourseError("\n".join(file.problems))
    if token and not re.fullmatch(r"[!-~]{16,}", token):
        raise CourseError(f"{TOKEN} must be 16 or more ASCII characters, with no spaces.\n{_MAKE_A_TOKEN}")
    return token or None


def _free_address(host: str, port: int, has_token: bool) -> tuple[str, int]:
    """The numeric address to listen on, having seen that we may and can."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise CourseError(f"{host!r} is not an address. Give --host a name or number, such as 127.0.0.1.") from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    number = str(address[0])
    if not has_token and not ipaddress.ip_address(number).is_loopback:
        raise CourseError(
            f"On {host}, other computers could use the service, and so your model. That needs a token.\n"
            f"Set {TOKEN} in .env or the environment, or leave out --host.\n{_MAKE_A_TOKEN}"
        )
    try:
        with socket.create_server((number, port), family=family) as probe:
            return number, probe.getsockname()[1]
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CourseError(f"Port {port} is in use. Stop what is using it, or choose another with --port.") from None
        raise CourseError(f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port.") from None


async def _prepare(url: str) -> None:
    try:
        store = SqlStore(url)
    except StoreError as error:
        raise CourseError(f"--db cannot be used. {error}") from None
    try:
        await asyncio.wait_for(store.prepare(), CONNECT_SECONDS)
    except StoreError as error:
        raise CourseError(f"Cannot use {_describe(url)}. {error}") from None
    except Exception as error:  # Each driver has exceptions of its own.
        await asyncio.sleep(0.2)  # aiosqlite's thread prints a traceback if the loop closes before it has stopped.
        reason = str(getattr(error, "orig", error)) or "it did not answer in time"
        if password := make_url(url).password:
            reason = reason.replace(password, "[password hidden]")
        step = "its folder exists and can be written to" if url.startswith("sqlite") else "its server is running"
        raise CourseError(f"Cannot open {_describe(url)}: {reason}.\nCheck --db, and that {step}.") from None
    finally:
        await store.close()


def _describe(url: str) -> str:
    """Which database, without the parts of its URL that can hold a password."""
    address = make_url(url)
    if address.get_backend_name() == "sqlite":
        return f"the SQLite file {Path(address.database or '').resolve()}"
    host = (address.host or "localhost").rpartition("@")[2]  # An @ in a password puts the rest of it here.
    return f"the PostgreSQL database {address.database!r} at {host}:{address.port or 5432}"
