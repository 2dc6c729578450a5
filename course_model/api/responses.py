"""The stateless part of the Responses API, in terms of Chat Completions, and back again."""

import json
import re
from typing import Any

from ..errors import ModelError
from .completions import Json, completion

_STATEFUL = ("previous_response_id", "conversation", "prompt", "background")
_SAME = ("model", "temperature", "top_p", "parallel_tool_calls", "tool_mode", "builtin_max_tokens")
_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}  # By a completion's finish_reason.
_ROLES = ("system", "developer", "user", "assistant", "tool")


def messages_of(request: Json) -> list[Json]:
    """A request's instructions and items, as messages. An item that is no message has its type for a role."""
    given = request.get("input") or []
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    messages: list[Json] = [{"role": "system", "content": text} for text in [request.get("instructions")] if text]
    for item in items:
        kind = item.get("type") or ("message" if "role" in item else "item_reference")
        if kind == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            function = {"name": item.get("name"), "arguments": item.get("arguments")}
            call = {"id": item.get("call_id"), "type": "function", "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind == "function_call_output":
            messages.append(
                {"role": "tool", "tool_call_id": item.get("call_id"), "content": text_in(item.get("output"))}
            )
        elif kind == "message":
            messages.append({"role": item.get("role", "assistant"), "content": text_in(item.get("content"))})
        elif kind == "reasoning":
            thought = text_in([*(item.get("summary") or []), *(item.get("content") or [])])
            messages.append({"role": kind, "content": thought or "(kept from view by the provider)"})
        else:
            shown = {name: value for name, value in item.items() if name not in ("type", "id")}
            messages.append({"role": kind, "content": json.dumps(shown or item, ensure_ascii=False)})
    return messages


def chat_fields(request: Json) -> Json:
    """A request's `messages`, `tools` and `response_format`, as Chat Completions has them. Nothing is left out."""
    fields: Json = {"messages": messages_of(request)}
    if tools := request.get("tools"):
        fields["tools"] = [_nested(tool, "function") for tool in tools]
    if (wanted := (request.get("text") or {}).get("format")) and wanted["type"] != "text":
        fields["response_format"] = _nested(wanted, "json_schema")
    return fields


def as_chat(request: Json) -> Json:
    """The Chat Completions request that asks for the same reply, unstreamed. Raises ModelError if there is none."""
    chat = chat_fields(request) | {name: request[name] for name in _SAME if name in request}
    chat["messages"] = [message for message in chat["messages"] if message["role"] != "reasoning"]
    lacking = [name for name in _STATEFUL if request.get(name)]
    lacking += [tool["type"] for tool in chat.get("tools", []) if tool["type"] != "function"]
    lacking += [message["role"] for message in chat["messages"] if message["role"] not in _ROLES]
    lacking += re.findall(r'"type": "(input_image|input_file|input_audio)"', json.dumps(request.get("input")))
    if lacking:
        raise ModelError(
            f"The built-in model cannot answer a request that uses {lacking[0]}, and nor can a script. They keep "
            "nothing between requests, run no tools of their own, and read only text.\n"
            "Send the whole history as text, with function tools; or use a provider that offers it."
        )
    if "max_output_tokens" in request:
        chat["max_tokens"] = request["max_output_tokens"]
    if choice := request.get("tool_choice"):
        chat["tool_choice"] = choice if isinstance(choice, str) else _nested(choice, "function")
    return chat


def as_completion(response: Json) -> Json:
    """What a response says and calls. Its other items, such as a hosted tool's work, are listed in `items`."""
    said = messages_of({"input": response.get("output")})
    spoken = [message for message in said if message["role"] == "assistant"]
    reason = (response.get("incomplete_details") or {}).get("reason")
    finish = next((name for name, given in _INCOMPLETE.items() if reason in (name, given)), "incomplete")
    whole = completion(
        "\n\n".join(message["content"] for message in spoken if message["content"]) or None,
        [call for message in spoken for call in message.get("tool_calls", [])],
        finish if response.get("status") == "incomplete" else None,
    )
    message = whole["choices"][0]["message"]
    if any(part.get("type") == "refusal" for part in message_parts(response)):
        message |= {"content": None, "refusal": message["content"]}
    if thoughts := [each["content"] for each in said if each["role"] == "reasoning"]:
        message["reasoning_content"] = "\n\n".join(thoughts)
    if usage := response.get("usage"):
        whole["usage"] = {"prompt_tokens": usage.get("input_tokens"), "completion_tokens": usage.get("output_tokens")}
    return whole | {"items": [each for each in said if each["role"] not in ("assistant", "reasoning")]}


def message_parts(response: Json) -> list[Json]:
    """The parts of a response's messages."""
    messages = [item for item in response.get("output") or [] if item.get("type") == "message"]
    return [part for item in messages if isinstance(item.get("content"), list) for part in item["content"]]


def as_response(whole: Json) -> Json:
    """A chat completion as a response. Like the completion, it holds no clock and no random id."""
    message, counts = whole["choices"][0]["message"], whole.get("usage") or {}
    output: list[Json] = []
    if text := message.get("content"):
        part = {"type": "output_text", "text": text, "annotations": []}
        output.append({"type": "message", "role": "assistant", "content": [part]})
    for call in message.get("tool_calls") or []:
        output.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    read, written = counts.get("prompt_tokens", 0), counts.get("completion_tokens", 0)
    usage: Json = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    response = {
        "id": "resp_course",
        "object": "response",
        "created_at": 0,
        "model": whole["model"],
        "status": "completed",
        # The SDK knows this id for one that no provider gave out, and never sends it on.
        "output": [item | {"id": "__fake_id__", "status": "completed"} for item in output],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": usage,
    } | ({"prompts": whole["prompts"]} if "prompts" in whole else {})
    if reason := _INCOMPLETE.get(whole["choices"][0].get("finish_reason")):
        response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    return response


def events(response: Json) -> list[Json]:
    """The stream that delivers a finished response: its items in order, with their text word by word."""
    begun: Json = response | {"output": [], "status": "in_progress", "usage": None, "incomplete_details": None}
    begun.pop("prompts", None)
    stream: list[Json] = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(response["output"]):
        stream += [event | {"output_index": index} for event in _item_events(item)]
    stream.append({"type": ending_of(response), "response": response})
    return [event | {"sequence_number": number} for number, event in enumerate(stream)]


def ending_of(response: Json) -> str:
    """The type of the event with which a response's stream ends."""
    return "response.incomplete" if response.get("status") == "incomplete" else "response.completed"


def _item_events(item: Json) -> list[Json]:
    """A message or a call begins empty, since a client may add up what follows. Any other item comes whole."""
    begun, inside = item, []
    if parts := message_parts({"output": [item]}):
        begun = item | {"content": [], "status": "in_progress"}
        inside = [event | {"content_index": index} for index, part in enumerate(parts) for event in _part_events(part)]
    elif item.get("type") == "function_call":
        begun, arguments = item | {"arguments": "", "status": "in_progress"}, item.get("arguments")
        inside = [
            {"type": "response.function_call_arguments.delta", "delta": arguments},
            {"type": "response.function_call_arguments.done", "arguments": arguments, "name": item.get("name")},
        ]
    return [
        {"type": "response.output_item.added", "item": begun},
        *(event | {"item_id": item.get("id") or ""} for event in inside),
        {"type": "response.output_item.done", "item": item},
    ]


def _part_events(part: Json) -> list[Json]:
    begun, inside = part, []
    if "text" in part:
        begun, words = part | {"text": ""}, re.findall(r"\s*\S+|\s+", part["text"])
        inside = [{"type": "response.output_text.delta", "delta": word, "logprobs": []} for word in words]
        inside.append({"type": "response.output_text.done", "text": part["text"], "logprobs": []})
    return [
        {"type": "response.content_part.added", "part": begun},
        *inside,
        {"type": "response.content_part.done", "part": part},
    ]


def _nested(flat: Json, kind: str) -> Json:
    """Chat Completions wraps a definition in a field named after its type, where the Responses API lays it flat."""
    if flat.get("type") != kind:
        return flat
    return {"type": kind, kind: {name: value for name, value in flat.items() if name != "type"}}


def text_in(content: Any) -> str:
    """The words of some content, whether it is a string or a list of parts."""
    if not isinstance(content, list):
        return content or ""
    return "".join(part.get("text", part.get("refusal", f"[{part.get('type')}]")) for part in content)
