"""A reply that stopped early, put in the form in which the Agents SDK keeps its text and runs none of its calls.

Left alone, the SDK discards an incomplete response's text, and runs a chat completion's half-written call. A server may
have closed that call's JSON, so it cannot be told from a whole one, and every call of such a reply is left out.
"""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from course_model.api import responses
from course_model.api.completions import Json

NOTES = {
    "length": "The reply was cut off at the model's length limit (max_tokens or the end of its context window, "
    "which any thinking counts against).",
    "content_filter": "The provider's content filter stopped the reply.",
    "incomplete": "The provider stopped the reply before its end.",
}
CALLS_DROPPED = "The reply's tool calls may be unfinished, so they were not run."


def notes_on(completion: Json) -> list[str]:
    """What the user is told of a reply that stopped early. Of any other, nothing."""
    choice = completion["choices"][0]
    if choice["finish_reason"] not in NOTES:
        return []
    return [NOTES[choice["finish_reason"]], *([CALLS_DROPPED] if choice["message"].get("tool_calls") else [])]


async def for_the_sdk(parts: AsyncGenerator[Json, None]) -> AsyncGenerator[Json, None]:
    """A whole reply, or its chunks or events, on either API. One that ended normally is not changed."""
    calls: list[Json] = []  # Chunks with calls wait for the chunk that says how the reply ended.
    async with aclosing(parts):
        async for part in parts:
            choice = (part.get("choices") or [{}])[0]
            if choice.get("finish_reason") in NOTES:
                calls.clear()
                yield part | {"choices": [_without_calls(choice), *part["choices"][1:]]}
            elif choice.get("finish_reason"):
                for chunk in (*calls, part):
                    yield chunk
                calls.clear()
            elif (choice.get("delta") or {}).get("tool_calls"):
                calls.append(part)
            elif part.get("type") == "response.incomplete":
                response = _text_only(part["response"] | {"status": "incomplete"})
                yield part | {"type": f"response.{response['status']}", "response": response}
            else:
                yield _text_only(part) if "output" in part and part.get("status") == "incomplete" else part
    for chunk in calls:
        yield chunk


def _without_calls(choice: Json) -> Json:
    field = "delta" if "delta" in choice else "message"
    return choice | {field: {name: value for name, value in choice[field].items() if name != "tool_calls"}}


def _text_only(response: Json) -> Json:
    """An incomplete response, as a completed one with no calls. With no text it stays incomplete: the SDK raises."""
    items = [
        item for item in response["output"] if "call_id" not in item and item.get("type") != "mcp_approval_request"
    ]
    while items and items[-1].get("type") == "reasoning":  # OpenAI refuses a history in which nothing follows one.
        items.pop()
    has_text = any(part.get("text") or part.get("refusal") for part in responses.message_parts(response))
    return response | {"output": items, "status": "completed" if has_text else "incomplete"}
