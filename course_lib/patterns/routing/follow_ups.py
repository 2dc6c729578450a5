"""A router for a model that is too small to rewrite follow-ups. The model names the change, and code makes it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any, ClassVar

from agents import RunConfig
from pydantic import BaseModel
from pydantic.json_schema import SkipJsonSchema

from .router import Message, Route, Router

FRAGMENT_WORDS = 2  # The most words in a follow-up, apart from numbers and fillers.
# A rewriting may drop these. One that loses any other word, such as "not" or "before", is not used.
FILLERS = {"and", "also", "too", "then", "now", "oh", "ok", "please", "what", "how", "about", "the", "same", "only"}
FILLERS |= {"instead", "for", "in", "on", "at", "は", "も"}
_PIECES = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|."  # Japanese and Chinese have no spaces, so go by the character.
_NotInSchema = SkipJsonSchema[str | None]


class FollowUp(BaseModel):
    new: str
    replaces: str


@dataclass(frozen=True)
class FollowUpRouter(Router):
    """A `Router` with a second form, for a fragment that follows another request. It sends one form or the other.

    The second asks which words are new and which they replace. `follow_ups` are its examples, written as any router's.
    A whole request is sorted without the one before, which a small model would copy from.
    """

    follow_ups: Sequence[tuple[Message, Route]] = ()

    async def route(self, message: Message, run_config: RunConfig | None = None) -> Route:
        own = [word for word in re.findall(r"[^\W\d]+", message.text.casefold()) if word not in FILLERS]
        if message.earlier and len(own) <= FRAGMENT_WORDS:
            return await _FragmentRouter(self.intents, self.follow_ups).route(message, run_config)
        return await super().route(Message(message.text), run_config)


class _FragmentRouter(Router):
    _fields: ClassVar[Mapping[str, Any]] = {
        "follow_up": (FollowUp | None, None),
        "standalone": (_NotInSchema, None),  # A plain router's answer is read, but not asked for.
    }
    _rule = (
        "If the message leans on the earlier one, say what is new in it and which earlier words that replaces. "
        "If not, follow_up is null."
    )

    def _example_reply(self, example: Message, route: Route) -> dict[str, Any]:
        if not route.standalone:
            return {"intent": route.intent, "follow_up": None}
        both = [re.findall(_PIECES, text) for text in (route.standalone, example.earlier or "")]
        for _ in range(2):  # Cut off the start that they share, and reverse them. The second round cuts off the end.
            both = [pieces[len(commonprefix(both)) :][::-1] for pieces in both]
        new, replaces = ("".join(pieces).strip() for pieces in both)
        return {"intent": route.intent, "follow_up": {"new": new, "replaces": replaces}}

    def _rewritten(self, message: Message, filled: Mapping[str, Any]) -> str:
        if not (change := filled["follow_up"]) or not message.earlier:
            return ""
        old = rf"(?ai)(?<!\w){re.escape(change['replaces'])}(?!\w)" if change["replaces"] else "(?!)"
        text, found = re.subn(old, lambda _: change["new"], message.earlier, count=1)
        text = text if found else f"{text.rstrip('.?？。')} {change['new']}"
        return "" if _words(message.text) - _words(text) - FILLERS or text == message.earlier else text


def _words(text: str) -> set[str]:
    return set(filter(str.isalnum, re.findall(_PIECES, text.casefold())))
