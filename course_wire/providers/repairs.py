"""The one place where a provider's reply is made standard. A repair follows the reply's shape, never a provider's name.

A whole reply is treated as a stream of one part, so both come out the same. Words are passed on once nothing that may
follow could change them. Calls are passed on at the end, whole.
"""

import copy
import re
from dataclasses import dataclass, field
from itertools import count

from course_model.api import completions, responses
from course_model.api.assembly import TEXTS, Assembly
from course_model.api.completions import Json

from ..exchanges.messages import as_json
from ..text import json_or_none, replace_lone_surrogates

_TAGS = {f"<{name}>": f"</{name}>" for name in ("think", "thinking", "thought", "reasoning")} | {"[THINK]": "[/THINK]"}
_UNOPENED = re.compile(r"^</think>$", re.MULTILINE)  # Some templates put the opening tag in the prompt.
_FENCED = re.compile(r"```\w*\s*(.*?)\s*```", re.DOTALL)
_REASONS = {"max_tokens": "length", "model_length": "length", "safety": "content_filter"}
ENDINGS = ("response.completed", "response.incomplete", "response.failed")


@dataclass
class Repairs:
    """One reply on its way in. `used_ids` are the conversation's call ids. With `hold`, nothing goes on early."""

    used_ids: set[str]
    wants_json: bool = False
    hold: bool = False
    is_chat: bool = True  # Or else it is on the Responses API.
    max_output_tokens: int | None = None  # The request's.
    arrived: list[Json] = field(default_factory=list)
    made: list[str] = field(default_factory=list)  # Each fault that was repaired, in words.
    thinking: str = ""  # What was taken out of the text.
    quirks: set[str] = field(default_factory=set)  # What is worth knowing before this model's next reply.
    passed: dict[str, str] = field(default_factory=lambda: dict.fromkeys(TEXTS, ""))
    _assembly: Assembly = field(default_factory=Assembly)

    def add(self, part: Json) -> list[Json]:
        """Take in a chunk, or an event of the Responses API, and return what can be passed on now."""
        self.arrived.append(part)
        if not self.is_chat:
            if self.hold or part.get("type") in (None, *ENDINGS):
                return []
            if part["type"] != "response.output_text.delta":
                return [part]
            self._assembly.add(completions.text_chunk(part["delta"]))
            return [part | {"delta": new} for new in self._new_final_text().values()]
        if part.get("choices") and all(choice.get("index") for choice in part["choices"]):
            return [part]  # Only the first of several choices is repaired.
        self._assembly.add(part)
        if self.hold or not (new := self._new_final_text()):
            return []
        choice = part["choices"][0] | {"index": 0, "delta": {"role": "assistant", **new}, "finish_reason": None}
        return [completions.text_chunk("") | part | {"choices": [choice], "usage": None}]

    def whole_reply(self) -> Json:
        """The whole reply, repaired: a chat completion, or a response."""
        return self._completion() if self.is_chat else self._response(self.arrived[-1])

    def remaining_parts(self, reply: Json) -> list[Json]:
        """The end of a stream: what the repaired `reply` has beyond what was passed on."""
        if not self.is_chat:
            is_begun = "type" in self.arrived[-1] and not self.hold
            ending = {"type": responses.ending_of(reply), "response": reply}
            return [self.arrived[-1] | ending] if is_begun else responses.events(reply)
        message = reply["choices"][0]["message"]
        texts = {name: (message.get(name) or "").removeprefix(self.passed[name]) for name in TEXTS}
        unsent = [completions.text_chunk(text, name) for name, text in texts.items() if text]
        return [*unsent, *completions.chunks(reply, with_text=False)]

    def _new_final_text(self) -> dict[str, str]:
        """The new words in each field, short of an unfinished tag or character."""
        texts = self._assembly.texts | {"content": _after_thinking(self._assembly.texts["content"])[1]}
        if any(tag.startswith(texts["content"].lstrip()) for tag in _TAGS):
            texts["content"] = ""
        settled = {
            name: replace_lone_surrogates(re.sub("[\ud800-\udbff]\\Z", "", text)) for name, text in texts.items()
        }
        new = {name: text[len(self.passed[name]) :] for name, text in settled.items() if text != self.passed[name]}
        self.passed = settled
        return new

    def _completion(self) -> Json:
        reply = self._assembly.whole()
        self.made += self._assembly.oddities
        choice = reply["choices"][0]
        message = choice["message"]
        message |= {name: self._repair_surrogates(message[name]) for name in TEXTS if message.get(name)}
        message["content"] = self._repair_text(message["content"] or "") or None
        for call in message.get("tool_calls") or []:
            call |= {"id": self._unique_call_id(call.get("id")), "type": "function"}
            call["function"]["arguments"] = self._repair_arguments(call["function"]["arguments"])
        reason = str(choice["finish_reason"]).lower().partition(":")[0]
        choice["finish_reason"] = _REASONS.get(reason, reason)
        if usage := reply.get("usage"):
            counts = {name: usage.get(name) or 0 for name in ("prompt_tokens", "completion_tokens")}
            reply["usage"] = usage | counts | {"total_tokens": usage.get("total_tokens") or sum(counts.values())}
        first, *others = self.arrived[0].get("choices") or [{}]
        if "message" not in first:
            return reply
        return reply | self.arrived[0] | {"choices": [first | choice, *others], "usage": reply.get("usage")}

    def _response(self, last: Json) -> Json:
        reply: Json = copy.deepcopy(last.get("response", last))
        if not reply.get("output"):  # Some servers list the items only as they finish.
            reply["output"] = copy.deepcopy(
                [e["item"] for e in self.arrived if e.get("type", "").endswith("item.done")]
            )
        for item in reply["output"]:
            if item.get("type") == "function_call":
                arguments = self._repair_arguments(item.get("arguments"))
                item |= {"call_id": self._unique_call_id(item.get("call_id")), "arguments": arguments}
        for part in responses.message_parts(reply):
            if part.get("type") == "output_text":
                part["text"] = self._repair_text(self._repair_surrogates(part["text"]))
        written = (reply.get("usage") or {}).get("output_tokens") or 0
        if last.get("type") == "response.incomplete":
            reply["status"] = "incomplete"
        elif self.max_output_tokens and written >= self.max_output_tokens and reply.get("status") != "incomplete":
            reply |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
            self.made.append("a response that had reached max_output_tokens was marked as incomplete")
        return reply

    def _repair_surrogates(self, text: str) -> str:
        if (whole := replace_lone_surrogates(text)).count("\ufffd") > text.count("\ufffd"):
            self.made.append("half of a character was replaced")
        return whole

    def _repair_text(self, text: str) -> str:
        thought, answer = _after_thinking(text)
        if "<think>" not in text and len(parts := _UNOPENED.split(text, 1)) == 2:
            self.quirks.add("thinks with no opening tag")
            thought, answer = ("", text) if self.passed["content"] else (parts[0], parts[1].lstrip())
        if answer != text:
            self.thinking += thought.strip()
            self.made.append("thinking was taken out of the text")
        return self._json_in(answer, "the reply") if self.wants_json else answer

    def _unique_call_id(self, given: object) -> str:
        """The SDK pairs calls with results by id, over the whole conversation. Ours has nine letters and digits."""
        if not given or not isinstance(given, str) or given in self.used_ids:
            fault = f"the call id {given} had been used" if given and isinstance(given, str) else "a call had no id"
            self.made.append(f"{fault}, so it got a new one")
            given = next(new for number in count(1) if (new := f"call{number:05}") not in self.used_ids)
        self.used_ids.add(given)
        return given

    def _repair_arguments(self, given: object) -> str:
        text = given if isinstance(given, str) else as_json(given)
        value = json_or_none(text := self._json_in(self._repair_surrogates(text), "a call"))
        if isinstance(value, str) and isinstance(json_or_none(value), dict):  # JSON inside a JSON string.
            text = value
        elif text.strip() in ("", "null"):
            text = "{}"
        elif isinstance(value, dict) and replace_lone_surrogates(plain := as_json(value)) != plain:
            text = replace_lone_surrogates(plain)
        if text != given:
            self.made.append("a call's arguments were rewritten as the text of a JSON object")
        return text

    def _json_in(self, text: str, what: str) -> str:
        """The text, or else the one JSON value that stands in it, in a fence or between other words."""
        candidates = [*_FENCED.findall(text), text[text.find("{") : text.rfind("}") + 1]]
        found = {each for each in candidates if isinstance(json_or_none(each), dict | list)}
        if json_or_none(text) is not None or not (widest := [a for a in found if all(b in a for b in found)]):
            return text
        self.made.append(f"a fence or other words were taken from around the JSON of {what}")
        return str(widest[0])


def call_ids(items: list[Json]) -> set[str]:
    """The ids of the calls among some messages, or items of the Responses API."""
    calls = [call.get("id") for item in items for call in item.get("tool_calls") or []]
    return {str(each) for each in (*calls, *(item.get("call_id") for item in items))}


def _after_thinking(text: str) -> tuple[str, str]:
    """The thinking with which a text opens, and the rest. A tag anywhere else is part of the answer."""
    for opening, closing in _TAGS.items():
        if text.lstrip().startswith(opening):
            thought, _, answer = text.lstrip().removeprefix(opening).partition(closing)
            return thought, answer.lstrip()
    return "", text
