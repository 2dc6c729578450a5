"""Find the earlier request that each request extends, and the runs of messages that the two share."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class SharedRun:
    """`length` messages from `start`, which the earlier request has from `earlier_start`. Both count from 0."""

    start: int
    earlier_start: int
    length: int


@dataclass(frozen=True)
class Overlap:
    """What a request shares with the earlier request of this `number`."""

    number: int
    runs: list[SharedRun]

    @property
    def length(self) -> int:
        return sum(run.length for run in self.runs)


class EarlierRequests:
    """The requests so far, numbered from 1. Each is a list of message ids, and equal messages have the same id."""

    def __init__(self) -> None:
        self._requests: list[Sequence[int]] = []
        self._by_history: dict[int, int] = {}  # The latest request with this hash of all but its first message.
        self._by_message: dict[int, int] = {}  # The latest request that held this message.

    def add(self, ids: Sequence[int]) -> Overlap | None:
        """Add the next request, and return its largest overlap with an earlier one, if it has any.

        Conversations may take turns in one file, and a program may change its instructions or drop old turns. So three
        requests are tried: the one whose history this one carries on, the last to hold one of its latest messages, and
        the one just before it.
        """
        history, carried_on = 0, 0
        for each in ids[1:]:  # The first message may be instructions, which can change from turn to turn.
            history = hash((history, each))
            carried_on = self._by_history.get(history, carried_on)
        holder = next((self._by_message[each] for each in reversed(ids) if each in self._by_message), 0)
        candidates = dict.fromkeys(filter(None, (carried_on, holder, len(self._requests))))
        overlaps = [Overlap(number, _shared_runs(self._requests[number - 1], ids)) for number in candidates]
        self._requests.append(ids)
        self._by_history[history] = len(self._requests)
        self._by_message |= dict.fromkeys(ids, len(self._requests))
        return max((each for each in overlaps if each.runs), key=lambda each: each.length, default=None)


def _shared_runs(earlier: Sequence[int], ids: Sequence[int]) -> list[SharedRun]:
    """Runs that both lists have, in the same order. It takes linear time, where difflib's is quadratic on repeats."""
    last_place = {each: place for place, each in enumerate(earlier)}
    runs, start, passed = [], 0, 0
    while start < len(ids):
        if last_place.get(ids[start], -1) < passed:
            start += 1
            continue
        found, length = earlier.index(ids[start], passed), 1
        longest = min(len(ids) - start, len(earlier) - found)
        while length < longest and ids[start + length] == earlier[found + length]:
            length += 1
        runs.append(SharedRun(start, found, length))
        start, passed = start + length, found + length
    return runs
