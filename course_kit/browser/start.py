"""Start a kernel in a browser, before its first cell."""

import sys
import warnings

from IPython.core.interactiveshell import InteractiveShell

from . import bundles, own_model, recorded_cells, seams


def start() -> None:
    shell = InteractiveShell.instance()
    shell.Completer.use_jedi = False  # Jedi is a large download. Names that exist are completed without it.
    if "" in sys.path:  # The notebook's folder is slow to search: each look is a request to the page.
        sys.path.remove("")
        sys.path.append("")
    warnings.filterwarnings("ignore", "only soft file lock")  # Each kernel has files of its own.
    bundles.install()
    seams.install()
    recorded_cells.install(shell)
    own_model.listen()
