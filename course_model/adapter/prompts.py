"""The texts in prompts.toml, and the helpers that make messages of them."""

import json
import re
import tomllib
from pathlib import Path

from ..api.completions import Json

_TEXT = Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8")
_DECOYS = "".join(f"- {name}: {text}\\n" for name, text in tomllib.loads(_TEXT)["decoys"].items())
PROMPTS = tomllib.loads(_TEXT.replace("$DECOYS", _DECOYS))
STEPS: Json = PROMPTS["steps"]


def note(name: str, /, **values: object) -> str:
    return str(PROMPTS["notes"][name]).format(**values)


def chat_message(role: str, text: str) -> Json:
    """A message. The template's own markers are broken up, so that no text can pose as another speaker."""
    return {"role": role, "content": re.sub(r"<\|(?=\w+\|>)", "< |", text)}


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def paragraph(text: str) -> str:
    return f"{text}\n" if text else ""


def clip(text: str, limit: int = 600) -> str:
    """The two ends of a long text, and between them, for the model and for X-ray, how much is left out."""
    if len(text) <= limit:
        return text
    return min(text, note("cut", start=text[: limit // 2], count=len(text) - limit, end=text[-limit // 2 :]), key=len)


def few_shot_messages(step: str, values: Json) -> list[Json]:
    """A step's messages: its examples, and then the question."""
    return [*examples(step), chat_message("user", STEPS[step]["question"].format(**values))]


def examples(step: str) -> list[Json]:
    messages = [chat_message("system", STEPS[step]["system"])]
    for question, answer in STEPS[step]["examples"]:
        messages += [chat_message("user", question), chat_message("assistant", answer)]
    return messages
