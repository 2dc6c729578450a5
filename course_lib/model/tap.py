"""The wire tap: the HTTP transport under the SDK. It notes every request, and decides who answers it."""

import asyncio
import json
import os
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

import httpx2
from agents.models.default_models import get_default_model_settings

from ..errors import CourseError
from . import provider, replay, script, streams, wire
from .call_fields import CallFields
from .local import weights
from .settings import Settings
from .wire import Exchange, Json

PLACEHOLDER = "course-default"  # The SDK lower-cases and splits model names, so the real one is put in here.


@dataclass
class Tap(httpx2.AsyncBaseTransport):
    """Holds no connection, so it works on any event loop. With no settings, only a script can answer."""

    settings: Settings | None = None
    call_fields: CallFields = field(default_factory=CallFields)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not request.url.path.endswith("/chat/completions"):
            raise CourseError(
                f"After setup(), only Chat Completions requests are answered, and this one is for {request.url.path}.\n"
                "For another API, make an AsyncOpenAI client of your own."
            )
        body = json.loads(await request.aread())
        body.setdefault("temperature", 0)
        if hook := script.before_request.get():
            hook()
        parts = self._answer(body)
        first = await anext(parts)  # Fail here, not in the middle of a 200 response.
        if body.get("stream"):
            return httpx2.Response(200, headers={"content-type": "text/event-stream"}, stream=_Events(first, parts))
        async for _ in parts:
            pass
        return httpx2.Response(200, json=first)

    async def _answer(self, body: Json) -> AsyncIterator[Json]:
        """The completion, or its chunks if the request asks for a stream. However it ends, X-ray is told."""
        settings, playing = self.settings, script.active.get()
        seen = Exchange(body, None, "scripted", "a script")
        parts: list[Json] = []
        started = time.monotonic()
        try:
            if playing:
                await asyncio.sleep(0)  # Let other tasks run, as a real request would.
                whole = playing.answer(body)
            elif settings is None:
                raise CourseError("No model is set up yet. Run setup() first.")
            else:
                builtin = wire.wants_recordings() or (settings.provider == "builtin" and not settings.gguf)
                seen = _expected(body, settings, builtin)
                seen = replace(seen, request=self.call_fields.restore(seen.request))
                recording = await _recording(body, settings) if builtin else None
                if recording is None:
                    async for part in _ask(seen.request, await _endpoint(body, settings, builtin)):
                        parts.append(part)
                        yield part
                    whole = streams.assemble(parts) if body.get("stream") else parts[0]
                    self.call_fields.note(seen.request["model"], whole)
                    seen = replace(seen, response=whole, seconds=time.monotonic() - started)
                    return
                seen = replace(seen, source="recorded", seconds=recording.provenance["seconds"])
                whole = recording.response
                if "error" in whole:
                    raise provider.ProviderError(whole["error"])
            seen = replace(seen, response=whole)
            for part in streams.chunks(whole) if body.get("stream") else [whole]:
                yield part
        except BaseException as error:
            if seen.response is None:
                seen = replace(seen, error=str(error) or "Stopped before the reply was complete.")
            raise
        finally:
            wire.observe(_redacted(seen, settings))


@dataclass
class _Events(httpx2.AsyncByteStream):
    first: Json
    rest: AsyncIterator[Json]

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield streams.sse(self.first)
        async for chunk in self.rest:
            yield streams.sse(chunk)
        yield streams.DONE

    async def aclose(self) -> None:
        await self.rest.aclose()  # type: ignore[attr-defined]


def _expected(body: Json, settings: Settings, builtin: bool) -> Exchange:
    """The exchange before its answer, with the request as this provider should get it."""
    if builtin:
        return Exchange(body | {"model": weights.NAME}, None, "live", weights.NAME, weights.WINDOW)
    model = settings.model if body["model"].startswith(PLACEHOLDER) else body["model"]
    request = body | {"model": model}
    if settings.provider == "builtin":
        return Exchange(request, None, "live", model, weights.WINDOW)
    request.pop("tool_mode", None)  # The tool adapter's setting means nothing elsewhere.
    if settings.provider == "openai":
        # What the SDK would have done, had it seen the model's real name and address.
        reasoning = get_default_model_settings(model).reasoning
        if reasoning and reasoning.effort:
            request.setdefault("reasoning_effort", reasoning.effort)
        if "max_tokens" in request:
            request["max_completion_tokens"] = request.pop("max_tokens")
    return Exchange(request, None, "live", model)


async def _recording(body: Json, settings: Settings) -> replay.Recording | None:
    """The recording of this request. While the course is being recorded, a missing one is made first."""
    mode, key = os.environ.get("COURSE_MODE"), replay.key_of(body)
    found = replay.find(key)
    if found and (mode != "fresh" or replay.is_fresh(key)):
        replay.note(body, "hit")
        return found
    if mode not in ("record", "fresh"):
        return None
    from .local.adapter import VERSION

    endpoint = await _endpoint(body, settings, builtin=True)
    started = time.monotonic()
    try:
        response = await provider.post(endpoint, replay.essence(body) | {"model": weights.NAME})
    except provider.ProviderError as error:
        if error.code != "context_length_exceeded":
            raise
        response = {"error": str(error)}
    seconds = response.pop("seconds", time.monotonic() - started)  # The server's figure leaves out its queue.
    provenance: Json = {"model": weights.NAME, "revision": weights.REVISION, "quantisation": weights.QUANTISATION}
    provenance |= {"adapter": VERSION, "seconds": round(seconds, 2)}
    recording = replay.save(os.environ["COURSE_LESSON"], body, response, provenance)
    replay.note(body, "recorded")
    return recording


async def _endpoint(body: Json, settings: Settings, builtin: bool) -> Settings:
    """Where a live request goes. The server on this machine is started if need be."""
    if settings.base_url and not settings.replay and (not builtin or settings.provider == "builtin"):
        return settings
    if builtin and (settings.replay or not weights.is_downloaded()):
        replay.note(body, "miss")
        raise replay.not_recorded(body, settings.replay)
    from .local.lifecycle import ensure_server

    address = await asyncio.to_thread(ensure_server, None if builtin else settings.gguf)
    return replace(settings, provider="builtin", base_url=address.base_url, api_key=address.key)


async def _ask(request: Json, endpoint: Settings) -> AsyncIterator[Json]:
    if not request.get("stream"):
        yield await provider.post(endpoint, request)
        return
    usage = {} if endpoint.provider == "custom" else {"stream_options": {"include_usage": True}}
    async for chunk in provider.stream(endpoint, usage | request):
        yield chunk


def _redacted(seen: Exchange, settings: Settings | None) -> Exchange:
    if settings is None or not settings.api_key:
        return seen
    request, response, error = json.loads(settings.redact(json.dumps([seen.request, seen.response, seen.error])))
    return replace(seen, request=request, response=response, error=error)
