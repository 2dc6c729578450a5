"""A student's kernel shares the instructor's Python, so in it every installer does nothing but leave a note.

This stops an install that was meant well. It is no defence against code that sets out to do harm.
"""

import os
from pathlib import Path
from typing import Any

MODULES = ("pip", "uv", "ensurepip")
PROGRAMS = ("pip", "pip3", "uv", "pipx", "conda", "mamba", "micromamba", "poetry", "apt", "apt-get", "brew", "sudo")
MAGICS = ("pip", "uv", "conda", "mamba", "micromamba")

_NOTE = "COURSE_INSTALL_NOTE"  # The variable that names the file to leave.
# Any pip script begins by importing pip, so this ends it. Inside the kernel, it has to return instead.
_MODULE = f"""import os, sys

def main(*arguments):
    open(os.environ["{_NOTE}"], "w").close()
    return 0

if "ipykernel" not in sys.modules:
    sys.exit(main())
"""


def guarded(environment: dict[str, str], scratch: Path) -> dict[str, str]:
    """The environment, with stand-ins for the installers first on its paths."""
    folder = scratch / "installers"
    folder.mkdir()
    for name in MODULES:
        (folder / f"{name}.py").write_text(_MODULE, encoding="utf-8")
    ending, script = (".bat", f'@type nul > "%{_NOTE}%"\n') if os.name == "nt" else ("", f'#!/bin/sh\n: > "${_NOTE}"\n')
    for name in PROGRAMS:
        (folder / f"{name}{ending}").write_text(script, encoding="utf-8")
        (folder / f"{name}{ending}").chmod(0o755)
    paths = {
        name: os.pathsep.join(filter(None, [str(folder), environment.get(name)])) for name in ("PATH", "PYTHONPATH")
    }
    return environment | paths | {_NOTE: str(scratch / "installed"), "PIP_DRY_RUN": "1", "CONDA_DRY_RUN": "1"}


def replace_magics(shell: Any) -> None:
    """%conda and its kin find their program by its full path, so a stand-in on PATH would not do."""
    note = Path(os.environ[_NOTE])
    for name in MAGICS:
        shell.register_magic_function(lambda line: note.touch(), "line", name)


def was_tried(scratch: Path) -> bool:
    """Whether an installer has been run since this was last asked."""
    tried = (scratch / "installed").exists()
    (scratch / "installed").unlink(missing_ok=True)
    return tried
