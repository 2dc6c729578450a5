"""Start a kernel in a browser, before its first cell."""

import os
import pkgutil
import sys
import warnings
from pathlib import Path
from typing import Any

import tomllib
from IPython.core.interactiveshell import InteractiveShell

from course_lib.courses import current
from course_wire.installation import data_dir
from course_wire.platform import PLATFORM

from . import bundles, model_form, patches, recorded_cells


def start() -> None:
    shell = InteractiveShell.instance()
    shell.Completer.use_jedi = False  # Jedi is a large download. Names that exist are completed without it.
    if "" in sys.path:  # The notebook's folder is slow to search: each look is a request to the page.
        sys.path.remove("")
        sys.path.append("")
    os.environ[current.VARIABLE] = str(data_dir())  # The site put its bundle there.
    warnings.filterwarnings("ignore", "only soft file lock")  # Each kernel has files of its own.
    bundles.install()
    patches.apply()
    _describe_platform()
    recorded_cells.install(shell)
    model_form.listen()


def _describe_platform() -> None:
    """Each replacement is imported at its first use, so that the kernel starts sooner."""
    words = tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))
    PLATFORM.is_browser = True
    PLATFORM.messages, PLATFORM.advice = words["messages"], words["advice"]
    PLATFORM.setting_names = words["setting_names"]
    PLATFORM.check_worker = _imported_when_called("worker:Worker")
    PLATFORM.http_server = _imported_when_called("stand_in_server:Server")
    PLATFORM.update_progress = _imported_when_called("stored_progress:update")


def _imported_when_called(name: str) -> Any:
    return lambda *args: pkgutil.resolve_name(f"{__package__}.{name}")(*args)
