"""`course serve`: check all that can be checked, once and in plain words, and only then start the workers."""

import asyncio
import errno
import json
import os
import socket
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import uvicorn
from sqlalchemy import make_url

from course_lib.patterns.storage.sql_store import SqlStore
from course_lib.patterns.storage.state import StoreError
from course_wire.errors import CourseError
from course_wire.settings import load_settings
from course_wire.settings.urls import is_loopback

from .app import Service, build
from .settings import CHOSEN_DATABASE, CHOSEN_SERVICE, LEDGERS, MAKE_A_TOKEN, TOKEN, database_url, service_token

CONNECT_SECONDS = 15


def serve(service: Service, host: str, port: int, workers: int, db: str | None) -> None:
    """Run the service until Ctrl-C."""
    if service.xray and workers > 1:
        raise CourseError("An X-ray is kept by the worker that ran the turn, so --xray needs --workers 1.")
    settings = load_settings()
    if settings.problems:
        raise CourseError("\n".join(settings.problems))
    token, url = service_token(), database_url() if db is None else db
    host, port = _free_address(host, port, is_guarded=bool(token or service.user), xray=service.xray)
    try:
        store = SqlStore(url)
    except StoreError as error:
        raise CourseError(f"--db cannot be used. {error}") from None
    os.environ[CHOSEN_DATABASE], os.environ[CHOSEN_SERVICE] = url, json.dumps(asdict(service))
    app = build(service)  # With several workers too: a mistake in the learner's code is then told once.
    asyncio.run(_prepare(store, url))
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    print(
        f"Starting the {service.target} service at http://{shown}:{port}/ (its API is at /docs). Ctrl-C stops it.",
        f"Conversations are kept in {_describe(url)}.",
        f"The model is {settings.model} ({settings.provider}).",
        *_start_up_notes(service, bool(token)),
        *settings.notes,
        sep="\n",
        flush=True,
    )
    uvicorn.run(
        app if workers == 1 else "course_kit.project.service.app:worker_app",
        factory=workers > 1,
        host=host,
        port=port,
        workers=workers,
        access_log=False,  # A path holds a conversation's id, which is all that it takes to read it.
        timeout_graceful_shutdown=30,
        # Long enough to import the SDK on a busy computer, and no longer: if a worker dies as it is checked, uvicorn
        # waits all this time before it replaces the worker or heeds Ctrl-C.
        timeout_worker_healthcheck=20,
    )


def _start_up_notes(service: Service, has_token: bool) -> Iterator[str]:
    if service.target == "ledger":
        yield f"Each conversation has a ledger of its own, with sample data, in {Path(LEDGERS).resolve()}."
    if has_token:
        yield f"Requests must carry {TOKEN}."
    if service.user:
        yield f"{service.user} decides who is let in, and each conversation belongs to its user."
    if not (has_token or service.user):
        yield "It has no token, so it answers only this computer."
    if service.xray:
        yield "The page shows an X-ray of each turn, with the agents' instructions and their tools' results."


def _free_address(host: str, port: int, is_guarded: bool, xray: bool) -> tuple[str, int]:
    """The numeric address to listen on, having seen that we may and can."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise CourseError(f"{host!r} is not an address. Give --host a name or number, such as 127.0.0.1.") from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    number = str(address[0])
    if xray and not is_loopback(number):
        raise CourseError(
            f"On {host}, --xray would show your instructions and your tools' results to other computers. "
            "Leave out --xray, or --host."
        )
    if not is_guarded and not is_loopback(number):
        raise CourseError(
            f"On {host}, other computers could use the service, and so your model. That needs a token, or --user.\n"
            f"Set {TOKEN} in .env or the environment, or leave out --host.\n{MAKE_A_TOKEN}"
        )
    try:
        with socket.create_server((number, port), family=family) as probe:
            return number, probe.getsockname()[1]
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CourseError(f"Port {port} is in use. Stop what is using it, or choose another with --port.") from None
        raise CourseError(f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port.") from None


async def _prepare(store: SqlStore, url: str) -> None:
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
