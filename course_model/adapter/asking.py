"""The questions put to the model for one request: each is measured against the window, and kept for X-ray."""

import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..api.completions import Json
from ..engine import BadRequest, Completion, Engine
from ..prompt_cache import Opening
from ..weights import WINDOW

PROMPTS = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
STEPS: Json = PROMPTS["steps"]
LONGEST_PHRASE = 28  # Tokens.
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


def paragraph(text: str) -> str:
    return f"{text}\n" if text else ""


def clip(text: str, limit: int = 600) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} … {text[-limit // 2 :]}"


@dataclass
class Asker:
    engine: Engine
    max_tokens: int
    on_step: OnText | None = None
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
        prompt, tokens = await self._begin(step, messages, start)
        room = max(min(self.max_tokens, WINDOW - self.size) - self.written, 1)
        done = await self.engine.complete(prompt, on_text, **{"temperature": 0, **options, "n_predict": room})
        self.written += done.tokens
        self.prompts.append({"step": step, "prompt": prompt, "output": done.text, "tokens": tokens})
        return done

    async def think(self, step: str, values: Json, **options: Any) -> Completion:
        """Put one of the questions in prompts.toml, whose answer the user never sees."""
        start = STEPS[step].get("start", "").format(**values)
        prompt, tokens = await self._begin(step, worked(step, values), start)
        passing = "instructions" not in values  # An agent's instructions come again with its next message.
        done = await self.engine.recall(prompt, passing=passing, temperature=0, **options)
        self.prompts.append({"step": step, "prompt": prompt, "output": done.text, "tokens": tokens})
        return done

    async def phrase(self, step: str, values: Json, **options: Any) -> str:
        """A question that is answered with a few words."""
        done = await self.think(step, values, n_predict=LONGEST_PHRASE, stop=[". ", "\n"], **options)
        return done.text.strip().removesuffix(".")

    async def odds(self, step: str, values: Json) -> dict[str, float]:
        """A question that is answered with one token: the likeliest ones, and how likely each is."""
        return (await self.think(step, values, n_predict=1, n_probs=20)).odds

    async def belief(self, step: str, answer: str, values: Json) -> float:
        """How likely the model is to give this answer."""
        odds = await self.odds(step, values)
        return sum(odd for token, odd in odds.items() if token.strip().lower() == answer)

    async def _begin(self, step: str, messages: list[Json], start: str) -> tuple[str, int]:
        prompt = await self.engine.render(messages) + start
        tokens = await self.measure(prompt)
        if self.on_step:
            self.on_step(PROMPTS["doing"][step])
        if step in STEPS:
            await learn(self.engine, step)
        return prompt, tokens


async def learn(engine: Engine, step: str) -> None:
    """Have the engine read a step's examples, if it never has."""
    mark = "QUESTION"
    whole = await engine.render([*_examples(step), said("user", mark)])
    await engine.learn(Opening(step, whole.rpartition(mark)[0]))


def worked(step: str, values: Json) -> list[Json]:
    """A step's messages: its examples, and then the question."""
    return [*_examples(step), said("user", STEPS[step]["question"].format(**values))]


def _examples(step: str) -> list[Json]:
    pairs = [(said("user", question), said("assistant", answer)) for question, answer in STEPS[step]["examples"]]
    return [said("system", STEPS[step]["system"]), *(message for pair in pairs for message in pair)]
