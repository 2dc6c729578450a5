"""Hide secrets throughout a JSON document: a request, a reply, the chunks of a stream, or all of an exchange."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

from course_model.api.completions import Json

from ..exchanges.exchange import Exchange
from .hiding import HIDDEN, occurrences, with_placeholders
from .sources import Secret, secrets_by_pattern

_PROTOCOL_FIELDS = ("role", "type", "object", "status", "finish_reason")  # Kept, even if a password is such a word.
_SHOWN_FIELDS = ("request", "response", "error", "changes", "repairs", "arrived", "thinking", "warning")


def map_texts(document: Any, change: Callable[[str], str]) -> Any:
    """A copy with each string changed, in the order of the fields' names. Parts that were one object still are."""
    copies: dict[int, Any] = {}

    def copy(part: Any) -> Any:
        if isinstance(part, str):
            return change(part)
        if isinstance(part, list | tuple) and id(part) not in copies:
            copies[id(part)] = type(part)(map(copy, part))
        elif isinstance(part, dict) and id(part) not in copies:
            plain = part | _without_credentials(part)
            names = [name for name in sorted(plain) if name not in _PROTOCOL_FIELDS or not _is_word(plain[name])]
            copies[id(part)] = plain | {name: copy(plain[name]) for name in names}
            kept.append(plain)
        return copies.get(id(part), part)

    kept: list[Json] = []  # So that no other object takes the id of one of their parts.
    return copy(document)


def all_text(document: Any) -> str:
    """Each different string of the document, on a line of its own."""
    texts: dict[str, str] = {}
    map_texts(document, lambda text: texts.setdefault(text, text))
    return "\n".join(texts)


def present_in(text: str, secrets: Iterable[Secret]) -> list[Secret]:
    return [each for each in secrets if any(each.find_in_text(text)) or any(each.find_in_base64(text))]


def hide_in(document: Any, secrets: Iterable[Secret]) -> Any:
    """A copy without these secrets, or any that are recognised by their shape."""
    return _hide(document, secrets_in(document, secrets))


def hide_in_exchanges(exchanges: list[Exchange], secrets: Iterable[Secret]) -> list[Exchange]:
    """The exchanges as they may be shown."""
    shown = [{name: getattr(each, name) for name in _SHOWN_FIELDS} for each in exchanges]
    if found := secrets_in(shown, secrets):
        shown = [each | {"arrived": _hide_across_chunks(each["arrived"], found)} for each in shown]
        shown = without_logprobs(shown)
    return [replace(each, **parts) for each, parts in zip(exchanges, _hide(shown, found), strict=True)]


def without_logprobs(documents: list[Json]) -> list[Json]:
    """Each one's `response` and `arrived` without log probabilities, which spell a text out a token at a time."""

    def copy(part: Any) -> Any:
        if isinstance(part, dict):
            emptied: list[Json] | None = [] if isinstance(part.get("logprobs"), list) else None
            return {name: emptied if name == "logprobs" else copy(value) for name, value in part.items()}
        return type(part)(map(copy, part)) if isinstance(part, list | tuple) else part

    return [each | {name: copy(each[name]) for name in ("response", "arrived") if name in each} for each in documents]


def secrets_in(document: Any, secrets: Iterable[Secret]) -> list[Secret]:
    """Those of these secrets that the document holds, and any that are recognised by their shape."""
    text = all_text(document)
    return [*present_in(text, secrets), *secrets_by_pattern(text)]


def _hide(document: Any, secrets: list[Secret]) -> Any:
    return map_texts(document, lambda text: with_placeholders(text, occurrences(text, secrets)) if secrets else text)


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.replace("_", "").replace(".", "").isalpha() and value.islower()


def _without_credentials(part: Json) -> Json:
    """The provider signs in to a hosted MCP server with these fields, whatever they hold."""
    if part.get("type") != "mcp":
        return {}
    headers = {"headers": dict.fromkeys(part["headers"], HIDDEN)} if part.get("headers") else {}
    return headers | ({"authorization": HIDDEN} if part.get("authorization") else {})


def _hide_across_chunks(chunks: tuple[Json, ...], secrets: list[Secret]) -> tuple[Json, ...]:
    """A stream may cut a secret anywhere. The piece in which one begins gets the placeholder, and the rest goes."""
    chunks = deepcopy(chunks)
    texts: defaultdict[tuple[object, ...], list[tuple[Json, str]]] = defaultdict(list)
    for chunk in chunks:
        for path, holder, name in _strings(chunk, (chunk.get("type"), chunk.get("output_index"))):
            if "delta" in path:
                texts[path].append((holder, name))
    for pieces in texts.values():
        characters = list("".join(holder[name] for holder, name in pieces))
        for each in occurrences("".join(characters), secrets):
            characters[each.start : each.end] = [HIDDEN, *[""] * (each.end - each.start - 1)]
        start = 0
        for holder, name in pieces:
            end = start + len(holder[name])
            holder[name], start = "".join(characters[start:end]), end
    return chunks


def _strings(part: Any, path: tuple[object, ...]) -> Iterator[tuple[tuple[object, ...], Json, str]]:
    """Each string in a chunk: a path that all pieces of its text share, and the dict and field that hold it."""
    if isinstance(part, list):
        for each in part:
            yield from _strings(each, path)
    elif isinstance(part, dict):
        for name, value in part.items():
            inner = (*path, str(part.get("index") or 0), name)
            yield from [(inner, part, name)] if isinstance(value, str) else _strings(value, inner)
