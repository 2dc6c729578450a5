"""The FastAPI app for what `course serve` was asked to serve. Each worker builds it once."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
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

from ..factory import ConversationFactory
from ..loading import load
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
    title, suggestions, factory = _page_and_factory(service)
    user = _dependency(service.user) if service.user else None
    store, token = SqlStore(database_url()), service_token()
    panel = Panel(factory, store)
    app = create_app(
        panel.open if service.xray else factory,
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


def worker_app() -> FastAPI:
    """The service that `course serve` was asked for, in one of its workers."""
    return build(Service(**json.loads(os.environ[CHOSEN_SERVICE])))


def _page_and_factory(service: Service) -> tuple[str, tuple[str, ...], Factory]:
    """The page's title and suggestions, and what opens a conversation."""
    match service.target:
        case "assistant":
            agent = resolve_name("course_lib.apps.assistant:conversation")().agent
            return "Assistant", (), ConversationFactory("assistant", agent)
        case "weather":
            opens = resolve_name("course_lib.apps.weather:conversation")
            return "Weather team", SUGGESTIONS, ConversationFactory("weather", opens)
        case "ledger":
            from .served_ledger import LedgerConversation

            return "Household ledger", LEDGER_SUGGESTIONS, ConversationFactory("ledger", LedgerConversation)
    factory = ConversationFactory(service.target, load(service.target))
    factory.check(bool(service.user), "Add --user MODULE:NAME, your FastAPI dependency for who is signed in.")
    if not service.user:  # With one, the function cannot be tried until somebody signs in.
        trial = MemoryStore()
        _require_stored(factory.open_or_explain(trial, "trial"), trial, "trial", service.target)

    def open_stored(store: Store, id: str, user: object = None) -> Any:
        try:
            return _require_stored(factory(store, id, user), store, id, service.target)
        except CourseError as error:  # As it stands, it would be reported as a fault of the model's.
            raise TypeError(f"Opening {service.target} failed. {error}") from None

    return factory.value.name if isinstance(factory.value, Agent) else Path.cwd().name, (), open_stored


def _require_stored(conversation: Any, store: Store, id: str, target: str) -> Any:
    """Refuse a conversation that is not kept in `store`: it would forget each message, or be shared by all."""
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
