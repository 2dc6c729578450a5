"""Ask a live model until its reply is one that can be used: each quirk, and an overflow, earns one more try."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from course_model import responses
from course_model.dialects import quirks
from course_model.dialects.repairs import Repairs

from ..patterns.window import WINDOW, size_of
from . import provider
from .advice import ProviderError
from .settings import Settings
from .trip import Trip
from .wire import Json

NOTES = {
    "length": "The reply was cut off at the model's length limit (max_tokens, which any thinking counts against).",
    "content_filter": "The provider's content filter stopped the reply.",
    "tool_choice": "The model ignored tool_choice, even when it was also told in words.",
    "response_format": "The model ignored response_format, even when it was also given the schema in words.",
}


async def ask(trip: Trip, endpoint: Settings) -> AsyncGenerator[Json, None]:
    """The standard reply, or its parts if the request asks for a stream."""
    request, identity = trip.exchange.request, f"{endpoint.base_url} {trip.exchange.model}"
    known, may_trim = set(trip.memory.quirks[identity]), trip.ticket.may_trim
    if request.get("stream") and "messages" in request:
        request = {"stream_options": {"include_usage": True}} | request
    used_ids = _call_ids([*trip.ticket.left_out, *trip.exchange.messages])
    wants_json = quirks.schema_of(request) is not None
    # Words that were passed on cannot be taken back, so a reply that may have to be asked for again is held.
    hold = wants_json or "thinks with no opening tag" in known or request.get("tool_choice", "auto") != "auto"
    earlier_changes = trip.exchange.changes
    while True:
        sent, changes = quirks.reworded(request, known)
        trip.note(request=sent, changes=(*earlier_changes, *changes))
        repairs = Repairs(set(used_ids), wants_json, hold or not request.get("stream"), "messages" in request)
        try:
            async with aclosing(provider.parts(endpoint, sent)) as parts:
                async for part in parts:
                    for standard in repairs.passing(part):
                        yield standard
        except ProviderError as error:
            if any(repairs.passed.values()):
                raise
            if error.code == "context_length_exceeded" and may_trim:
                window = error.failure.stated_window or trip.memory.accepted[identity] or WINDOW
                shorter, may_trim = trip.fitted(request, window, share=0.75), False
                if shorter != request:
                    request, earlier_changes = shorter, (*earlier_changes, "it was refused as too long, and sent again")
                    continue
            if trip.on_our_server or (quirk := quirks.refused(error.failure, sent)) in (None, *known):
                raise
            known.add(str(quirk))
            continue
        reply = repairs.standard()
        completion = reply if repairs.is_chat else responses.as_completion(reply)
        ignored = None if trip.on_our_server else quirks.ignored(request, completion)
        if not ignored or known & {f"ignores {ignored}", f"refuses {ignored}"}:
            break
        known.add(f"ignores {ignored}")

    message, finish = (completion["choices"][0][name] for name in ("message", "finish_reason"))
    trip.memory.quirks[identity] |= known | repairs.quirks  # Only now do we know that our guesses were right.
    trip.memory.accepted[identity] = max(trip.memory.accepted[identity], size_of(trip.exchange.messages))
    trip.memory.note(trip.exchange.model, message)
    notes = [NOTES[name] for name in (finish, ignored) if name in NOTES]
    trip.ticket.notes += notes
    trip.note(response=reply, thinking=repairs.thinking, warning=NOTES.get(ignored or "", ""))
    if repairs.made:
        trip.note(repairs=tuple(dict.fromkeys(repairs.made)), arrived=tuple(repairs.arrived))
    for part in repairs.rest(reply) if request.get("stream") else [reply]:
        yield part


def _call_ids(items: list[Json]) -> set[str]:
    calls = [call.get("id") for item in items for call in item.get("tool_calls") or []]
    return {str(each) for each in (*calls, *(item.get("call_id") for item in items))}
