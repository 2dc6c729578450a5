"""Embeddings: the API's requests and replies, and the built-in model that answers them."""

import base64
import struct

from ..api.completions import Json
from ..errors import ModelError

NAME = "all-MiniLM-L6-v2"
DIMENSIONS = 384
PATH = "/embeddings"


class InvalidRequest(ModelError):
    """A request that the built-in embedding model cannot answer as it stands."""


def is_request(body: Json) -> bool:
    """Whether this asks for embeddings. `input` could be the Responses API's, but `openai` always sends this key."""
    return "encoding_format" in body


def is_reply(reply: Json) -> bool:
    rows = reply.get("data")
    return isinstance(rows, list) and bool(rows) and all(isinstance(row, dict) and "embedding" in row for row in rows)


def inputs_of(request: Json) -> list[object]:
    """What a request wants a vector for. A list of numbers is one input, written as tokens."""
    given = request.get("input")
    return given if isinstance(given, list) and given and not isinstance(given[0], int) else [given]


def reply_of(request: Json, model: str, vectors: list[list[float]], tokens: int) -> Json:
    """The reply that carries these vectors, written as the request asks."""
    written: list[object] = list(vectors)
    if request.get("encoding_format") == "base64":
        written = [base64.b64encode(struct.pack(f"<{len(each)}f", *each)).decode() for each in vectors]
    rows = [{"object": "embedding", "index": index, "embedding": each} for index, each in enumerate(written)]
    return {"object": "list", "model": model, "data": rows, "usage": {"prompt_tokens": tokens, "total_tokens": tokens}}


def vector_of(row: Json) -> list[float]:
    """The numbers in one row of a reply's `data`, however they were written."""
    if not isinstance(written := row["embedding"], str):
        return list(written)
    return [number for (number,) in struct.iter_unpack("<f", base64.b64decode(written))]


def describe_reply(reply: Json) -> str:
    first, total = vector_of(reply["data"][0]), len(reply["data"])
    opening = ", ".join(f"{number:.3f}" for number in first[:4])
    if total == 1:
        return f"1 vector of {len(first):,} numbers: {opening}, …"
    return f"{total:,} vectors of {len(first):,} numbers. The first: {opening}, …"


def answer(request: Json) -> Json:
    """The built-in model's reply. The model is fetched if it is not here yet. Raises ModelError."""
    texts = _validated_texts(request)
    try:
        from . import minilm
    except ImportError as error:
        raise ModelError(
            f"The built-in embedding model needs numpy, safetensors and tokenizers, and one does not load ({error}). "
            "Add those three to your project, or name a provider with an embedding model in .env."
        ) from error
    vectors, tokens = minilm.load().embed(texts)
    return reply_of(request, NAME, [each.tolist() for each in vectors], tokens)


def _validated_texts(request: Json) -> list[str]:
    if (model := request.get("model", NAME)) != NAME:
        raise InvalidRequest(
            f"The built-in embedding model is {NAME}, and it cannot stand in for {model}: their vectors do not mix.\n"
            f'Ask for model="{NAME}", or name a provider that has the other in .env.'
        )
    if request.get("dimensions") not in (None, DIMENSIONS):
        raise InvalidRequest(f"{NAME} makes vectors of {DIMENSIONS} numbers, and no other size. Take dimensions out.")
    if request.get("encoding_format") not in (None, "float", "base64"):
        raise InvalidRequest("`encoding_format` must be float or base64.")
    texts = inputs_of(request)
    if not all(isinstance(text, str) for text in texts):
        raise InvalidRequest("`input` must be a text, or a list of one or more texts.")
    if blank := [number for number, text in enumerate(texts, start=1) if not str(text).strip()]:
        raise InvalidRequest(f"Text {blank[0]} of {len(texts)} is empty, so it has no meaning to embed. Leave it out.")
    return list(map(str, texts))
