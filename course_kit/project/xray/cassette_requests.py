"""A cassette's requests as X-ray shows them on a page: what repeats an earlier request becomes a link to that one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from course_lib.display.view import count
from course_lib.display.xray import MessageGroup, Reference, RequestView, message_groups, request_view
from course_model.api.completions import Json
from course_wire.exchanges.exchange import Exchange
from course_wire.exchanges.messages import read_messages
from course_wire.exchanges.summary import raw_json

from .request_diff import EarlierRequests, Overlap, SharedRun


class SharedParts:
    """One copy of each distinct message and field, which all requests share. `size` is their length in characters."""

    def __init__(self) -> None:
        self._parts: dict[str, Any] = {}
        self.size = 0

    def request(self, request: Json) -> Json:
        """An equal request, made of the shared copies."""
        return {
            name: list(map(self._part, value))
            if name in ("messages", "input") and isinstance(value, list)
            else self._part(value)
            for name, value in request.items()
        }

    def _part(self, value: Any) -> Any:
        key = repr(value)
        if key not in self._parts:
            self._parts[key] = value
            self.size += len(key)
        return self._parts[key]


def request_views(exchanges: Sequence[Exchange]) -> Iterator[RequestView]:
    """A view of each exchange. Their requests come from one `SharedParts`, so equal parts are the same object."""
    earlier = EarlierRequests()
    first_sent: dict[tuple[str, int], int] = {}
    for number, exchange in enumerate(exchanges, start=1):
        title = f"Request {number} of {len(exchanges)}" if len(exchanges) > 1 else "Request"
        items = exchange.request.get(_history_field(exchange))
        has_history = isinstance(items, list) and not exchange.is_for_search
        overlap = earlier.add(list(map(id, items or [])) if has_history else [])
        fields = [name for name in ("instructions", "tools") if exchange.request.get(name)]
        sent_in = {name: first_sent.setdefault((name, id(exchange.request[name])), number) for name in fields}
        repeated = {name: first for name, first in sent_in.items() if first < number}
        if overlap or repeated:
            yield _without_repeats(exchange, title, overlap, repeated)
        else:
            yield request_view(exchange, None, title, "", first=True)


def _history_field(exchange: Exchange) -> str:
    return "messages" if "messages" in exchange.request else "input"


def _without_repeats(exchange: Exchange, title: str, overlap: Overlap | None, repeated: dict[str, int]) -> RequestView:
    """A view with links in place of repeats. `repeated` maps a field to the earlier request that sent it too."""
    request, field = exchange.request, _history_field(exchange)
    noun = "message" if field == "messages" else "item"
    groups: list[MessageGroup] = []

    def show(part: Json) -> None:
        messages = read_messages(replace(exchange, request=part).messages)
        groups.extend(replace(group, age="new" if overlap else "") for group in message_groups(messages, [], True))

    def refer(label: str, text: str, number: int) -> str:
        """Add a link to the rows, and return the words that stand for the same part in the raw JSON."""
        groups.append(MessageGroup("old", [], False, Reference(label, text, number)))
        return f"({text} request {number})"

    raw = dict(request)
    if "instructions" in repeated:
        raw["instructions"] = refer("system", "Instructions sent again, as in", repeated["instructions"])
    elif request.get("instructions"):
        show({"instructions": request["instructions"]})
    if overlap:
        items, raw[field], done = request[field], [], 0
        for run in [*overlap.runs, SharedRun(len(items), 0, 0)]:
            show({field: items[done : run.start]})
            raw[field] += items[done : run.start]
            if run.length:
                raw[field].append(refer("earlier", _run_text(run, noun), overlap.number))
            done = run.start + run.length
    else:
        show({field: request.get(field)})
    if "tools" in repeated:
        raw["tools"] = refer(
            "tools", f"{count(len(request['tools']), 'definition')} sent again, as in", repeated["tools"]
        )

    view = request_view(
        replace(exchange, request=request | {field: []}) if overlap else exchange, None, title, "", True
    )
    if overlap:
        new = len(request[field]) - overlap.length
        summary = f"{count(len(request[field]), noun)}, {new or 'none'} new since request {overlap.number}"
        view = replace(view, summary=summary if field == "messages" else f"{summary} · Responses API")
    tools = [] if "tools" in repeated else view.tools
    return replace(view, groups=groups, tools=tools, raw=raw_json(replace(exchange, request=raw)))


def _run_text(run: SharedRun, noun: str) -> str:
    first, last = run.earlier_start + 1, run.earlier_start + run.length
    places = f"{noun} {first:,}" if first == last else f"{noun}s {first:,} to {last:,}"
    return f"Sent again: {places} of"
