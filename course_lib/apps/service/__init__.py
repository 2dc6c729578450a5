"""Any stored conversation as a web service. `course serve weather` runs one; docs/service.md describes it."""

from .app import create_app
from .errors import Refusal
from .middleware import BODY_LIMIT

__all__ = ["BODY_LIMIT", "Refusal", "create_app"]
