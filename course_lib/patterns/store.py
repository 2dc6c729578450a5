"""A released import path. These names now come from the package itself."""

from .memory_store import MemoryStore
from .sql_store import SqlStore
from .state import Paused, State, Store, StoreError

__all__ = ["MemoryStore", "Paused", "SqlStore", "State", "Store", "StoreError"]
