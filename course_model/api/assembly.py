"""Adding up a streamed chat completion, however its server has cut it into chunks."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from .completions import Json, completion

TEXTS = ("reasoning_content", "reasoning", "content", "refusal")


@dataclass
class Assembly:
    """A completion's first choice, so far. `oddities` names each way in which it departed from the standard."""

    texts: dict[str, str] = field(default_factory=lambda: dict.fromkeys(TEXTS, ""))
    calls: list[Json] = field(default_factory=list)
    others: Json = field(default_factory=dict)  # Fields of the message that we do not know.
    extras: Json = field(default_factory=dict)
    finish: str | None = None
    oddities: list[str] = field(default_factory=list)

    def add(self, chunk: Json) -> None:
        """Take in a chunk. A whole completion counts as a stream of one."""
        for place in (chunk.get("x_groq") or {}, *(chunk.get("choices") or []), chunk):  # Servers differ in where.
            self.extras |= {name: place[name] for name in ("usage", "prompts") if place.get(name)}
        for choice in [each for each in chunk.get("choices") or [] if not each.get("index")][:1]:
            self.finish = choice.get("finish_reason") or self.finish
            for name, value in (choice.get("delta", choice.get("message")) or {}).items():
                if name in TEXTS:
                    self._add_text(name, value)
                elif name == "tool_calls":
                    for place, piece in enumerate(value or []):
                        self._add_call(piece if "delta" in choice else piece | {"index": place})
                elif name == "function_call" and value:
                    self.oddities.append("a call came in the older function_call form")
                    self._add_call({"function": value})
                elif isinstance(value, list):
                    self.others[name] = [*self.others.get(name, []), *value]
                elif name != "role" and value is not None:
                    self.others[name] = value

    def whole(self) -> Json:
        """The completion. Fields of the message, or of a call, that we do not know are kept."""
        calls: list[Json] = []
        for call in self.calls:
            if not any(_repeats(call, earlier) for earlier in calls):
                calls.append(call)
        if len(calls) < len(self.calls):
            self.oddities.append("a call was sent twice")
        if len({call.get("index") for call in calls}) < len(calls):
            self.oddities.append("several calls shared one index")
        plain = [{name: value for name, value in call.items() if name != "index"} for call in calls]
        whole = completion(None, plain, self.finish) | self.extras
        whole["choices"][0]["message"] |= self.others | {name: text for name, text in self.texts.items() if text}
        return whole

    def _add_text(self, name: str, value: Any) -> None:
        if isinstance(value, str | None):
            self.texts[name] += value or ""
            return
        self.oddities.append(f"the {name} was not a string")
        for part in value if isinstance(value, list) else [value]:
            kind = part.get("type") if isinstance(part, dict) else None
            if kind in ("thinking", "reasoning"):
                self._add_text("reasoning_content", part.get(kind) or part.get("text"))
            elif kind == "refusal":
                self._add_text("refusal", part.get("refusal"))
            elif kind in ("text", "output_text"):
                self._add_text(name, part.get("text"))
            else:
                self.texts[name] += part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)

    def _add_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments")
        if not isinstance(arguments, str | None):
            self.oddities.append("a call's arguments were not a string")
            arguments = json.dumps(arguments, ensure_ascii=False)
        call = self._continued(piece, name)
        if call is None:
            self.calls.append(call := {"index": piece.get("index"), "function": {"name": "", "arguments": ""}})
        for key, value in piece.items():
            if value and key != "index":
                call.setdefault(key, value)
        if name != call["function"]["name"]:
            call["function"]["name"] += name
        if call["function"]["arguments"] == "{}" and (arguments or "").strip():  # It was a placeholder.
            call["function"]["arguments"] = ""
        call["function"]["arguments"] += arguments or ""

    def _continued(self, piece: Json, name: str) -> Json | None:
        """The call that a piece belongs to, or None if it begins one. Neither index nor id can be trusted alone."""
        same = [call for call in self.calls if piece.get("index") in (call["index"], None)]
        if not name:
            with_its_id = [call for call in same if piece.get("id") and call.get("id") == piece["id"]]
            if same and not with_its_id and piece.get("id") and _is_json(same[-1]["function"]["arguments"]):
                return None
            return (with_its_id or same)[-1] if same else None
        if not same:
            return None
        call, so_far = same[-1], same[-1]["function"]
        if not so_far["name"]:
            return call
        if _is_json(so_far["arguments"]) or (piece.get("id") or call.get("id")) != call.get("id"):
            return None
        is_rest_of_name = not so_far["arguments"] and not piece.get("id") and not piece.get("type")
        return call if name == so_far["name"] or is_rest_of_name else None


def assemble(stream: Iterable[Json]) -> Json:
    """The completion that a stream adds up to."""
    assembly = Assembly()
    for chunk in stream:
        assembly.add(chunk)
    return assembly.whole()


def _repeats(call: Json, earlier: Json) -> bool:
    """Some servers end a call by sending it again: whole, or as its name alone."""
    function, before = call["function"], earlier["function"]
    if (call["index"], function["name"]) != (earlier["index"], before["name"]):
        return False
    if not function["arguments"]:
        return call.get("id") in (None, earlier.get("id"))
    return bool(call.get("id")) and (call["id"], function) == (earlier.get("id"), before)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
