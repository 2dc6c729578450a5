"""The crew handbook of Skerrow Station, which is fiction, and model-labelled questions about it."""

import json
from dataclasses import dataclass
from pathlib import Path

__all__ = ["FOLDER", "QUESTIONS", "TEST_QUESTIONS", "Question"]


@dataclass(frozen=True)
class Question:
    """A question, the heading of the `section` that answers it, and the accepted spellings of its `answer`.

    Its `kind` is "same words" (as its section's), "paraphrase" or "unanswerable". The last has None for both.
    """

    question: str
    kind: str
    section: str | None
    answer: list[str] | None


FOLDER = Path(__file__).with_name("pages")
"""The handbook's Markdown files."""


def _read(name: str) -> tuple[Question, ...]:
    return tuple(Question(**row) for row in json.loads(FOLDER.with_name(name).read_bytes()))


QUESTIONS = _read("questions.json")
"""The 56 questions on which lessons 16 and 18 tune their designs."""

TEST_QUESTIONS = _read("test_questions.json")
"""Sixty more, which played no part in any design. Lesson 16 reports on them."""
