"""The steps that reword a request, and never answer it: for its model's window, its API and its provider."""

from agents.models.default_models import get_default_model_settings

from course_model import weights
from course_model.api import responses

from ..cassettes import playback
from ..hooks import wants_recordings
from ..providers import builtin, quirks
from ..providers.known_models import ModelMemory
from ..scripted_replies import active_script
from ..settings import Settings
from . import live
from .context import RequestContext

PLACEHOLDER = "course-default"  # The SDK lower-cases and splits model names, so the real one is put in here.


async def fit_to_model(context: RequestContext) -> None:
    """Fit the request to its model's window, and to its API."""
    body, is_ours = dict(context.body), active_script.get() is not None or context.on_our_server
    if is_ours and "messages" not in body:
        with builtin.as_course_errors():
            body = responses.as_chat(body)
        context.note_change("it was translated to Chat Completions to be answered, and the reply translated back")
    if (most := body.pop("builtin_max_tokens", None)) and is_ours:
        body.setdefault("max_tokens", most)
    if not is_ours:
        body.pop("tool_mode", None)  # The tool adapter's setting means nothing elsewhere.
    context.body = context.trimmed(body, window_of(context.configured))
    context.note(request=context.body)


def window_of(settings: Settings | None) -> int | None:
    """The tokens that the model can hold, where that is known. Before `setup()`, it is the default model's."""
    if wants_recordings.get():
        return weights.WINDOW
    window: int | None = playback.recorded_with(settings).get("window", (settings or Settings()).window_in_use)
    return window


def window_in_use(settings: Settings | None, memory: ModelMemory) -> int | None:
    """As `window_of`, but no larger than what Ollama reported at the last request. It asks nobody."""
    if settings is None or wants_recordings.get():
        return window_of(settings)
    reported = memory.windows.get(live.memory_key(settings, settings.model))
    return min(filter(None, [window_of(settings), reported]), default=None)


async def word_for_provider(context: RequestContext) -> None:
    """Word the request as its model should get it."""
    settings, named = context.settings, context.body.get("model", PLACEHOLDER)
    model = weights.NAME if context.is_for_builtin else settings.model if named.startswith(PLACEHOLDER) else named
    if model != named and not named.startswith(PLACEHOLDER):
        context.note_change(f'model="{named}" was not used, since the built-in model answers')
    request = context.memory.restore(context.body | {"model": model})
    if not context.is_for_builtin and (joined := quirks.one_system_message(request)) != request:
        request = joined
        context.note_change("the system messages were joined, since some models heed or allow only one")
    if not context.on_our_server and settings.provider == "openai":
        # What the SDK would have done, had it seen the model's real name and address.
        if effort := getattr(get_default_model_settings(model).reasoning, "effort", None):
            default = {"reasoning_effort": effort} if "messages" in request else {"reasoning": {"effort": effort}}
            request |= default | request
        if "max_tokens" in request:
            request["max_completion_tokens"] = request.pop("max_tokens")
    context.note(request=request, source="live", model=model, window=window_of(settings))
