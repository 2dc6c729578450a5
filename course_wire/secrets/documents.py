"""Hide secrets throughout a JSON document: a request, a reply, the chunks of a stream, or all of an exchange."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

from course_model.api.completions import Json

from ..exchanges.exchange import Exchange
from .hiding import HIDDEN, hidden, occurrences
from .sources import Secret, secrets_by_look

_PROTOCOL = ("role", "type", "object", "status", "finish_reason")  # A password may be one of their words.
_SHOWN = ("request", "response", "error", "changes", "repairs", "arrived", "thinking", "warning")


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
            changed = {n: copy(plain[n]) for n in sorted(plain) if n not in _PROTOCOL or not _is_word(plain[n])}
            copies[id(part)] = plain | changed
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
    return [each for each in secrets if any(each.as_text(text)) or any(each.as_base64(text))]


def hide_in(document: Any, secrets: Iterable[Secret]) -> Any:
    """A copy without these secrets, or any that are known by their look."""
    return _hide(document, _found_in(document, secrets))


def hide_in_exchanges(exchanges: list[Exchange], secrets: Iterable[Secret]) -> list[Exchange]:
    """The exchanges as they may be shown."""
    shown = [{name: getattr(each, name) for name in _SHOWN} for each in exchanges]
    if found := _found_in(shown, secrets):
        shown = [each | {"arrived": _hide_across(each["arrived"], found)} for each in shown]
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


def _found_in(document: Any, secrets: Iterable[Secret]) -> list[Secret]:
    text = all_text(document)
    return [*present_in(text, secrets), *secrets_by_look(text)]


def _hide(document: Any, secrets: list[Secret]) -> Any:
    return map_texts(document, lambda text: hidden(text, occurrences(text, secrets)) if secrets else text)


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.replace("_", "").replace(".", "").isalpha() and value.islower()


def _without_credentials(part: Json) -> Json:
    """The provider signs in to a hosted MCP server with these fields, whatever they hold."""
    if part.get("type") != "mcp":
        return {}
    headers = {"headers": dict.fromkeys(part["headers"], HIDDEN)} if part.get("headers") else {}
    return headers | ({"authorization": HIDDEN} if part.get("authorization") else {})


def _hide_across(chunks: tuple[Json, ...], secrets: list[Secret]) -> tuple[Json, ...]:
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
