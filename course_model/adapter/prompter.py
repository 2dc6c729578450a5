"""The prompts sent to the model for one request: each is measured against the window, and kept for X-ray."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..api.completions import Json
from ..engine import BadRequest, Completion, Engine
from ..prompt_cache import Prefix
from ..weights import WINDOW
from .prompts import PROMPTS, STEPS, chat_message, examples, few_shot_messages

MAX_PHRASE_TOKENS = 28
MAX_REPLY_TOKENS = 512  # Unless the request says otherwise: a small model can repeat itself for ever.
OnText = Callable[[str], None]


@dataclass(frozen=True)
class Reply:
    """The assistant's reply. `calls` are pairs of a tool's name and its arguments as JSON."""

    text: str | None
    calls: tuple[tuple[str, str], ...] = ()
    cut_short: bool = False


@dataclass
class Prompter:
    """Sends one request's prompts to the engine, and counts their tokens."""

    engine: Engine
    max_tokens: int
    on_step: OnText | None = None
    prompt_tokens: int = 0  # The longest text measured so far. It is what `usage` reports, and what the window limits.
    completion_tokens: int = 0  # Tokens of the reply itself, without the questions that led to it.
    prompts: list[Json] = field(default_factory=list)

    async def measure(self, prompt: str) -> int:
        tokens = await self.engine.count(prompt)
        if tokens >= WINDOW:
            raise BadRequest(
                f"This request is {tokens:,} tokens long, and the model's window holds {WINDOW:,}, reply included. "
                "Send less: trim or summarise the history, or shorten the instructions.",
                "context_length_exceeded",
            )
        self.prompt_tokens = max(self.prompt_tokens, tokens)
        return tokens

    async def write(
        self, step: str, messages: list[Json], start: str = "", on_text: OnText | None = None, **options: Any
    ) -> Completion:
        """Have the model write part of the reply, in the room that is left."""
        prompt, tokens = await self._start_step(step, messages, start)
        room = max(min(self.max_tokens, WINDOW - self.prompt_tokens) - self.completion_tokens, 1)
        done = await self.engine.complete(prompt, on_text, **{"temperature": 0, **options, "n_predict": room})
        self.completion_tokens += done.tokens
        self.prompts.append({"step": step, "prompt": prompt, "output": done.text, "tokens": tokens})
        return done

    async def ask(self, step: str, values: Json, **options: Any) -> Completion:
        """Ask one of the questions in prompts.toml, whose answer the user never sees."""
        start = STEPS[step].get("start", "").format(**values)
        prompt, tokens = await self._start_step(step, few_shot_messages(step, values), start)
        one_off = "instructions" not in values  # An agent's instructions come again with its next message.
        done = await self.engine.complete_memoized(prompt, one_off=one_off, temperature=0, **options)
        self.prompts.append({"step": step, "prompt": prompt, "output": done.text, "tokens": tokens})
        return done

    async def ask_phrase(self, step: str, values: Json, **options: Any) -> str:
        """The few words with which the model answers a question."""
        done = await self.ask(step, values, n_predict=MAX_PHRASE_TOKENS, stop=[". ", "\n"], **options)
        return done.text.strip().removesuffix(".")

    async def token_probs(self, step: str, values: Json) -> dict[str, float]:
        """The likeliest one-token answers to a question, and the probability of each."""
        return (await self.ask(step, values, n_predict=1, n_probs=40)).probs

    async def first_token_probs(self, messages: list[Json]) -> dict[str, float]:
        """How a reply would begin. The engine keeps what it has read, so writing that reply next costs no more."""
        prompt, _ = await self._start_step("reply", messages, "")
        return (await self.engine.complete(prompt, temperature=0, n_predict=1, n_probs=20)).probs

    async def probability_of(self, step: str, answer: str, values: Json) -> float:
        """How likely the model is to give this answer."""
        probs = await self.token_probs(step, values)
        return sum(prob for token, prob in probs.items() if token.strip().lower() == answer)

    def log_step(self, step: str, text: str, found: str) -> None:
        """Keep for X-ray a step that the language model had no part in."""
        self.prompts.append({"step": step, "prompt": text, "output": found, "tokens": 0})

    async def _start_step(self, step: str, messages: list[Json], start: str) -> tuple[str, int]:
        prompt = await self.engine.render(messages) + start
        tokens = await self.measure(prompt)
        if self.on_step:
            self.on_step(PROMPTS["doing"][step])
        if step in STEPS:
            await cache_examples(self.engine, step)
        return prompt, tokens


async def cache_examples(engine: Engine, step: str) -> None:
    """Have the engine read a step's examples and cache them, unless it already has."""
    mark, fixed_start = "QUESTION", STEPS[step]["question"].partition("{")[0]
    whole = await engine.render([*examples(step), chat_message("user", fixed_start + mark)])
    await engine.cache_prefix(Prefix(step, whole.rpartition(mark)[0]))
