"""The tries at one request: each quirk that a model shows earns one more, worded to suit it."""

from dataclasses import dataclass, field

from course_model.api import responses
from course_model.api.completions import Json, total_usage

from . import quirks
from .diagnosis import Failure
from .repairs import Repairs

NOTES = {
    "tool_choice": "The model ignored tool_choice, even when it was also told in words.",
    "response_format": "The model ignored response_format, even when it was also given the schema in words.",
}


@dataclass
class Attempts:
    """`known` are the model's quirks, with those guessed so far. A server that `is_standard` is ours, and has none."""

    request: Json
    known: set[str]
    used_ids: set[str]
    is_standard: bool
    sent: Json = field(default_factory=dict)
    ignored: str | None = None  # The field of the request that the last reply did not obey.
    discarded: list[Json] = field(default_factory=list)  # The usage of each reply that had to be asked for again.

    def __post_init__(self) -> None:
        if self.request.get("stream") and "messages" in self.request:
            options = {"include_usage": True} | (self.request.get("stream_options") or {})
            self.request = self.request | {"stream_options": options}

    def begin(self) -> tuple[list[str], Repairs]:
        """Word the next try as `sent`. Returns what was changed in it, and what will take in its reply."""
        request = self.request
        self.sent, changes = quirks.reworded(request, self.known)
        wants_json = quirks.schema_of(request) is not None
        # Words that were passed on cannot be taken back, so a reply that may have to be asked for again is held.
        hold = wants_json or "thinks with no opening tag" in self.known or request.get("tool_choice", "auto") != "auto"
        repairs = Repairs(set(self.used_ids), wants_json, hold or not request.get("stream"), "messages" in request)
        return changes, repairs

    def learns_from_failure(self, failure: Failure) -> bool:
        """Whether the failure shows a new quirk, so that another try is worth making."""
        quirk = None if self.is_standard else quirks.quirk_in_failure(failure, self.sent)
        if not quirk or quirk in self.known:
            return False
        self.known.add(quirk)
        return True

    def learns_from_reply(self, reply: Json) -> bool:
        """Whether the reply shows a new quirk, so that another try is worth making."""
        completion = reply if "messages" in self.request else responses.as_completion(reply)
        self.ignored = None if self.is_standard else quirks.ignored_setting(self.request, completion)
        if not self.ignored or self.known & {f"ignores {self.ignored}", f"refuses {self.ignored}"}:
            return False
        self.known.add(f"ignores {self.ignored}")
        self.discarded.append(reply.get("usage") or {})
        return True

    def with_all_usage(self, reply: Json) -> Json:
        """The last reply, with the tokens of those that were discarded added to its own: they were paid for too."""
        return reply | {"usage": total_usage([reply["usage"], *self.discarded])} if reply.get("usage") else reply
