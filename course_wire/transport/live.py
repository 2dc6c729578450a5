"""Ask a live model until its reply is one that can be used: each quirk, and an overflow, earns one more try."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from course_model.api.completions import Json

from ..providers import ollama, sending
from ..providers.advice import ProviderError
from ..providers.attempts import NOTES, Attempts
from ..providers.repairs import call_ids
from ..settings import Settings
from ..window import WINDOW, size_of
from . import cut_off
from .context import RequestContext


async def ask(trip: RequestContext, endpoint: Settings) -> AsyncGenerator[Json, None]:
    """The standard reply, or its parts if the request asks for a stream."""
    identity, may_trim = identity_of(endpoint, trip.exchange.model), trip.ticket.may_trim
    on_ollama = await _fit_to_ollama(trip, endpoint)
    used_ids = call_ids([*trip.ticket.left_out, *trip.exchange.messages])
    tries = Attempts(trip.exchange.request, set(trip.memory.quirks[identity]), used_ids, trip.on_our_server)
    earlier_changes = trip.exchange.changes
    while True:
        changes, repairs = tries.begin()
        trip.note(request=tries.sent, changes=(*earlier_changes, *changes))
        try:
            if on_ollama and (limited := await on_ollama.checked(tries.sent)) != tries.sent:
                trip.note(request=limited)
                trip.changed(ollama.LIMITED)
            repairs.most_tokens = trip.exchange.request.get("max_output_tokens")
            async with aclosing(sending.parts(endpoint, trip.exchange.request)) as parts:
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

    reply, warning = tries.with_all_usage(reply), NOTES.get(tries.ignored or "", "")
    trip.note(response=reply, thinking=repairs.thinking, warning=warning)
    trip.memory.is_ollama.setdefault(endpoint.base_url or "", endpoint.provider == "ollama")
    trip.memory.quirks[identity] |= tries.known | repairs.quirks  # Only now do we know that our guesses were right.
    trip.memory.accepted[identity] = max(trip.memory.accepted[identity], size_of(trip.exchange.messages))
    trip.memory.note(trip.exchange.model, trip.exchange.message or {})
    trip.tell(*cut_off.notes_on(trip.exchange.completion), *filter(None, [warning]))
    if repairs.made:
        trip.note(repairs=tuple(dict.fromkeys(repairs.made)), arrived=tuple(repairs.arrived))
    for part in repairs.rest(reply) if tries.request.get("stream") else [reply]:
        yield part


def identity_of(endpoint: Settings, model: str) -> str:
    """The key under which what is learnt of a model is remembered."""
    return f"{endpoint.base_url} {model}"


async def _fit_to_ollama(trip: RequestContext, endpoint: Settings) -> ollama.LoadedModel | None:
    """If Ollama runs the model, load it, and leave out the turns that do not fit the window that it has there."""
    if not await ollama.is_at(endpoint, trip.memory) or not (
        loaded := await ollama.load(endpoint, trip.exchange.model)
    ):
        return None
    trip.memory.windows[identity_of(endpoint, trip.exchange.model)] = loaded.window
    if not endpoint.window or loaded.window < endpoint.window:
        trip.note(request=trip.fitted(trip.exchange.request, loaded.window), window=loaded.window)
    return loaded
