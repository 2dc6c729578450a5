"""Two kinds of request never reach the tap. The SDK offers no hook for either, so we wrap a method to tell of each."""

from typing import Any

from agents import MultiProvider, UserError
from openai import AsyncOpenAI

from .. import request_log
from ..cassettes import active
from ..exchanges.exchange import API_PATHS, Exchange

UNSEEN = (
    "X-ray cannot see this request: it went through a client of your own, and not the one that setup() made. "
    "To see it, put that provider in .env, and take the client and model= out of your code."
)


def watch(ours: AsyncOpenAI) -> None:
    post, get_model = AsyncOpenAI.post, MultiProvider.get_model

    def noted_post(client: AsyncOpenAI, path: str, **options: Any) -> Any:
        if (
            path in API_PATHS
            and client.base_url != ours.base_url
            and not active.active_cassette()
            and request_log.LOG.is_on()
        ):
            request_log.LOG.add(Exchange({}, None, "unseen", client.base_url.host, error=UNSEEN))
        return post(client, path, **options)

    def explained_get_model(provider: MultiProvider, model_name: str | None) -> Any:
        try:
            return get_model(provider, model_name)
        except UserError as error:
            if str(error).startswith("Unknown prefix"):
                advice = f"Take model= out, so that .env chooses; there you may write COURSE_MODEL={model_name}"
                error.args = (f'{error}. The SDK reads the start of model="{model_name}" as a provider. {advice}',)
            raise

    AsyncOpenAI.post, MultiProvider.get_model = noted_post, explained_get_model  # type: ignore[method-assign, assignment]
