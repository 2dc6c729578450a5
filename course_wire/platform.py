"""What this Python's platform has. The defaults are a computer's, and a browser's kernel sets its own as it starts."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Platform:
    """A browser has no threads, processes or sockets, no built-in model, and a form in place of `.env`."""

    is_browser: bool = False

    # Its own wording, where the usual one would speak of a download or of .env.
    messages: dict[str, str] = field(default_factory=dict)
    advice: dict[str, str] = field(default_factory=dict)  # In place of entries in providers/advice.toml.
    setting_names: dict[str, str] = field(default_factory=dict)

    # Its replacements for the library's threads, sockets and shared files. None leaves the usual one.
    check_worker: Callable[[], Any] | None = None
    http_server: Callable[[Any], Any] | None = None
    update_progress: Callable[..., Any] | None = None


PLATFORM = Platform()


def notebook_shell() -> Any:
    """IPython's running shell, or None. This does not import IPython, which the slim distribution lacks."""
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()
