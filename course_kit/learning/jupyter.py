"""Open JupyterLab on a learner's folder, with the kernel that has the course installed."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

EXTENSIONS = Path(__file__).with_name("lab_extensions")


def arguments(folder: Path, notebook: str, browser: bool, port: int | None) -> list[str]:
    """The command line that opens `notebook`. -P keeps a learner's own files, such as random.py, out of its imports."""
    args = [sys.executable, "-P", "-m", "jupyterlab", f"--ServerApp.root_dir={folder}"]
    args += [f"--LabApp.default_url=/lab/tree/{quote(notebook)}", "--LabApp.news_url=None"]
    args.append("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
    args.append("--ServerApp.use_redirect_file=False")  # Browsers in a snap, or outside WSL, cannot open that file.
    args.append(f"--LabApp.app_settings_dir={Path(__file__).with_name('lab_settings')}")  # Wrapped lines, no pop-up.
    args.append(f"--LabApp.extra_labextensions_path={EXTENSIONS}")
    if not browser:
        args.append("--no-browser")
    if port:
        args.append(f"--port={port}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        args.append("--allow-root")
    return args


def environment() -> dict[str, str]:
    """Put this Python first, so that neither another `python3` kernel nor another `python` takes its place."""
    env = dict(os.environ)
    for name, first in (("JUPYTER_PATH", Path(sys.prefix, "share", "jupyter")), ("PATH", Path(sys.executable).parent)):
        env[name] = os.pathsep.join(filter(None, [str(first), env.get(name)]))
    return env


def launch(folder: Path, notebook: str, browser: bool, port: int | None) -> int:
    """Run JupyterLab until it is stopped. Where the system allows, it takes this process's place."""
    args = arguments(folder, notebook, browser, port)
    print("Starting JupyterLab. Leave this window open while you work; Ctrl-C twice stops it.", flush=True)
    if os.name != "nt":
        os.execve(sys.executable, args, environment())
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for JupyterLab, which gets it too.
    return subprocess.call(args, env=environment())
