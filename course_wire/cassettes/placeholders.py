"""Secrets in a cassette: each is stored as `[key hidden]`, and put back when its reply is replayed.

A recording's `hidden` says what its placeholders stand for. Its `secrets` describe each different text that was
hidden, by the `name` of its variable and its `spelling`. Its `request` and `response` give, for each placeholder in
turn, a place in that list.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from typing import Any

from course_model.api.completions import Json

from ..recordings.files import Recording
from ..secrets import HIDDEN, documents, hide_secrets
from ..secrets.hiding import occurrences, with_placeholders
from ..secrets.sources import Secret, secrets_by_pattern
from ..secrets.spellings import ENCODERS, spell, spelling_of

_MODEL_ITEMS = ("message", "function_call", "reasoning")  # Any other item of a response is a hosted tool's work.
_UNENCODED: Json = {"steps": []}


@dataclass
class Placeholders:
    """The secrets of one request and its reply. `known` are those that have a name here and now."""

    known: list[Secret]
    sent: list[Secret] = field(default_factory=list)  # Those that the model has been shown.
    _texts: dict[str, Secret] = field(default_factory=dict, repr=False)  # Each text that was hidden.
    _places: dict[str, list[int | None]] = field(default_factory=dict)

    def hide_request(self, request: Json) -> Json:
        self.sent = list(dict.fromkeys([*documents.secrets_in(request, self.known), *self.sent]))
        return dict(self._hide("request", request, self.sent))

    def hide_reply(self, reply: Json) -> Json:
        """`reply` has a `response` and its `thinking`.

        What only looks like a secret, and was never shown to the model, is the model's own invention, and stays.
        """
        tool_items = [item for item in reply["response"].get("output") or [] if item.get("type") not in _MODEL_ITEMS]
        secrets = [*(each for each in self.known if not each.is_ordinary), *self.sent]
        secrets = documents.present_in(documents.all_text(reply), secrets)
        secrets += secrets_by_pattern(documents.all_text(tool_items))
        return dict(self._hide("response", documents.without_logprobs([reply])[0] if secrets else reply, secrets))

    def description(self) -> Json | None:
        """The `hidden` of a new recording, if it needs one."""
        return {"secrets": [*map(_label_of, self._texts.items())], **self._places} if self._texts else None

    def match(self, recording: Recording, request: Json) -> dict[int, str] | None:
        """What stands in `request` at each of the recording's placeholders, or None if they differ elsewhere.

        Any secret may stand there. Where the variable holds none, as on CI, so may any text without a space.
        """
        described = recording.provenance.get("hidden", {})
        places, names = _places(described, "request"), {each.name for each in self.known}
        theirs, ours, found = list[str](), list[str](), dict[int, str]()
        if _without_strings(recording.request, theirs) != _without_strings(request, ours):
            return None
        for recorded, text in zip(theirs, ours, strict=True):
            first, *following = recorded.split(HIDDEN)
            if not text.startswith(first):
                return None
            text = text.removeprefix(first)
            for number, after in enumerate(following, start=1):
                place = next(places)
                name = None if place is None else described["secrets"][place].get("name")
                any_word_fits = place is not None and name not in names
                filling = self._filling(text, after, is_last=number == len(following), any_word_fits=any_word_fits)
                if filling is None:
                    return None
                if place is not None and filling not in ("", HIDDEN):
                    found.setdefault(place, filling)
                text = text[len(filling) + len(after) :]
            if text:
                return None
        return found

    def filled(self, recording: Recording, request: Json) -> Recording:
        """The recording with its reply's secrets put back, from `request` or else from their variables."""
        if not (described := recording.provenance.get("hidden")):
            return recording
        labels, found = described["secrets"], self.match(recording, request) or {}
        values = {each.name: each.value for each in self.known}
        values |= {labels[n].get("name"): text for n, text in found.items() if labels[n].get("spelling") == _UNENCODED}
        for place, label in enumerate(labels):
            if label.get("spelling") and label["name"] in values:
                found.setdefault(place, spell(values[label["name"]], label["spelling"]))
        fillings = (HIDDEN if place is None else found.get(place, HIDDEN) for place in _places(described, "response"))

        def fill(text: str) -> str:
            first, *following = text.split(HIDDEN)
            return first + "".join(next(fillings) + after for after in following)

        reply = {"response": recording.response, "thinking": recording.provenance.get("thinking", "")}
        reply = documents.map_texts(reply, fill)
        provenance = recording.provenance | {"thinking": reply["thinking"]}
        return replace(recording, response=reply["response"], provenance=provenance)

    def _hide(self, side: str, document: Json, secrets: list[Secret]) -> Any:
        places = self._places[side] = []

        def hide(text: str) -> str:
            found = occurrences(text, secrets)
            for each in found:
                if each.secret:
                    self._texts.setdefault(text[each.start : each.end], each.secret)
                places.append(list(self._texts).index(text[each.start : each.end]) if each.secret else None)
            return with_placeholders(text, found)

        return documents.map_texts(json.loads(json.dumps(document)), hide)  # No two parts of this copy are one object.

    def _filling(self, text: str, after: str, is_last: bool, any_word_fits: bool) -> str | None:
        """The start of `text` that takes a placeholder's place, if the words `after` the placeholder follow it."""
        for secret in (HIDDEN, *sorted(self._texts, key=len, reverse=True)):
            if text.startswith(secret + after):
                return secret
        end = text.rfind(after) if is_last else text.find(after)
        return text[:end] if any_word_fits and end >= 0 and not any(map(str.isspace, text[:end])) else None


def is_valid(described: object) -> bool:
    """Whether a recording's `hidden` can be used."""
    match described:
        case {"secrets": list(labels), "request": list(request), "response": list(response)}:
            places = [None, *range(len(labels))]
            return all(place in places for place in (*request, *response)) and all(map(_is_label, labels))
    return False


def _is_label(label: object) -> bool:
    match label:
        case {"name": str(), "spelling": {"steps": list(steps), **around}}:
            return all(str(step) in ENCODERS for step in steps) and all(isinstance(x, str) for x in around.values())
    return isinstance(label, dict) and "spelling" not in label and isinstance(label.get("name", ""), str)


def _label_of(hidden_text: tuple[str, Secret]) -> Json:
    text, secret = hidden_text
    if not secret.name:
        return {}
    spelling = spelling_of(text, secret.value)
    around = f"{spelling.get('before', '')} {spelling.get('after', '')}" if spelling else ""
    can_be_stored = spelling and hide_secrets(around) == around and len(around) <= 100
    return {"name": secret.name} | ({"spelling": spelling} if can_be_stored else {})


def _places(described: Json, side: str) -> Iterator[int | None]:
    """A cassette of an earlier release describes none of its placeholders."""
    return chain(described.get(side, []), repeat(None))


def _without_strings(document: Json, texts: list[str]) -> Any:
    """The document without its strings, which are added to `texts`."""

    def take(text: str) -> str:
        texts.append(text)
        return ""

    return documents.map_texts(document, take)
