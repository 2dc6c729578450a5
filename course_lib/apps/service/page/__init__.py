"""The chat page: three files, and nothing from anywhere else."""

import json
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from fastapi import APIRouter, Response

# The script shows all text as text. Should it ever slip, the browser will still run no script but ours.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def page_routes(title: str, suggestions: Sequence[str]) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    def add(path: str, text: str, media_type: str) -> None:
        routes.get(path)(lambda: Response(text, headers=_HEADERS, media_type=media_type))

    values = {"title": escape(title), "suggestions": escape(json.dumps(list(suggestions)))}
    add("/", Template(_read("chat.html")).substitute(values), "text/html")
    add("/chat.css", _read("chat.css"), "text/css")
    add("/chat.js", _read("chat.js"), "text/javascript")
    return routes


def _read(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")
