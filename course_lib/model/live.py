"""Ask a live model until its reply is one that can be used: each quirk, and an overflow, earns one more try."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from course_model.dialects.attempts import NOTES, Attempts
from course_model.dialects.repairs import call_ids
from course_model.settings import Settings

from ..patterns.window import WINDOW, size_of
from . import provider
from .advice import ProviderError
from .trip import Trip
from .wire import Json


async def ask(trip: Trip, endpoint: Settings) -> AsyncGenerator[Json, None]:
    """The standard reply, or its parts if the request asks for a stream."""
    identity, may_trim = f"{endpoint.base_url} {trip.exchange.model}", trip.ticket.may_trim
    used_ids = call_ids([*trip.ticket.left_out, *trip.exchange.messages])
    tries = Attempts(trip.exchange.request, set(trip.memory.quirks[identity]), used_ids, trip.on_our_server)
    earlier_changes = trip.exchange.changes
    while True:
        changes, repairs = tries.begin()
        trip.note(request=tries.sent, changes=(*earlier_changes, *changes))
        try:
            async with aclosing(provider.parts(endpoint, tries.sent)) as parts:
                async for part in parts:
                    for standard in repairs.passing(part):
                        yield standard
        except ProviderError as error:
            if any(repairs.passed.values()):
                raise
            if error.code == "context_length_exceeded" and may_trim:
                window = error.failure.stated_window or trip.memory.accepted[identity] or WINDOW
                shorter, may_trim = trip.fitted(tries.request, window, share=0.75), False
                if shorter != tries.request:
                    tries.request = shorter
                    earlier_changes += ("it was refused as too long, and sent again",)
                    continue
            if not tries.learns_from_failure(error.failure):
                raise
        else:
            if not tries.learns_from_reply(reply := repairs.standard()):
                break

    trip.note(response=reply, thinking=repairs.thinking, warning=NOTES.get(tries.ignored or "", ""))
    message, finish = (trip.exchange.completion["choices"][0][name] for name in ("message", "finish_reason"))
    trip.memory.quirks[identity] |= tries.known | repairs.quirks  # Only now do we know that our guesses were right.
    trip.memory.accepted[identity] = max(trip.memory.accepted[identity], size_of(trip.exchange.messages))
    trip.memory.note(trip.exchange.model, message)
    trip.ticket.notes += [NOTES[name] for name in (finish, tries.ignored) if name in NOTES]
    if repairs.made:
        trip.note(repairs=tuple(dict.fromkeys(repairs.made)), arrived=tuple(repairs.arrived))
    for part in repairs.rest(reply) if tries.request.get("stream") else [reply]:
        yield part
