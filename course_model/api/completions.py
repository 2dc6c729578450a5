"""A chat completion, whole and as a stream of chunks."""

import json
import re
from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]


DONE = b"data: [DONE]\n\n"


def sse(chunk: Json) -> bytes:
    """A chunk as a server-sent event, for those who serve one without a web framework."""
    return f"data: {json.dumps(chunk)}\n\n".encode()


def text_chunk(text: str, field: str = "content") -> Json:
    return _chunk({"role": "assistant", field: text})


def calls_chunk(call: Json) -> Json:
    """A tool call, or a piece of one. It has an `index`."""
    return _chunk({"role": "assistant", "tool_calls": [call]})


def step_chunk(words: str) -> Json:
    """Says which step the model has begun. It adds nothing to the reply, so a client need not know of it."""
    return _chunk({}) | {"step": words}


def is_step(chunk: Json) -> bool:
    return isinstance(chunk.get("step"), str) and chunk.get("choices") == _chunk({})["choices"]


def chunks(completion: Json, with_text: bool = True) -> list[Json]:
    """The chunks that add up to `completion`: its text word by word, its calls, the ending and the usage."""
    choice = completion["choices"][0]
    message = choice["message"]
    words = re.findall(r"\s*\S+|\s+", message.get("content") or "") if with_text else []
    stream = [text_chunk(word) for word in words]
    for index, call in enumerate(message.get("tool_calls") or []):
        stream.append(calls_chunk({"index": index, **call}))
    stream.append(_chunk({}, choice["finish_reason"]))
    if "prompts" in completion:
        stream[-1]["prompts"] = completion["prompts"]
    if completion.get("usage"):
        stream.append(_chunk({}) | {"choices": [], "usage": completion["usage"]})
    return stream


def completion(text: str | None, calls: list[Json], finish: str | None = None) -> Json:
    """A chat completion with one choice. It holds no clock and no random id, so that a replay is exact."""
    message: Json = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
    choice = {"index": 0, "message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}
    return _envelope("chat.completion", choice)


def total_usage(counts: Sequence[Json]) -> Json:
    """The sum of some replies' `usage`, on any API, with the fields that the first has."""
    total = dict(counts[0])
    for name, value in counts[0].items():
        if isinstance(value, dict):
            total[name] = total_usage([each.get(name) or {} for each in counts])
        elif type(value) in (int, float):
            total[name] = sum(each.get(name) or 0 for each in counts)
    return total


def _chunk(delta: Json, finish: str | None = None) -> Json:
    return _envelope("chat.completion.chunk", {"index": 0, "delta": delta, "finish_reason": finish})


def _envelope(kind: str, choice: Json) -> Json:
    return {"id": "chatcmpl-course", "object": kind, "created": 0, "model": "course-default", "choices": [choice]}
