"""The two small models that a search uses, one to embed texts and one to rerank them, and their APIs."""

from typing import Protocol

from ..api.completions import Json
from . import embeddings, reranking
from .files import ModelFiles


class Api(Protocol):
    """What the modules `embeddings` and `reranking` have in common."""

    TITLE: str
    PATH: str
    MODEL: ModelFiles

    def is_request(self, body: Json) -> bool: ...

    def is_reply(self, reply: Json) -> bool: ...

    def texts_of(self, request: Json) -> list[tuple[str, object]]:
        """Each text of a request, after a word that says what it is."""

    def describe_reply(self, reply: Json) -> tuple[str, str]:
        """A word for what the reply holds, and one line about it."""

    def answer(self, request: Json) -> Json:
        """The built-in model's reply. The model is fetched if it is not here yet. Raises ModelError."""


APIS: tuple[Api, ...] = (embeddings, reranking)


def api_of(request: Json) -> Api | None:
    """The API that a request is for; None if it is for a language model."""
    return next((api for api in APIS if api.is_request(request)), None)
