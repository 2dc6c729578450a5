"""The weather service, put together: `uvicorn --factory course_kit.asgi:weather`. Each worker calls this once."""

from fastapi import FastAPI

from course_lib import connect
from course_lib.apps.service import create_app
from course_lib.apps.weather import conversation
from course_lib.asgi import explain
from course_lib.patterns import SqlStore

from .service_settings import database_url, service_token

# Lesson 14 records this conversation, so the page can be tried with no model.
SUGGESTIONS = (
    "Hello, my name is Frank",
    "Is your information accurate?",
    "What is the weather in London?",
    "Goodbye!",
)


def weather() -> FastAPI:
    connect()
    return create_app(
        conversation,
        SqlStore(database_url()),
        title="Weather team",
        suggestions=SUGGESTIONS,
        token=service_token(),
        explain=explain,
    )
