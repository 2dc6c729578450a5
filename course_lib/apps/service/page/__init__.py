"""The routes that serve the chat page's files. The page loads nothing from elsewhere."""

import json
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from fastapi import APIRouter, Response

_HERE = Path(__file__).parent
# The only HTML that the page shows is `safe_markdown`'s and the charts'. Should either slip, no script runs but ours.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def page_routes(title: str, suggestions: Sequence[str]) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    def add(path: str, text: str, media_type: str) -> None:
        routes.get(path)(lambda: Response(text, headers=_HEADERS, media_type=media_type))

    values = {"title": escape(title), "suggestions": escape(json.dumps(list(suggestions)))}
    add("/", Template((_HERE / "chat.html").read_text("utf-8")).substitute(values), "text/html")
    for file in [*_HERE.glob("*.css"), *_HERE.glob("*.js")]:
        add(f"/{file.name}", file.read_text("utf-8"), "text/css" if file.suffix == ".css" else "text/javascript")
    return routes
