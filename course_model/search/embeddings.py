"""Embeddings: the API's requests and replies, and the built-in model that answers them."""

import base64
import struct

from ..api.completions import Json
from ..errors import InvalidRequest
from .files import EMBEDDER

TITLE = "Embeddings"
PATH = "/embeddings"
MODEL = EMBEDDER
NAME = MODEL.name
DIMENSIONS = 384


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


def texts_of(request: Json) -> list[tuple[str, object]]:
    return [("text", text) for text in inputs_of(request)]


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


def describe_reply(reply: Json) -> tuple[str, str]:
    first, total = vector_of(reply["data"][0]), len(reply["data"])
    opening = ", ".join(f"{number:.3f}" for number in first[:4])
    if total == 1:
        return "vectors", f"1 vector of {len(first):,} numbers: {opening}, …"
    return "vectors", f"{total:,} vectors of {len(first):,} numbers. The first: {opening}, …"


def answer(request: Json) -> Json:
    texts = _validated_texts(request)
    vectors, tokens = MODEL.load().embed(texts)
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
