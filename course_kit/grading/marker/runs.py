"""The runs of a class's notebooks: several at once, and alone again where time ran out."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

import psutil

from ...handins.assignments import Assignment
from ...handins.handins import CodeCell
from .limited_kernel import Limits
from .marking import mark
from .marks import NotebookResult


@dataclass
class Run:
    """One notebook, and its marks to come. They are `final` once there is no reason to run it again."""

    cells: tuple[CodeCell, ...]
    assignment: Assignment
    marks: Future[NotebookResult]
    final: NotebookResult | None = None


class Runs:
    """A pool of kernels, to be used from one thread. `on_done` is called after each notebook's first run."""

    def __init__(self, limits: Limits, jobs: int, on_done: Callable[[], object]) -> None:
        self.limits, self.on_done, self.retried = limits, on_done, 0
        self._pool = ThreadPoolExecutor(jobs)
        self._unfinished: set[Future[NotebookResult]] = set()

    def start(self, cells: tuple[CodeCell, ...], assignment: Assignment) -> Run:
        marks = self._pool.submit(mark, cells, assignment, self.limits)
        marks.add_done_callback(lambda _: self.on_done())
        self._unfinished = {each for each in self._unfinished if not each.done()} | {marks}
        return Run(cells, assignment, marks)

    def result(self, run: Run) -> NotebookResult:
        """Wait for a run's marks. If time cut them short, run the notebook again with no other beside it."""
        if run.final is None:
            first = run.marks.result()
            run.final = self._retry_alone(run, first) if first.cut_short else first
        return run.final

    def close(self) -> None:
        """Stop every kernel, also after Ctrl-C or an error."""
        self.limits.stop.set()
        self._pool.shutdown(cancel_futures=True)

    def _retry_alone(self, run: Run, first: NotebookResult) -> NotebookResult:
        wait(self._unfinished)
        self.retried += 1
        second = self._pool.submit(mark, run.cells, run.assignment, self.limits).result()
        best = max(second, first, key=lambda each: each.points(run.assignment.points))
        return replace(best, computer_was_busy=best.cut_short and is_busy())


def cores() -> int:
    return len(_own_cores())


def is_busy() -> bool:
    """Whether other programs leave this one less than half a core."""
    used = psutil.cpu_percent(interval=0.5, percpu=True)
    return bool(sum(100 - used[core % len(used)] for core in _own_cores()) < 50)


def _own_cores() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))
