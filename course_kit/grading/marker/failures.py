"""The ways in which running a cell can go wrong. Logic reads a failure's cause, never its description."""

from dataclasses import dataclass
from enum import Enum, auto


class Cause(Enum):
    raised = auto()
    syntax = auto()
    timeout = auto()
    not_run = auto()  # The notebook's time ran out before this cell.
    memory = auto()
    killed = auto()


@dataclass(frozen=True)
class CellFailure:
    """What went wrong. `description` completes "The cell ...". A syntax error has Python's `message` and a `line`."""

    cause: Cause
    description: str
    message: str = ""
    line: int = 0

    @property
    def is_out_of_time(self) -> bool:
        return self.cause in (Cause.timeout, Cause.not_run)


class KernelLost(Exception):
    """The kernel is dead, or beyond use."""

    def __init__(self, failure: CellFailure) -> None:
        super().__init__(failure.description)
        self.failure = failure
