"""Cutting an Embeddings request into batches that a service will take, and joining their replies."""

from collections.abc import Sequence
from itertools import accumulate

from ..api.completions import Json, total_usage

MAX_INPUTS = 100  # Gemini's limit. OpenAI's is 2,048.
MAX_TOKENS = 300_000  # OpenAI's limit, for all the inputs of one request.


def first_batch(inputs: Sequence[object]) -> list[object]:
    """As many of the first inputs as stay within MAX_TOKENS, and at least one. No token is shorter than a byte."""
    totals = accumulate(len(str(each).encode(errors="replace")) for each in inputs)
    return list(inputs[: max(1, sum(total <= MAX_TOKENS for total in totals))])


def join_replies(replies: Sequence[Json]) -> Json:
    """One reply, with the rows numbered in the order of the inputs, and the sum of the usage."""
    rows = [row for reply in replies for row in _in_order(reply["data"])]
    whole = replies[0] | {"data": [row | {"index": index} for index, row in enumerate(rows)]}
    if counts := [reply["usage"] for reply in replies if reply.get("usage")]:
        whole["usage"] = total_usage(counts)
    return whole


def _in_order(rows: list[Json]) -> list[Json]:
    """Some services leave out an index of 0, or every index."""
    return sorted(rows, key=lambda row: row.get("index") or 0)
