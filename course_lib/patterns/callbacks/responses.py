"""Functions that read and rewrite one response of the model. None changes its argument."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from agents import ModelResponse, Usage
from agents.items import TResponseStreamEvent
from openai.types import responses as api

from ..protocol import Call
from ..sdk_internals import FAKE_RESPONSES_ID


def response_text(response: ModelResponse) -> str:
    """Everything that the response says in words."""
    messages = [item for item in response.output if item.type == "message"]
    return "".join(part.text for item in messages for part in item.content if part.type == "output_text")


def calls_of(response: ModelResponse) -> list[Call]:
    """The calls that the response asks for, handoffs included. Arguments that are no JSON object count as none."""
    calls = [item for item in response.output if item.type == "function_call"]
    return [Call(item.name, read_arguments(item.arguments) or {}) for item in calls]


def add_text(response: ModelResponse, text: str) -> ModelResponse:
    """A copy of a model's response that says `text` as a last paragraph, before any calls.

    A call must be followed directly by its result, so text after it would make the next request malformed.
    """
    said = _message(f"{response_text(response).rstrip()}\n\n{text}".lstrip("\n"))
    thoughts = [item for item in response.output if item.type == "reasoning"]
    calls = [item for item in response.output if item.type not in ("reasoning", "message")]
    return replace(response, output=[*thoughts, said, *calls])


def saying(text: str) -> ModelResponse:
    """A response that says `text`, calls nothing and cost nothing."""
    return ModelResponse([_message(text)], Usage(), None)


def read_arguments(text: str) -> dict[str, Any] | None:
    """A call's arguments, or None if the model did not write a JSON object."""
    try:
        arguments = json.loads(text or "{}")
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def as_events(response: ModelResponse) -> Iterator[TResponseStreamEvent]:
    """A finished response as a streamed run expects it: each text in one piece, each item, and the whole."""
    for index, item in enumerate(response.output):
        place: dict[str, Any] = {"output_index": index, "sequence_number": 3 * index}
        yield api.ResponseOutputItemAddedEvent(type="response.output_item.added", item=item, **place)
        if item.type == "message":
            place["sequence_number"] += 1
            text = response_text(replace(response, output=[item]))
            yield api.ResponseTextDeltaEvent(
                type="response.output_text.delta", delta=text, item_id=item.id, content_index=0, logprobs=[], **place
            )
        place["sequence_number"] += 1
        yield api.ResponseOutputItemDoneEvent(type="response.output_item.done", item=item, **place)
    usage = api.ResponseUsage(**{name: getattr(response.usage, name) for name in api.ResponseUsage.model_fields})
    whole = api.Response.model_construct(
        id=response.response_id or FAKE_RESPONSES_ID,
        output=response.output,
        usage=usage if response.usage.total_tokens else None,
    )
    yield api.ResponseCompletedEvent(type="response.completed", response=whole, sequence_number=3 * len(whole.output))


def _message(text: str) -> api.ResponseOutputMessage:
    part = api.ResponseOutputText(type="output_text", text=text, annotations=[])
    return api.ResponseOutputMessage(
        id=FAKE_RESPONSES_ID, type="message", role="assistant", status="completed", content=[part]
    )
