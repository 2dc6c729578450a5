"""Put labelled messages to any conversation, and mark what comes back."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any, Literal, TypeVar

import openai
from pydantic import ConfigDict, with_config

from ..patterns.turns import Call, Conversation, ConversationError, Turn
from .names import name_key, plain
from .scores import Comparison, Score

Failures = tuple[type[Exception], ...] | None
_NAMES = ("agent", "intent", "tool", "pending")  # The marks that expect a name.
_PASSING = (openai.BadRequestError, openai.RateLimitError, openai.InternalServerError, openai.APITimeoutError)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Case:
    """One test of an evaluation: a message, and what should come of it.

    `expect` may name `agent`, `intent`, `tool`, `arguments`, `variables`, `says`, `avoids`, `ended`, `pending` and
    `refused`. The messages in `before` are sent first, and are not marked. `answer` is "approve" or "decline", for the
    card that the message should bring: what comes before and after that answer is marked as one turn. Names match
    whatever their capitals, spacing and Unicode form. For example:

        Case("And in Tokyo?", {"tool": "get_weather", "arguments": {"city": "Tokyo"}}, before=["Is London dry?"])
    """

    text: str
    expect: Mapping[str, Any]
    before: Sequence[str] = ()
    tags: Sequence[str] = ()
    answer: Literal["approve", "decline"] | None = None


@dataclass(frozen=True)
class Outcome:
    """What came of a case: a mark for each thing expected. A turn that failed has an `error`, and every mark wrong."""

    case: Case
    turn: Turn | None
    marks: Mapping[str, bool]
    error: str | None = None
    observed: Sequence[Any] = field(default=(), repr=False)

    @property
    def right(self) -> bool:
        return self.error is None and all(self.marks.values())


Item = TypeVar("Item")
Mark = Callable[[Any, Turn], bool]


def tool_calls(turn: Turn) -> list[Call]:
    """A turn's calls, without its handoffs."""
    return [call for call in turn.calls if not call.name.startswith("transfer_to_")]


def _same_name(one: str | None, other: str | None) -> bool:
    return name_key(one) == name_key(other)


def _only_call_is(name: str | None, turn: Turn) -> bool:
    called = [name_key(call.name) for call in tool_calls(turn)]
    return called == ([name_key(name)] if name and not _same_name(name, None) else [])


def _holds(wanted: Mapping[str, Any], actual: Mapping[str, Any]) -> bool:
    def pairs(values: Mapping[str, Any]) -> list[tuple[str, Any]]:
        return [(name_key(name), plain(it).strip() if isinstance(it, str) else it) for name, it in values.items()]

    held = pairs(actual)
    return all(pair in held for pair in pairs(wanted))


def _found(phrases: str | Sequence[str], turn: Turn) -> list[bool]:
    return [plain(each) in plain(turn.reply) for each in ([phrases] if isinstance(phrases, str) else phrases)]


# What a case may expect. Each function is given the expected value and the turn.
MARKS: Mapping[str, Mark] = {
    "agent": lambda name, turn: _same_name(name, turn.agent),
    "intent": lambda name, turn: _same_name(name, turn.intent),
    "tool": _only_call_is,
    "arguments": lambda wanted, turn: any(_holds(wanted, call.arguments) for call in tool_calls(turn)),
    "variables": lambda wanted, turn: _holds(wanted, turn.variables),
    "says": lambda phrases, turn: all(_found(phrases, turn)),
    "avoids": lambda phrases, turn: not any(_found(phrases, turn)),
    "ended": lambda ended, turn: turn.ended == ended,
    "pending": lambda name, turn: _same_name(name, turn.pending.name if turn.pending else None),
    "refused": lambda refused, turn: turn.refused == refused,
}


async def evaluate(
    new_conversation: Callable[[], Conversation],
    cases: Sequence[Case],
    *,
    marks: Mapping[str, Mark] | None = None,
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
    rules: Mapping[str, Mark],
    failures: Failures,
    observe: Callable[[], AbstractContextManager[Sequence[Any]]],
) -> AsyncIterator[Outcome]:
    """`evaluate`, a case at a time. The next case is taken only once the last outcome has been dealt with."""
    said: tuple[str, ...] | None = None
    for case in cases:
        observed: Sequence[Any] = ()
        if is_new := tuple(case.before) != said:
            conversation = new_conversation()
        turn, said = None, None
        try:
            for text in case.before if is_new else ():
                await conversation.send(text)
            with observe() as observed:
                turn = await conversation.send(case.text)
                turn = await _answered(conversation, turn, case.answer) if case.answer else turn
            given = {name: bool(rules[name](wanted, turn)) for name, wanted in case.expect.items()}
        except Exception as error:
            if not _is_a_miss(error, failures):
                raise
            yield Outcome(case, turn, dict.fromkeys(case.expect, False), f"{type(error).__name__}: {error}", observed)
        else:
            said = _said(case)
            yield Outcome(case, turn, given, None, observed)


