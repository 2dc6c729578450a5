"""The household ledger of lessons 10 and 11, `course chat ledger`, and lesson 10's experiment on it."""

from . import reports
from .amounts import read_amount
from .database import CATEGORIES, Ledger, LedgerError
from .dates import read_day, read_period
from .experiment import (
    ARMS,
    CASES,
    MARKS,
    TODAY,
    UNGUIDED,
    failure,
    finished,
    flat,
    flat_instructions,
    intent_of,
    routed,
    saved_by_insurance,
)
from .intents import ROUTER, WORKERS
from .sample import sample_ledger
from .tools import WRITING, build_tools
from .user_text import Unclear
from .workers import INSTRUCTIONS, build_worker, conversation, reply_from_tool

__all__ = [
    "ARMS",
    "CASES",
    "CATEGORIES",
    "INSTRUCTIONS",
    "MARKS",
    "ROUTER",
    "TODAY",
    "UNGUIDED",
    "WORKERS",
    "WRITING",
    "Ledger",
    "LedgerError",
    "Unclear",
    "build_tools",
    "build_worker",
    "conversation",
    "failure",
    "finished",
    "flat",
    "flat_instructions",
    "intent_of",
    "read_amount",
    "read_day",
    "read_period",
    "reply_from_tool",
    "reports",
    "routed",
    "sample_ledger",
    "saved_by_insurance",
]
