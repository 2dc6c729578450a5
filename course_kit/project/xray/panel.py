"""The X-ray beside the chat page. It is kept in this process's memory, for the latest turns, and never stored."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Response
from starlette.routing import Route

from course_lib.apps.service import Refusal
from course_lib.apps.service.auth import require_localhost, require_token, require_user
from course_lib.apps.service.errors import MESSAGES
from course_lib.apps.service.page import page_routes
from course_lib.apps.service.refs import ConversationRef
from course_lib.apps.service.turn_runner import Factory
from course_lib.display.printable import printable
from course_lib.display.view import View, clip
from course_lib.patterns.storage.state import Store

from .conversation import XRayConversation

TURNS_KEPT = 200  # Of all conversations together.
_HERE = Path(__file__).parent
_TAGS = '<link rel="stylesheet" href="xray.css"><script type="module" src="xray.js"></script>'


@dataclass
class Panel:
    """The latest turns' X-rays. Give `open` to `create_app` in place of `factory`, and then `add_to` that app."""

    factory: Factory
    store: Store
    turns: deque[tuple[str, dict[str, Any]]] = field(default_factory=lambda: deque(maxlen=TURNS_KEPT))
    numbers: "count[int]" = field(default_factory=count)

    def open(self, store: Store, id: str, user: object = None) -> Any:
        def keep(cause: str, xray: View) -> None:
            turn = {"number": next(self.numbers), "cause": printable(clip(cause, 80)), "html": xray.rich}
            self.turns.append((id, turn))

        return XRayConversation(self.factory(store, id, user), keep)

    def add_to(self, app: FastAPI, suggestions: tuple[str, ...], token: str | None, user: Any) -> None:
        """Add the X-ray's routes. It shows instructions and tools' results, so only this computer may read it."""
        guards: list[Callable[..., Any]] = [require_localhost, *([require_token(token)] if token else [])]

        @app.get("/conversations/{id}/xray", dependencies=[Depends(each) for each in guards], include_in_schema=False)
        async def read_xray(id: str, caller: Annotated[Any, Depends(require_user(user))], response: Response) -> Any:
            row = ConversationRef(id, caller).row
            if not (id.isascii() and id.isalnum()) or await self.store.load(row) is None:
                raise Refusal(404, MESSAGES["unknown"])
            response.headers["Cache-Control"] = "no-store"
            return [turn for of, turn in self.turns if of == row]

        app.router.routes[:0] = [
            Route("/", _page_with_xray(app.title, suggestions)),
            Route("/xray.js", Response((_HERE / "xray.js").read_bytes(), media_type="text/javascript")),
            Route("/xray.css", Response((_HERE / "xray.css").read_bytes(), media_type="text/css")),
        ]


def _page_with_xray(title: str, suggestions: tuple[str, ...]) -> Response:
    routes = page_routes(title, suggestions).routes
    (plain,) = [route.endpoint() for route in routes if isinstance(route, Route) and route.path == "/"]
    headers = {name: value for name, value in plain.headers.items() if name != "content-length"}
    headers["content-security-policy"] += "; style-src 'self' 'unsafe-inline'"  # An X-ray carries its own style sheet.
    return Response(plain.body.decode().replace("</head>", f"{_TAGS}</head>"), headers=headers)
