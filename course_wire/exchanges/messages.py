"""Chat Completions messages and tool definitions, put into words."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from course_model.api.completions import Json


@dataclass(frozen=True)
class Message:
    """`calls` are written as Python calls. `answers` names the tool whose result this is."""

    role: str
    text: str
    calls: tuple[str, ...] = ()
    answers: str = ""


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def read_messages(messages: Sequence[Json]) -> list[Message]:
    names: dict[object, str] = {}
    read = []
    for message in messages:
        calls = []
        for call in message.get("tool_calls") or []:
            function = call.get("function") or {}
            names[call.get("id")] = name = str(function.get("name", "?"))
            calls.append(call_text(name, function.get("arguments") or "{}"))
        text = _content(message.get("content") or message.get("refusal"))
        answers = names.get(message["tool_call_id"], "") if "tool_call_id" in message else ""
        read.append(Message(str(message.get("role", "assistant")), text, tuple(calls), answers))
    return read


def call_text(name: str, arguments: str | Mapping[str, Any]) -> str:
    """`get_weather(city="Paris")`. Arguments that are not a JSON object are left as the model wrote them."""
    try:
        values = json.loads(arguments) if isinstance(arguments, str) else arguments
        return f"{name}({', '.join(f'{key}={as_json(value)}' for key, value in values.items())})"
    except (ValueError, AttributeError):
        return f"{name}({arguments})"


def signature(name: str, schema: Json) -> str:
    """`get_weather(city: string)`, from a JSON schema."""
    fields = (schema.get("properties") or {}).items()
    return f"{name}({', '.join(f'{key}: {_type(field, schema)}' for key, field in fields)})"


def format_text(response_format: Json | None) -> str:
    """The shape that a reply is asked to have, if any."""
    if not response_format:
        return ""
    if described := response_format.get("json_schema"):
        schema = described.get("schema") or {}
        return signature(str(schema.get("title") or described.get("name")), schema)
    return str(response_format.get("type"))


def _type(field: Any, root: Json) -> str:
    if not isinstance(field, dict):
        return "any"
    if "$ref" in field:
        name = str(field["$ref"]).rpartition("/")[2]
        target = root.get("$defs", {}).get(name, {})
        return _type({"enum": target["enum"]}, root) if "enum" in target else name
    if "enum" in field:
        return " | ".join(map(as_json, field["enum"]))
    if "anyOf" in field:
        return " | ".join(_type(option, root) for option in field["anyOf"])
    kind = field.get("type", "any")
    if kind == "array":
        return f"[{_type(field.get('items'), root)}]"
    return " | ".join(map(str, kind)) if isinstance(kind, list) else str(kind)


def _content(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(
            str(part.get("text", f"[{part.get('type')}]")) if isinstance(part, dict) else str(part) for part in content
        )
    return "" if content is None else content if isinstance(content, str) else as_json(content)
