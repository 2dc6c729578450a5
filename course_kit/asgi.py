"""The weather team for any ASGI server: `uvicorn --factory course_kit.asgi:weather`."""

from fastapi import FastAPI

from .project.service.app import Service, build


def weather() -> FastAPI:
    return build(Service("weather"))
