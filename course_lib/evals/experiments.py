"""Experiments, which evaluate several designs: on every case when recorded, and on a sample when live."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from course_wire import request_log
from course_wire.errors import CourseError
from course_wire.hooks import before_live_request, set_context_var
from course_wire.providers.advice import ProviderError

from ..patterns.protocol import Conversation
from .cases import MARKS, Case, MarkRule, check_cases
from .evaluation import Failures, each_outcome
from .outcomes import Outcome
from .progress import ExperimentProgress

Arms = Mapping[str, Callable[[], Conversation]]


async def experiment(
    arms: Arms,
    cases: Sequence[Case],
    *,
    sample: int | None = 8,
    marks: Mapping[str, MarkRule] | None = None,
    failures: Failures = None,
) -> dict[str, list[Outcome]]:
    """Put the cases to each arm, a function that makes a new conversation. Returns the outcomes by the arm's name.

    Once a request needs a live model, it says so and keeps to `sample` cases (`None` for all). No case is run twice.
    Each outcome's `observed` holds its turn's exchanges. If the provider fails midway, the finished cases are returned.
    For example:

        arms = {"plain": lambda: AgentConversation(agent)}
        score_table(await experiment(arms, [Case("Hello", {"tool": None})]))
    """
    if not isinstance(arms, Mapping) or not arms or not all(map(callable, arms.values())):
        raise CourseError('Name each arm, and give a function that makes its conversation: {"plain": conversation}.')
    rules = {**MARKS, **(marks or {})}
    check_cases(cases, rules)
    run = _Run(len(arms), cases, even_sample(len(cases), len(cases) if sample is None else sample))
    try:
        with set_context_var(before_live_request, run.go_live):
            for name, arm in arms.items():
                async for outcome in each_outcome(arm, run.cases_to_run(), rules, failures, request_log.capture):
                    run.add(name, outcome)
    except ProviderError as error:
        if not (run.progress and run.results()):
            raise
        run.progress.stop(error)
    return run.results()


def even_sample(total: int, size: int) -> list[int]:
    """The indexes of `size` cases out of `total`, evenly spaced, and the same every time."""
    if size < 1:
        raise ValueError(f"A sample needs at least one case, not {size}.")
    size = min(size, total)
    return [number * total // size for number in range(size)]


@dataclass
class _Run:
    """An experiment under way. Cases are known by their indexes in `cases`, and `progress` is None until it is live."""

    arms: int
    cases: Sequence[Case]
    sample: list[int]
    index: int = 0
    outcomes: dict[str, dict[int, Outcome]] = field(default_factory=dict)
    progress: ExperimentProgress | None = None

    def cases_to_run(self) -> Iterator[Case]:
        for index, case in enumerate(self.cases):
            if self._is_included(index):
                self.index = index
                yield case

    def go_live(self) -> None:
        """Keep to the sample from now on. The current case is being paid for, so it replaces its nearest one there."""
        if self.progress is None:
            nearest = min(self.sample, key=lambda index: abs(index - self.index))
            self.sample = [self.index if index == nearest else index for index in self.sample]
            self.progress = ExperimentProgress(self.arms, [self.cases[each] for each in self.sample], len(self.cases))

    def add(self, arm: str, outcome: Outcome) -> None:
        self.outcomes.setdefault(arm, {})[self.index] = outcome
        if self.progress:
            self.progress.advance_to(sum(map(len, self.results().values())))

    def results(self) -> dict[str, list[Outcome]]:
        return {arm: [done[index] for index in done if self._is_included(index)] for arm, done in self.outcomes.items()}

    def _is_included(self, index: int) -> bool:
        return self.progress is None or index in self.sample
