"""The household ledger of lessons 10 and 11: `course chat ledger`."""

from .amounts import read_amount
from .book import CATEGORIES, Ledger, LedgerError
from .dates import read_day, read_period
from .intents import ROUTER, WORKERS
from .sample import sample_ledger
from .tools import WRITING, build_tools
from .typed import Unclear
from .workers import build_worker, conversation

__all__ = [
    "CATEGORIES",
    "ROUTER",
    "WORKERS",
    "WRITING",
    "Ledger",
    "LedgerError",
    "Unclear",
    "build_tools",
    "build_worker",
    "conversation",
    "read_amount",
    "read_day",
    "read_period",
    "sample_ledger",
]
