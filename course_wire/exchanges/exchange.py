"""A request and its reply, read in the same way on either API."""

from dataclasses import dataclass, field
from typing import Literal

from course_model import search
from course_model.api import responses
from course_model.api.completions import Json
from course_model.search import embeddings

Source = Literal["recorded", "live", "scripted", "unseen"]

API_PATHS = ("/chat/completions", "/responses", *(api.PATH for api in search.APIS))


@dataclass(frozen=True)
class Exchange:
    """One request, on either API, and its response or the reason why there was none.

    `request` is what was sent: `left_out` counts the turns that it went without, and `changes` are its other
    differences from what was written. `response` is what the SDK got: where it needed `repairs`, `arrived` holds the
    reply or the chunks that really came.
    """

    request: Json
    response: Json | None
    source: Source
    model: str
    window: int | None = None  # Tokens that the model can hold, where that is known.
    seconds: float = 0.0  # For a recording, the time that it took when it was recorded.
    error: str | None = None
    left_out: int = 0
    changes: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()
    arrived: tuple[Json, ...] = field(default=(), repr=False)
    thinking: str = ""  # What a repair took out of the reply's text.
    warning: str = ""

    @property
    def is_embedding(self) -> bool:
        """Whether it asked for vectors. Then it has no `message`."""
        return embeddings.is_request(self.request)

    @property
    def is_for_search(self) -> bool:
        """Whether it asked for vectors or for reranking, and so not for a language model's reply."""
        return search.api_of(self.request) is not None

    @property
    def messages(self) -> list[Json]:
        """The request's messages. The Responses API's instructions and items are given in the same form.

        So are texts to embed, with the role "text", and those to rerank.
        """
        if api := search.api_of(self.request):
            return [{"role": role, "content": text} for role, text in api.texts_of(self.request)]
        return list(self.request["messages"]) if "messages" in self.request else responses.messages_of(self.request)

    @property
    def completion(self) -> Json:
        """The response as a chat completion, whichever API it came on. It is empty if there was none."""
        reply = self.response or {}
        return reply if not reply or "choices" in reply or self.is_for_search else responses.as_completion(reply)

    @property
    def message(self) -> Json | None:
        """The assistant's message."""
        return self.completion["choices"][0]["message"] if self.response and not self.is_for_search else None

    @property
    def prompt_tokens(self) -> int | None:
        return (self.completion.get("usage") or {}).get("prompt_tokens")

    @property
    def completion_tokens(self) -> int | None:
        return (self.completion.get("usage") or {}).get("completion_tokens")

    @property
    def prompts(self) -> list[Json]:
        """The exact texts that the built-in model read and wrote: `step`, `prompt`, `output` and `tokens` of each."""
        return list((self.response or {}).get("prompts", []))
