"""A server on this computer that answers as Open-Meteo's documentation says it does. All its data is sample data."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from course_wire.platform import PLATFORM

from .client import Service

CREDIT = "Sample data, not real weather"
FAULTS = ("slow", "busy", "down", "garbled")

_FIELDS = ("name", "admin1", "country", "country_code", "latitude", "longitude", "population")
# The fields above, with rough figures, and then an invented temperature and weather code.
_PLACES = json.loads(Path(__file__).with_name("sample_places.json").read_bytes())
_UNITS = {"temperature_2m": "°C", "weather_code": "wmo code"}
_JSON, _HTML = "application/json; charset=utf-8", "text/html; charset=utf-8"

JsonReply = tuple[int, dict[str, Any]]
HttpReply = tuple[int, str, str]  # The status, the content type and the text.


class StandIn:
    """A server on this computer that answers as Open-Meteo does, with sample data. It starts at once. For example:

    with StandIn() as stand_in:
        assert (await report(stand_in.service, "Lisbon"))["status"] == "success"
    """

    def __init__(self) -> None:
        self._fault: str | None = None
        self._server = (PLATFORM.http_server or Server)(self._answer)
        self.service = Service(f"{self._server.address}/v1/search", f"{self._server.address}/v1/forecast", CREDIT)

    @contextmanager
    def failing(self, fault: str) -> Iterator[None]:
        """Inside the block it is "slow" (no answer), "busy" (429), "down" (503) or "garbled" (a 200, but not JSON)."""
        if fault not in FAULTS:
            raise ValueError(f"There is no fault {fault!r}. Choose one of: {', '.join(FAULTS)}.")
        before, self._fault = self._fault, fault
        try:
            yield
        finally:
            self._fault = before

    def stop(self) -> None:
        self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _answer(self, target: str) -> HttpReply | None:
        match self._fault:
            case "slow":
                return None
            case "busy":
                return 429, _JSON, json.dumps({"error": True, "reason": "Too many requests."})
            case "down":
                return 503, _HTML, "<h1>Service unavailable</h1>"
            case "garbled":
                return 200, _HTML, "<h1>Sign in to use this network</h1>"
        url = urlsplit(target)
        status, body = _route(url.path, dict(parse_qsl(url.query)))
        return status, _JSON, json.dumps(body | {"note": CREDIT})


class Server(ThreadingTCPServer):
    """An HTTP server on a free port, which replies with `answer`. Where that gives None, the client is kept waiting."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, answer: Callable[[str], HttpReply | None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.stopped = answer, threading.Event()
        self.address = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), name="stand-in", daemon=True).start()

    def stop(self) -> None:
        self.stopped.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        if not (answer := self.server.answer(self.path)):
            self.server.stopped.wait(60)
            return
        status, kind, text = answer
        with suppress(ConnectionError):  # The client gave up.
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep quiet."""


def _route(path: str, query: dict[str, str]) -> JsonReply:
    try:
        if path == "/v1/search":
            return 200, _search(query["name"], int(query.get("count", 10)))
        if path == "/v1/forecast":
            return 200, _forecast(float(query["latitude"]), float(query["longitude"]), query.get("current", ""))
    except KeyError as missing:
        return 400, {"error": True, "reason": f"Parameter {missing} is required."}
    except ValueError as error:
        return 400, {"error": True, "reason": str(error)}
    return 404, {"error": True, "reason": "Not found."}


def _search(name: str, count: int) -> dict[str, Any]:
    """It knows English names only. Three letters or more match the start of a name."""
    if not 1 <= count <= 100:
        raise ValueError("Parameter count must be between 1 and 100.")
    rows = [row for row in _PLACES if len(name) > 2 and row[0].casefold().startswith(name.casefold())][:count]
    results = [{key: value for key, value in zip(_FIELDS, row, strict=False) if value is not None} for row in rows]
    return {"results": results} if results else {}


def _forecast(latitude: float, longitude: float, current: str) -> dict[str, Any]:
    """The weather of the nearest sample place."""
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise ValueError("Latitude must be between -90 and 90, and longitude between -180 and 180.")
    wanted = [name for name in current.split(",") if name]
    if not set(wanted) <= _UNITS.keys():
        raise ValueError(f"Parameter current may hold only {' and '.join(_UNITS)}.")
    nearest = min(_PLACES, key=lambda row: (row[4] - latitude) ** 2 + (row[5] - longitude) ** 2)
    values = dict(zip(_UNITS, nearest[-2:], strict=True))
    body: dict[str, Any] = {"latitude": latitude, "longitude": longitude}
    if wanted:
        body["current_units"] = {name: _UNITS[name] for name in wanted}
        body["current"] = {name: values[name] for name in wanted}
    return body
