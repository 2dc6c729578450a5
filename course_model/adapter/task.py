"""What the next call is for, in the model's own words, and what the instructions say of each tool."""

import re
from dataclasses import dataclass

from ..completions import Json
from . import words
from .asking import PROMPTS, Asker, as_json, note, said
from .request import Request, Tool, Turn

RECENT_TURNS = 2
CALL = '<tool_call>[{"name": "'


@dataclass(frozen=True)
class Task:
    request: Request
    turns: list[Turn]
    purpose: str
    follows_a_result: bool

    @property
    def message(self) -> str:
        return self.turns[-1].message

    @property
    def question(self) -> str:
        """Only what is wanted now. Shown the turns before, the model answers one of those again."""
        return self.purpose if self.follows_a_result else note("message", message=self.message, purpose=self.purpose)

    def system(self, offers: list[Json]) -> Json:
        """The model card's prompt with its fixed parts first, since llama.cpp reuses a start that it has read."""
        card = PROMPTS["card"]
        parts = [card["task"], card["format"], self.request.instructions, card["tools"].format(tools=as_json(offers))]
        return said("system", "\n\n".join(filter(None, parts)))

    @property
    def sentences(self) -> list[str]:
        """The instructions, without any markup."""
        text = re.sub(r"</?\w[^<>]*>", "\n", self.request.instructions)
        return [part.strip() for part in re.split(r"(?<=[.!?])\s+|\n", text) if part.strip()]


def mentions(sentence: str, tool: Tool) -> bool:
    name = re.escape(tool.label).replace("_", "[_ ]") if tool.is_handoff else re.escape(tool.name)
    return bool(re.search(rf"(\b|_){name}\b", sentence, re.IGNORECASE))


async def find_task(asker: Asker, request: Request, follows_a_result: bool) -> Task | None:
    """None when the results so far have finished the job."""
    turns = request.turns()
    message = clip(turns[-1].message)
    if follows_a_result:
        left = await asker.phrase("left", message=message, results=clip(words.results(turns[-1]), 1500))
        if not left.lower().startswith("nothing"):
            return Task(request, turns, left, True)
        if not request.must_call:
            return None
    lines = [
        f"{speaker}: {clip(text, 240)}"
        for earlier in turns[-RECENT_TURNS - 1 : -1]
        for speaker, text in (("User", earlier.message), ("Assistant", earlier.reply))
        if text
    ]
    purpose = await asker.phrase("purpose", conversation="\n".join([*lines, f"User: {message}"]))
    if lines and loses_a_name(message, purpose):  # The turns before may have distracted it.
        alone = await asker.phrase("purpose", conversation=f"User: {message}")
        purpose = purpose if loses_a_name(message, alone) else alone
    return Task(request, turns, purpose, False)


def loses_a_name(message: str, summary: str) -> bool:
    return any(name not in summary for name in re.findall(r"(?<=[^.!?] )[A-Z][a-z]+", message))


def clip(text: str, limit: int = 600) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} … {text[-limit // 2 :]}"
