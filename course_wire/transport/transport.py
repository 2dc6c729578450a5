"""The HTTP transport under the SDK. It finds each request a reply, and tells X-ray of both."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field

import httpx2
from agents import Usage

from course_model import search
from course_model.api.completions import Json
from course_model.search import embeddings, reranking

from .. import request_log, window
from ..errors import CourseError
from ..exchanges import replies
from ..exchanges.exchange import API_PATHS, Exchange
from ..exchanges.translated import as_asked
from ..exchanges.usage import count_request
from ..hooks import before_request
from ..providers.known_models import ModelMemory
from ..settings import Settings
from ..settings.mode import mode_in_environment
from . import cut_off, search_steps, steps
from .context import RequestContext

# With these fields, a request's body tells which API it is for.
DEFAULTS: dict[str, Json] = {embeddings.PATH: {"encoding_format": "float"}, reranking.PATH: {"query": None}}


@dataclass
class Transport(httpx2.AsyncBaseTransport):
    """An httpx2 transport that holds no connection, so any event loop can use it. With no settings, scripts answer."""

    settings: Settings | None = None
    memory: ModelMemory = field(default_factory=ModelMemory)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not request.url.path.endswith(API_PATHS):
            raise CourseError(
                "After setup(), only Chat Completions, Responses, Embeddings and Rerank are answered, "
                f"and this is {request.url.path}.\nFor another API, make an AsyncOpenAI client of your own."
            )
        body = json.loads(await request.aread())
        body |= DEFAULTS.get(f"/{request.url.path.rpartition('/')[2]}", {"temperature": 0}) | body
        before_request.get()()
        context = RequestContext(body, self._settings_now(), self.memory, Exchange(body, None, "scripted", "a script"))
        if (report := window.trim_report.get()) and not report.is_spent:
            context.report, context.is_in_conversation = report, True
        is_by_hand = request.headers.get("user-agent", "").startswith("AsyncOpenAI")  # The SDK has its own name.
        return await replies.as_http_response(
            _logged(context) if is_by_hand else cut_off.for_the_sdk(_logged(context)), body
        )

    def _settings_now(self) -> Settings | None:
        """A test may set COURSE_MODE=replay after it has connected."""
        if self.settings and self.settings.mode == "live" and mode_in_environment().name == "replay":
            return Settings(mode="replay", api=self.settings.api)
        return self.settings


async def _logged(context: RequestContext) -> AsyncGenerator[Json, None]:
    """The reply, or its parts if the request asks for a stream. However it ends, X-ray and the cassette are told."""
    asked, stream = context.body, []
    try:
        async with aclosing(_on_the_api_asked(context)) as parts:
            async for part in parts:
                if context.lookup and asked.get("stream"):
                    stream.append(part)
                yield part
    except BaseException as error:
        if context.exchange.response is None:
            context.note(error=str(error) or "Stopped before the reply was complete.")
        raise
    finally:
        if context.exchange.response and not search.api_of(asked):
            count_request(_usage_of(context.exchange))
        keys = [context.configured.api_key] if context.configured else []
        request_log.observe(as_asked(context.exchange, asked), keys)
        if context.lookup:
            context.lookup.finish(context.exchange, stream)


async def _on_the_api_asked(context: RequestContext) -> AsyncGenerator[Json, None]:
    asked = context.body
    api = search.api_of(asked)
    async with aclosing(search_steps.replies(context, api) if api else steps.replies(context)) as parts:
        async for part in parts:
            if "messages" in asked or "messages" not in context.body:
                yield part
            else:  # It was asked on the Responses API, and answered on the other.
                async for event in replies.parts_of(part, asked):
                    yield event


def _usage_of(exchange: Exchange) -> Usage:
    read, written = exchange.prompt_tokens or 0, exchange.completion_tokens or 0
    return Usage(requests=1, input_tokens=read, output_tokens=written, total_tokens=read + written)
