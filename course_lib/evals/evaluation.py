"""The evaluation loop: it sends each case to a conversation, and marks the turn that comes back."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import openai

from course_wire.errors import CourseError

from ..patterns.protocol import Conversation, ConversationError, Turn
from .cases import MARKS, Case, MarkRule, check_cases
from .outcomes import Outcome

Failures = tuple[type[Exception], ...] | None
_RECOVERABLE = (openai.BadRequestError, openai.RateLimitError, openai.InternalServerError, openai.APITimeoutError)


async def evaluate(
    new_conversation: Callable[[], Conversation],
    cases: Sequence[Case],
    *,
    marks: Mapping[str, MarkRule] | None = None,
    failures: Failures = None,
    observe: Callable[[], AbstractContextManager[Sequence[Any]]] = lambda: nullcontext(()),
    progress: Callable[[Outcome], None] = lambda outcome: None,
) -> list[Outcome]:
    """Put each case to a conversation, and return an `Outcome` for each.

    A case gets a new conversation, or carries on the last one if its `before` is just what was said there. `marks` adds
    things that a case may expect, each a function of the expected value and the turn. A case that raises is a miss,
    with its `error`. Only what would fail every case, such as a wrong key or no connection, stops the run; or, if
    `failures` is given, any exception not in it. `observe` is entered around each marked turn, and what it yields is
    kept in the outcome. `progress` is given each outcome as it comes. For example:

        outcomes = await evaluate(lambda: AgentConversation(agent), [Case("Hello", {"tool": None})])
        assert score(outcomes).total == 1
    """
    rules = {**MARKS, **(marks or {})}
    check_cases(cases, rules)
    outcomes: list[Outcome] = []
    async for outcome in each_outcome(new_conversation, cases, rules, failures, observe):
        outcomes.append(outcome)
        progress(outcome)
    return outcomes


async def each_outcome(
    new_conversation: Callable[[], Conversation],
    cases: Iterable[Case],
    rules: Mapping[str, MarkRule],
    failures: Failures,
    observe: Callable[[], AbstractContextManager[Sequence[Any]]],
) -> AsyncIterator[Outcome]:
    """Yield each case's outcome. The next case is taken only once the last outcome has been dealt with."""
    history: tuple[str, ...] | None = None
    for case in cases:
        observed: Sequence[Any] = ()
        if is_new := tuple(case.before) != history:
            conversation = new_conversation()
        turn, history = None, None
        try:
            for text in case.before if is_new else ():
                await conversation.send(text)
            with observe() as observed:
                turn = await conversation.send(case.text)
                turn = await _answer_card(conversation, turn, case.answer) if case.answer else turn
            given = {name: bool(rules[name](wanted, turn)) for name, wanted in case.expect.items()}
        except Exception as error:
            if not _is_a_miss(error, failures):
                raise
            yield Outcome(case, turn, dict.fromkeys(case.expect, False), f"{type(error).__name__}: {error}", observed)
        else:
            history = _history_after(case)
            yield Outcome(case, turn, given, None, observed)


def _history_after(case: Case) -> tuple[str, ...] | None:
    """The `before` of a case that could continue this one. None after a card's answer, which `before` cannot hold."""
    return None if case.answer else (*case.before, case.text)


def _is_a_miss(error: Exception, failures: Failures) -> bool:
    """Whether this error counts against one case. Any other stops the run."""
    if isinstance(error, failures or ()):
        return True
    if isinstance(error, CourseError):
        return error.recoverable
    fails_every_case = isinstance(error, ConnectionError | openai.OpenAIError) and not isinstance(error, _RECOVERABLE)
    return failures is None and not fails_every_case


async def _answer_card(conversation: Conversation, asked: Turn, answer: str) -> Turn:
    if asked.pending is None:
        raise ConversationError(f"There was no card to {answer}.")
    done = await conversation.resolve(asked.pending.id, answer == "approve")
    if asked.usage and done.usage:
        done.usage.add(asked.usage)
    reply = f"{asked.reply}\n\n{done.reply}".strip()
    return replace(done, reply=reply, calls=asked.calls + done.calls, steps=asked.steps + done.steps)


def messages_needed(cases: Sequence[Case]) -> int:
    """How many messages `evaluate` sends, if no turn fails."""
    histories = [None, *map(_history_after, cases)]
    fresh = [case for case, history in zip(cases, histories, strict=False) if tuple(case.before) != history]
    return len(cases) + sum(len(case.before) for case in fresh)
