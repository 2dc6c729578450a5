"""The ways in which running a cell can go wrong. Logic reads a failure's cause, and people read its words."""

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
class Failure:
    """`words` complete "The cell ...". A syntax error also has Python's `message`, and its `line` in the cell."""

    cause: Cause
    words: str
    message: str = ""
    line: int = 0

    @property
    def is_out_of_time(self) -> bool:
        return self.cause in (Cause.timeout, Cause.not_run)


class KernelLost(Exception):
    """The kernel is dead, or beyond use."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.words)
        self.failure = failure
