"""Ask a live model until its reply is one that can be used: each quirk, and an overflow, earns one more try."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from course_model.api.completions import Json

from ..providers import client, ollama
from ..providers.advice import ProviderError
from ..providers.attempts import NOTES, Attempts
from ..providers.repairs import call_ids
from ..settings import Settings
from ..window import WINDOW, size_of
from . import cut_off
from .context import RequestContext


async def ask(context: RequestContext, endpoint: Settings) -> AsyncGenerator[Json, None]:
    """The standard reply, or its parts if the request asks for a stream."""
    identity, may_trim = memory_key(endpoint, context.exchange.model), context.report.may_trim
    on_ollama = await _fit_to_ollama(context, endpoint)
    used_ids = call_ids([*context.report.left_out, *context.exchange.messages])
    tries = Attempts(context.exchange.request, set(context.memory.quirks[identity]), used_ids, context.on_our_server)
    earlier_changes = context.exchange.changes
    while True:
        changes, repairs = tries.begin()
        context.note(request=tries.sent, changes=(*earlier_changes, *changes))
        try:
            if on_ollama and (limited := await on_ollama.limit_reply(tries.sent)) != tries.sent:
                context.note(request=limited)
                context.note_change(ollama.LIMITED)
            repairs.max_output_tokens = context.exchange.request.get("max_output_tokens")
            async with aclosing(client.parts(endpoint, context.exchange.request)) as parts:
                async for part in parts:
                    for standard in repairs.add(part):
                        yield standard
        except ProviderError as error:
            if any(repairs.passed.values()):
                raise
            if error.code == "context_length_exceeded" and may_trim:
                window = error.failure.stated_window or context.memory.accepted[identity] or WINDOW
                shorter, may_trim = context.trimmed(tries.request, window, share=0.75), False
                if shorter != tries.request:
                    tries.request = shorter
                    earlier_changes += ("it was refused as too long, and sent again",)
                    continue
            if not tries.learns_from_failure(error.failure):
                raise
        else:
            if not tries.learns_from_reply(reply := repairs.whole_reply()):
                break

    reply, warning = tries.with_all_usage(reply), NOTES.get(tries.ignored or "", "")
    context.note(response=reply, thinking=repairs.thinking, warning=warning)
    context.memory.is_ollama.setdefault(endpoint.base_url or "", endpoint.provider == "ollama")
    context.memory.quirks[identity] |= tries.known | repairs.quirks  # Only now do we know that our guesses were right.
    context.memory.accepted[identity] = max(context.memory.accepted[identity], size_of(context.exchange.messages))
    context.memory.note(context.exchange.model, context.exchange.message or {})
    context.warn(*cut_off.notes_on(context.exchange.completion), *filter(None, [warning]))
    if repairs.made:
        context.note(repairs=tuple(dict.fromkeys(repairs.made)), arrived=tuple(repairs.arrived))
    for part in repairs.remaining_parts(reply) if tries.request.get("stream") else [reply]:
        yield part


def memory_key(endpoint: Settings, model: str) -> str:
    """The key under which what is learnt of a model is remembered."""
    return f"{endpoint.base_url} {model}"


async def _fit_to_ollama(context: RequestContext, endpoint: Settings) -> ollama.LoadedModel | None:
    """If Ollama runs the model, load it, and leave out the turns that do not fit the window that it has there."""
    if not await ollama.is_provider(endpoint, context.memory) or not (
        loaded := await ollama.load(endpoint, context.exchange.model)
    ):
        return None
    context.memory.windows[memory_key(endpoint, context.exchange.model)] = loaded.window
    if not endpoint.window or loaded.window < endpoint.window:
        context.note(request=context.trimmed(context.exchange.request, loaded.window), window=loaded.window)
    return loaded
