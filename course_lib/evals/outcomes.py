"""The outcome of each case, and the functions that score and compare lists of them."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import Any

from ..patterns.protocol import Turn
from .cases import Case
from .names import name_key
from .scores import Comparison, Score

_NAME_MARKS = ("agent", "intent", "tool", "pending")  # The marks that expect a name.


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
    expect = {mark: name_key(wanted) if mark in _NAME_MARKS else wanted for mark, wanted in case.expect.items()}
    return as_data([case.text, expect, case.before, case.answer])


def _verdicts(outcomes: Iterable[Outcome], mark: str | None) -> list[tuple[Case, bool]]:
    if mark is None:
        return [(outcome.case, outcome.right) for outcome in outcomes]
    return [(outcome.case, outcome.marks[mark]) for outcome in outcomes if mark in outcome.marks]
