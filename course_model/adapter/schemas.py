"""JSON schemas, as the grammar needs them and as the model reads them best."""

from collections.abc import Callable
from typing import Any

from ..api.completions import Json
from .prompts import as_json

_NAMED = ("properties", "patternProperties", "$defs", "definitions")  # Each holds schemas under names of any kind.
_NESTED = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")


def closed(schema: Json) -> Json:
    """The schema with no room for a key that it does not declare, at any depth.

    JSON Schema allows other keys unless told not to, and a model that may wrap its arguments in "properties" does.
    An object that declares no keys, or says what the others must hold, is a dictionary, and stays one.
    """

    def close(part: Json) -> Json:
        others = part.get("additionalProperties")
        is_dictionary = isinstance(others, dict) and others or others is True and not part.get("properties")
        return part | {"additionalProperties": False} if "properties" in part and not is_dictionary else part

    return dict(_map_schemas(schema, close))


def without_titles(schema: Json) -> Json:
    """The schema without the bookkeeping that costs tokens and tells the model nothing."""

    def strip(part: Json) -> Json:
        idle = ("title", "additionalProperties") if part.get("additionalProperties") is False else ("title",)
        return {name: value for name, value in part.items() if name not in idle}

    return dict(_map_schemas(schema, strip))


def parameter_lines(schema: Json) -> str:
    """A tool's parameters, one to a line, in half the tokens of their schema."""
    plain, lines = without_titles(schema), []
    for name, spec in plain["properties"].items():
        spec = spec if isinstance(spec, dict) else {}
        optional = "" if name in plain.get("required", []) else ", optional"
        about = f": {spec['description']}" if spec.get("description") else ""
        lines.append(f"{name} ({_kind(spec)}{optional}){about}")
    return "\n".join([*lines, *(as_json({name: plain[name]}) for name in ("$defs", "definitions") if name in plain)])


def _kind(spec: Json) -> str:
    rest = {name: value for name, value in spec.items() if name not in ("description", "default")}
    if "enum" in rest:
        return " or ".join(map(as_json, rest["enum"]))
    if rest.keys() == {"anyOf"}:
        return " or ".join(map(_kind, rest["anyOf"]))
    if rest.keys() == {"type", "items"} and isinstance(rest["items"], dict):
        return f"list of {_kind(rest['items'])}"
    return rest["type"] if rest.keys() == {"type"} and isinstance(rest["type"], str) else as_json(rest)


def _map_schemas(schema: Any, change: Callable[[Json], Json]) -> Any:
    """Apply `change` to the schema and to every schema in it, but not to a default or an example."""
    if isinstance(schema, list):
        return [_map_schemas(item, change) for item in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {name: _map_schemas(schema[name], change) for name in _NESTED if name in schema}
    for name in _NAMED:
        if isinstance(schema.get(name), dict):
            inner[name] = {key: _map_schemas(value, change) for key, value in schema[name].items()}
    return change(schema | inner)
