"""A chat completion as a stream of chunks, and back again."""

import json
import re
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]


DONE = b"data: [DONE]\n\n"


def sse(chunk: Json) -> bytes:
    """A chunk as a server-sent event, for those who serve one without a web framework."""
    return f"data: {json.dumps(chunk)}\n\n".encode()


def text_chunk(text: str) -> Json:
    return _chunk({"role": "assistant", "content": text})


def chunks(completion: Json, with_text: bool = True) -> list[Json]:
    """The chunks that add up to `completion`: its text word by word, its calls, the ending and the usage."""
    choice = completion["choices"][0]
    message = choice["message"]
    words = re.findall(r"\s*\S+|\s+", message.get("content") or "") if with_text else []
    stream = [text_chunk(word) for word in words]
    for index, call in enumerate(message.get("tool_calls") or []):
        stream.append(_chunk({"role": "assistant", "tool_calls": [{"index": index, **call}]}))
    stream.append(_chunk({}, choice["finish_reason"]))
    if "prompts" in completion:
        stream[-1]["prompts"] = completion["prompts"]
    if completion.get("usage"):
        stream.append(_chunk({}) | {"choices": [], "usage": completion["usage"]})
    return stream


def assemble(stream: Iterable[Json]) -> Json:
    """The completion that a stream adds up to. Fields of a tool call that we do not know are kept."""
    text, finish = "", None
    extras: Json = {}
    calls: dict[object, Json] = {}
    for chunk in stream:
        extras |= {name: chunk[name] for name in ("usage", "prompts") if chunk.get(name)}
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            text += delta.get("content") or ""
            finish = choice.get("finish_reason") or finish
            for piece in delta.get("tool_calls") or []:
                call = calls.setdefault(
                    piece.get("index", piece.get("id")), {"function": {"name": "", "arguments": ""}}
                )
                call |= {name: value for name, value in piece.items() if value and name not in ("index", "function")}
                for name in ("name", "arguments"):
                    call["function"][name] += (piece.get("function") or {}).get(name) or ""
    return completion(text or None, list(calls.values()), finish) | extras


def completion(text: str | None, calls: list[Json], finish: str | None = None) -> Json:
    """A chat completion with one choice. It holds no clock and no random id, so that a replay is exact."""
    message: Json = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
    choice = {"index": 0, "message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}
    return _envelope("chat.completion", choice)


def _chunk(delta: Json, finish: str | None = None) -> Json:
    return _envelope("chat.completion.chunk", {"index": 0, "delta": delta, "finish_reason": finish})


def _envelope(kind: str, choice: Json) -> Json:
    return {"id": "chatcmpl-course", "object": kind, "created": 0, "model": "course-default", "choices": [choice]}
