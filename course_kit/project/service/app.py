"""The FastAPI app for what `course serve` was asked to serve. Each worker builds it once."""

import json
import os
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from agents import Agent
from fastapi import Depends, FastAPI
from fastapi.exceptions import FastAPIError

from course_lib import connect
from course_lib.apps.service import create_app
from course_lib.apps.service.quotas import MAX_MESSAGES, RATE
from course_lib.apps.service.turn_runner import Factory
from course_lib.asgi import explain
from course_lib.patterns import MemoryStore, SqlStore
from course_lib.patterns.storage.state import Store
from course_wire.errors import CourseError

from ..loading import Opener, load
from ..xray.panel import Panel
from .settings import CHOSEN_SERVICE, database_url, service_token

# Lessons 14 and 11 record these conversations, so the pages can be tried with no model.
SUGGESTIONS = (
    "Hello, my name is Frank",
    "Is your information accurate?",
    "What is the weather in London?",
    "Goodbye!",
)
LEDGER_SUGGESTIONS = ("How much did I spend this month?", "Lunch yesterday, 800 yen")


@dataclass(frozen=True)
class Service:
    """What to serve, as the command line names it: an app or MODULE:NAME, and MODULE:NAME for who the user is."""

    target: str
    user: str | None = None
    xray: bool = False
    rate: int = RATE
    max_messages: int = MAX_MESSAGES


def build(service: Service) -> FastAPI:
    connect()  # Before the learner's code is imported, so that a client which it sets up stays.
    title, suggestions, factory = _parts(service)
    user = _dependency(service.user) if service.user else None
    store, token = SqlStore(database_url()), service_token()
    panel = Panel(factory, store)
    opening = panel.open if service.xray else factory
    app = create_app(
        opening,
        store,
        title=title,
        suggestions=suggestions,
        token=token,
        explain=explain,
        user=user,
        rate=service.rate,
        max_messages=service.max_messages,
    )
    if service.xray:
        panel.add_to(app, suggestions, token, user)
    return app


def chosen() -> FastAPI:
    """The service that `course serve` was asked for, in one of its workers."""
    return build(Service(**json.loads(os.environ[CHOSEN_SERVICE])))


def _parts(service: Service) -> tuple[str, tuple[str, ...], Factory]:
    """The page's title and suggestions, and what opens a conversation."""
    match service.target:
        case "assistant":
            return "Assistant", (), Opener("assistant", _app("assistant").conversation().agent)
        case "weather":
            return "Weather team", SUGGESTIONS, Opener("weather", _app("weather").conversation)
        case "ledger":
            from .ledger import LedgerConversation

            return "Household ledger", LEDGER_SUGGESTIONS, Opener("ledger", LedgerConversation)
    opener = Opener(service.target, load(service.target))
    opener.check(bool(service.user), "Add --user MODULE:NAME, your FastAPI dependency for who is signed in.")
    if not service.user:  # With one, the function cannot be tried until somebody signs in.
        trial = MemoryStore()
        _stored(opener.first(trial, "trial"), trial, "trial", service.target)

    def factory(store: Store, id: str, user: object = None) -> Any:
        try:
            return _stored(opener(store, id, user), store, id, service.target)
        except CourseError as error:  # As it stands, it would be reported as a fault of the model's.
            raise TypeError(f"Opening {service.target} failed. {error}") from None

    return opener.value.name if isinstance(opener.value, Agent) else Path.cwd().name, (), factory


def _app(name: str) -> Any:
    return import_module(f"course_lib.apps.{name}")


def _stored(conversation: Any, store: Store, id: str, target: str) -> Any:
    """One that is kept anywhere else would forget each message, or be shared by all visitors."""
    is_elsewhere = getattr(conversation, "store", store) is not store or getattr(conversation, "id", id) != id
    if is_elsewhere or not hasattr(conversation, "state"):
        raise CourseError(
            f"To be served, {target} must take `store` and `id`, and keep its conversation there:\n"
            "    return AgentConversation(agent, store=store, id=id)"
        )
    return conversation


def _dependency(target: str) -> Any:
    if ":" not in target:
        raise CourseError("--user takes MODULE:NAME, your FastAPI dependency for who is signed in.")
    found = load(target)
    try:
        FastAPI().get("/", dependencies=[Depends(found)])(lambda: None)
    except (AssertionError, FastAPIError, TypeError) as error:
        raise CourseError(f"{target} is not a function that FastAPI can use as a dependency.") from error
    return found
