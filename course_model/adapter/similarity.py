"""How near two texts are in meaning, by the embedding model."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from ..errors import ModelError
from ..search.files import EMBEDDER

MAX_CHARS = 400  # Never more tokens than the embedding model reads.


async def similarities(text: str, others: Sequence[str]) -> list[float] | None:
    """The cosine of `text` with each of the others; None if the embedding model is not here, and cannot be fetched."""

    def compare() -> list[float] | None:
        vector = _embedder()
        return None if vector is None else [float(vector(text) @ vector(other)) for other in others]

    return await asyncio.to_thread(compare)


@cache
def _embedder() -> Callable[[str], Any] | None:
    try:
        model = EMBEDDER.load()
    except ModelError:
        return None
    return lru_cache(1024)(lambda text: model.embed([text[:MAX_CHARS]])[0][0])
