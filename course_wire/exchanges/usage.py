"""Adding up what a turn cost: its own run, and also any router, guardrail, callback or tool that asked a model."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from agents import Usage

from ..hooks import set_context_var


@dataclass
class Meter:
    """Two counts of a turn's requests. The SDK counts our own runs, and the course's connection all that it carries."""

    runs: Usage = field(default_factory=Usage)
    requests: list[Usage] = field(default_factory=list)

    def total(self) -> Usage:
        """The SDK's count, and each request that is not in it already."""
        entries, total = self.runs.request_usage_entries, Usage()
        counted = Counter((each.input_tokens, each.output_tokens) for each in entries)
        counted[0, 0] += self.runs.requests - len(entries)  # The SDK lists no request that reported no tokens.
        total.add(self.runs)
        for request in self.requests:
            counted[request.input_tokens, request.output_tokens] -= 1
            if counted[request.input_tokens, request.output_tokens] < 0:
                total.add(request)
        return total


_meters: ContextVar[tuple[Meter, ...]] = ContextVar("meters", default=())


@contextmanager
def metered() -> Iterator[Meter]:
    """Count the requests that are made inside the block."""
    meter = Meter()
    with set_context_var(_meters, (*_meters.get(), meter)):
        yield meter


def count_run(usage: Usage) -> None:
    for meter in _meters.get():
        meter.runs.add(usage)


def count_request(usage: Usage) -> None:
    for meter in _meters.get():
        meter.requests.append(usage)
