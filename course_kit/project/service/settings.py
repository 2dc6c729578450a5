"""The web service's database and token, as `course serve` and each of its workers read them."""

import os
import re

from course_wire import env_file
from course_wire.errors import CourseError

TOKEN, DATABASE = "COURSE_SERVICE_TOKEN", "COURSE_SERVICE_DB"
DEFAULT_DATABASE = "sqlite+aiosqlite:///conversations.db"
LEDGERS = "ledgers"  # The folder of the served ledger's books.
CHOSEN_DATABASE = "_COURSE_CHOSEN_DB"  # Workers are new processes, so --db reaches them through the environment.
CHOSEN_SERVICE = "_COURSE_CHOSEN_SERVICE"  # And so does what to serve.
MAKE_A_TOKEN = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'


def database_url() -> str:
    """The database's URL, from `--db`, or else the nearest `.env`, or else the environment."""
    in_file = env_file.nearest().values.get(DATABASE)
    return os.environ.get(CHOSEN_DATABASE) or in_file or os.environ.get(DATABASE) or DEFAULT_DATABASE


def service_token() -> str | None:
    """The token, from the nearest `.env`, or else the environment."""
    token = env_file.credential(TOKEN)
    if token and not re.fullmatch(r"[!-~]{16,}", token):
        raise CourseError(f"{TOKEN} must be 16 or more ASCII characters, with no spaces.\n{MAKE_A_TOKEN}")
    return token