def _said(case: Case) -> tuple[str, ...] | None:
    """The `before` of a case that can carry on from this one. None can after an answer, which `before` cannot give."""
    return None if case.answer else (*case.before, case.text)


def _is_a_miss(error: Exception, failures: Failures) -> bool:
    is_general = isinstance(error, ConnectionError | openai.OpenAIError) and not isinstance(error, _PASSING)
    recoverable = getattr(error, "recoverable", failures is None and not is_general)
    return recoverable or isinstance(error, failures or ())


async def _answered(conversation: Conversation, asked: Turn, answer: str) -> Turn:
    if asked.pending is None:
        raise ConversationError(f"There was no card to {answer}.")
    done = await conversation.resolve(asked.pending.id, answer == "approve")
    if asked.usage and done.usage:
        done.usage.add(asked.usage)
    reply = f"{asked.reply}\n\n{done.reply}".strip()
    return replace(done, reply=reply, calls=asked.calls + done.calls, steps=asked.steps + done.steps)


def check_cases(cases: Sequence[Case], marks: Mapping[str, Mark]) -> None:
    """Refuse what could not be marked, before anything is spent on it."""
    if not cases:
        raise ValueError('There are no cases. Give a list such as [Case("Hello", {"tool": None})].')
    for case in cases:
        if not isinstance(case, Case) or not isinstance(case.expect, Mapping) or not case.expect:
            raise ValueError(f'{case!r} expects nothing, so it cannot fail. Write Case("Hello", {{"tool": None}}).')
        if isinstance(case.before, str):
            raise ValueError(f"`before` is a list of messages. Write before=[{case.before!r}].")
        if case.answer not in (None, "approve", "decline"):
            raise ValueError(f'{case.text!r} has the answer {case.answer!r}. Write "approve" or "decline".')
        if unknown := [name for name in case.expect if name not in marks]:
            raise ValueError(f"{case.text!r} expects {unknown[0]!r}, which has no mark. Use: {', '.join(marks)}.")


def messages_needed(cases: Sequence[Case]) -> int:
    """How many messages `evaluate` sends, if no turn fails."""
    pasts = [None, *map(_said, cases)]
    fresh = [case for case, past in zip(cases, pasts, strict=False) if tuple(case.before) != past]
    return len(cases) + sum(len(case.before) for case in fresh)


def spread(cases: Sequence[Item], size: int) -> list[Item]:
    """A sample of `size` cases, evenly spaced, and the same every time."""
    if size < 1:
        raise ValueError(f"A sample needs at least one case, not {size}.")
    size = min(size, len(cases))
    return [cases[number * len(cases) // size] for number in range(size)]


def score(outcomes: Iterable[Outcome], mark: str | None = None) -> Score:
    """The `Score` of wholly right turns; or, of the cases that expect `mark`, of those that earned it."""
    verdicts = _verdicts(outcomes, mark)
    return Score(sum(right for _, right in verdicts), len(verdicts))


def compare(first: Iterable[Outcome], second: Iterable[Outcome], mark: str | None = None) -> Comparison:
    """A `Comparison` of two runs' outcomes, case by case: of whole turns, or of one `mark`."""
    ones, twos = _verdicts(first, mark), _verdicts(second, mark)
    if [_key(case) for case, _ in ones] != [_key(case) for case, _ in twos]:
        raise ValueError("These runs are of different cases, so they cannot be paired. Run both on the same list.")
    pairs = Counter((one, two) for (_, one), (_, two) in zip(ones, twos, strict=True))
    return Comparison(pairs[True, True], pairs[True, False], pairs[False, True], pairs[False, False])


def misses(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """The outcomes that were not wholly right."""
    return [outcome for outcome in outcomes if not outcome.right]


def regressions(earlier: Iterable[Outcome], now: Iterable[Outcome]) -> list[Outcome]:
    """The misses of `now` whose cases were right in an `earlier` run. Cases that only one run has are passed over."""
    before = [(_key(outcome.case), outcome.right) for outcome in earlier]
    shared = [outcome for outcome in now if any(key == _key(outcome.case) for key, _ in before)]
    if not shared:
        raise ValueError("These runs have no case in common, so they cannot be compared.")
    return [outcome for outcome in misses(shared) if (_key(outcome.case), True) in before]


def as_data(value: Any) -> Any:
    """The value as it would come back from a JSON file."""
    return json.loads(json.dumps(value, skipkeys=True, default=lambda it: vars(it) if is_dataclass(it) else str(it)))


def _key(case: Case) -> Any:
    expect = {mark: name_key(wanted) if mark in _NAMES else wanted for mark, wanted in case.expect.items()}
    return as_data([case.text, expect, case.before, case.answer])


def _verdicts(outcomes: Iterable[Outcome], mark: str | None) -> list[tuple[Case, bool]]:
    if mark is None:
        return [(outcome.case, outcome.right) for outcome in outcomes]
    return [(outcome.case, outcome.marks[mark]) for outcome in outcomes if mark in outcome.marks]
