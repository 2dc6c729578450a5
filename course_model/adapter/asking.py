"""The questions put to the model for one request: each is measured against the window, and kept for X-ray."""

import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..completions import Json
from ..engine import BadRequest, Completion, Engine
from ..weights import WINDOW

PROMPTS = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
LONGEST_REPLY = 512  # Tokens, unless the request says otherwise: a small model can repeat itself for ever.
OnText = Callable[[str], None]


@dataclass(frozen=True)
class Reply:
    """`calls` are pairs of a tool's name and its arguments as JSON."""

    text: str | None
    calls: tuple[tuple[str, str], ...] = ()
    cut_short: bool = False


def note(name: str, /, **values: object) -> str:
    return str(PROMPTS["notes"][name]).format(**values)


def said(role: str, text: str) -> Json:
    """A message. The template's own markers are broken up, so that no text can pose as another speaker."""
    return {"role": role, "content": re.sub(r"<\|(?=\w+\|>)", "< |", text)}


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@dataclass
class Asker:
    engine: Engine
    max_tokens: int
    size: int = 0  # The longest text measured so far. It is what `usage` reports, and what the window limits.
    written: int = 0  # Tokens of the reply itself, without the questions that led to it.
    prompts: list[Json] = field(default_factory=list)

    async def measure(self, prompt: str) -> int:
        tokens = await self.engine.count(prompt)
        if tokens >= WINDOW:
            raise BadRequest(
                f"This request is {tokens:,} tokens long, and the model's window holds {WINDOW:,}, reply included. "
                "Send less: trim or summarise the history, or shorten the instructions.",
                "context_length_exceeded",
            )
        self.size = max(self.size, tokens)
        return tokens

    async def write(
        self, step: str, messages: list[Json], start: str = "", on_text: OnText | None = None, **options: Any
    ) -> Completion:
        """Have the model write part of the reply, in the room that is left."""
        prompt = await self.engine.render(messages) + start
        tokens = await self.measure(prompt)
        room = max(min(self.max_tokens, WINDOW - self.size) - self.written, 1)
        done = await self.engine.complete(prompt, on_text, **{"temperature": 0, **options, "n_predict": room})
        self.written += done.tokens
        self.prompts.append({"step": step, "prompt": prompt, "output": done.text, "tokens": tokens})
        return done

    async def think(self, step: str, messages: list[Json], start: str = "", **options: Any) -> Completion:
        """Put a short question whose answer the user never sees."""
        prompt = await self.engine.render(messages) + start
        tokens = await self.measure(prompt)
        done = await self.engine.recall(prompt, temperature=0, **options)
        self.prompts.append({"step": step, "prompt": prompt, "output": done.text, "tokens": tokens})
        return done

    async def phrase(self, step: str, **values: object) -> str:
        """One of the steps in prompts.toml that is answered with a few words."""
        start = PROMPTS["steps"][step]["start"]
        done = await self.think(step, worked(step, values), start, n_predict=28, stop=[". ", "\n"])
        return done.text.strip().removesuffix(".")

    async def belief(self, step: str, **values: object) -> float:
        """How likely a step's first answer is: against its second if it has one (yes against no, by default)."""
        spec = PROMPTS["steps"][step]
        start = spec.get("start", "").format(**values)
        done = await self.think(step, worked(step, values), start, n_predict=1, n_probs=20)
        answers = spec.get("answers", ("yes", "no"))
        if spec.get("must_lead") and max(done.odds, key=done.odds.__getitem__, default="").strip() != answers[0]:
            return 0
        first, *other = (
            sum(odds for token, odds in done.odds.items() if token.strip().lower() == answer) + 1e-6
            for answer in answers
        )
        return first / (first + other[0]) if other else first


def worked(step: str, values: Json) -> list[Json]:
    """A step's messages: its examples, and then the question."""
    spec = PROMPTS["steps"][step]
    examples = [
        said(role, text) for pair in spec["examples"] for role, text in zip(("user", "assistant"), pair, strict=True)
    ]
    return [said("system", spec["system"]), *examples, said("user", spec["question"].format(**values))]
