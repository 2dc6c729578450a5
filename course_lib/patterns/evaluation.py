"""Put labelled messages to any conversation, and mark what comes back."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from agents import MaxTurnsExceeded, ModelBehaviorError
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from .scores import Comparison, Score
from .turns import Call, Conversation, ConversationError, Turn

VERSION = 1
FAILURES: tuple[type[Exception], ...] = (MaxTurnsExceeded, ModelBehaviorError, ConversationError)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Case:
    """One test of an evaluation: a message, and what should come of it.

    `expect` may name `agent`, `intent`, `tool`, `arguments`, `variables`, `says`, `avoids` and `ended`. The messages in
    `before` are sent first, and are not marked. For example:

        Case("And in Tokyo?", {"tool": "get_weather", "arguments": {"city": "Tokyo"}}, before=["Is London dry?"])
    """

    text: str
    expect: Mapping[str, Any]
    before: Sequence[str] = ()
    tags: Sequence[str] = ()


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


def _holds(wanted: Mapping[str, Any], actual: Mapping[str, Any]) -> bool:
    def plain(value: Any) -> Any:
        return value.strip().casefold() if isinstance(value, str) else value

    return all(name in actual and plain(actual[name]) == plain(value) for name, value in wanted.items())


def _found(phrases: str | Sequence[str], turn: Turn) -> list[bool]:
    return [each.casefold() in turn.reply.casefold() for each in ([phrases] if isinstance(phrases, str) else phrases)]


# What a case may expect. Each function is given the expected value and the turn.
MARKS: Mapping[str, Mark] = {
    "agent": lambda name, turn: turn.agent == name,
    "intent": lambda name, turn: turn.intent == name,
    "tool": lambda name, turn: [call.name for call in tool_calls(turn)] == ([name] if name else []),
    "arguments": lambda wanted, turn: any(_holds(wanted, call.arguments) for call in tool_calls(turn)),
    "variables": lambda wanted, turn: _holds(wanted, turn.variables),
    "says": lambda phrases, turn: all(_found(phrases, turn)),
    "avoids": lambda phrases, turn: not any(_found(phrases, turn)),
    "ended": lambda ended, turn: turn.ended == ended,
}


def load_cases(path: str | Path) -> list[Case]:
    """The cases in a JSON file: `{"version": 1, "cases": [...]}`, each with the fields of a `Case`."""
    try:
        data = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        if not isinstance(data, dict) or data.get("version") != VERSION:
            raise ValueError(f'it should be an object with "version": {VERSION} and a list of "cases"')
        return TypeAdapter(list[Case]).validate_python(data.get("cases"))
    except ValidationError as error:
        problem = error.errors()[0]
        number, *place = problem["loc"] or (None,)
        where = " ".join([f"case {number + 1}", *map(str, place)]) if isinstance(number, int) else '"cases"'
        raise ValueError(f"{path} cannot be read. Correct {where}: {problem['msg']}.") from None
    except ValueError as error:
        raise ValueError(f"{path} cannot be read: {error}.") from None


async def evaluate(
    new_conversation: Callable[[], Conversation],
    cases: Sequence[Case],
    *,
    marks: Mapping[str, Mark] | None = None,
    failures: tuple[type[Exception], ...] = FAILURES,
    observe: Callable[[], AbstractContextManager[Sequence[Any]]] = lambda: nullcontext(()),
    progress: Callable[[Outcome], None] = lambda outcome: None,
) -> list[Outcome]:
    """Put each case to a conversation, and return an `Outcome` for each.

    A case gets a new conversation, or carries on the last one if its `before` is just what was said there. `marks` adds
    things that a case may expect, each a function of the expected value and the turn. An exception in `failures` is the
    agent's fault and counts as a miss. So does a provider's failure with one request, such as a rate limit that
    outlasts its retries: look at each outcome's `error`. Any other, such as a wrong key, stops the run. `observe` is
    entered around each marked turn, and what it yields is kept in the outcome. `progress` is given each outcome as it
    comes. For example:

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
    failures: tuple[type[Exception], ...],
    observe: Callable[[], AbstractContextManager[Sequence[Any]]],
) -> AsyncIterator[Outcome]:
    """`evaluate`, a case at a time. The next case is taken only once the last outcome has been dealt with."""
    said: tuple[str, ...] | None = None
    for case in cases:
        observed: Sequence[Any] = ()
        try:
            if tuple(case.before) != said:
                conversation = new_conversation()
                for text in case.before:
                    await conversation.send(text)
            with observe() as observed:
                turn = await conversation.send(case.text)
        except Exception as error:
            if not isinstance(error, failures) and not getattr(error, "is_of_one_request", False):
                raise
            said, why = None, f"{type(error).__name__}: {error}"
            yield Outcome(case, None, dict.fromkeys(case.expect, False), why, observed)
        else:
            said = (*case.before, case.text)
            given = {name: bool(rules[name](wanted, turn)) for name, wanted in case.expect.items()}
            yield Outcome(case, turn, given, None, observed)


def check_cases(cases: Sequence[Case], marks: Mapping[str, Mark]) -> None:
    """Refuse what could not be marked, before anything is spent on it."""
    if not cases:
        raise ValueError('There are no cases. Give a list such as [Case("Hello", {"tool": None})].')
    for case in cases:
        if not isinstance(case, Case) or not isinstance(case.expect, Mapping) or not case.expect:
            raise ValueError(f'{case!r} expects nothing, so it cannot fail. Write Case("Hello", {{"tool": None}}).')
        if isinstance(case.before, str):
            raise ValueError(f"`before` is a list of messages. Write before=[{case.before!r}].")
        if unknown := [name for name in case.expect if name not in marks]:
            raise ValueError(f"{case.text!r} expects {unknown[0]!r}, which has no mark. Use: {', '.join(marks)}.")


def messages_needed(cases: Sequence[Case]) -> int:
    """How many messages `evaluate` sends, if no turn fails."""
    pasts = [None, *((*case.before, case.text) for case in cases)]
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
    if [case for case, _ in ones] != [case for case, _ in twos]:
        raise ValueError("These runs are of different cases, so they cannot be paired. Run both on the same list.")
    pairs = Counter((one, two) for (_, one), (_, two) in zip(ones, twos, strict=True))
    return Comparison(pairs[True, True], pairs[True, False], pairs[False, True], pairs[False, False])


def misses(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """The outcomes that were not wholly right."""
    return [outcome for outcome in outcomes if not outcome.right]


def _verdicts(outcomes: Iterable[Outcome], mark: str | None) -> list[tuple[Case, bool]]:
    if mark is None:
        return [(outcome.case, outcome.right) for outcome in outcomes]
    return [(outcome.case, outcome.marks[mark]) for outcome in outcomes if mark in outcome.marks]
