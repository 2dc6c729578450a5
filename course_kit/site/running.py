"""The edition that runs: JupyterLite, with the learner's notebooks, a Python of its own and two more buttons."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib import paths
from course_lib.errors import CourseError

from ..npm_packages import npm_package
from .packages import AT_START, STARTUP, write_packages

HERE = Path(__file__).parent
RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
KERNEL = "@jupyterlite/pyodide-kernel-extension"
EXTENSIONS = (KERNEL, "@jupyter-widgets/jupyterlab-manager")
SETTINGS = {
    "@jupyterlab/docmanager-extension:plugin": {"autosave": True, "autosaveInterval": 2},
    "@jupyterlab/filebrowser-extension:browser": {"showLastModifiedColumn": False},
    "@jupyterlab/apputils-extension:themes": {"adaptive-theme": True},
    "@jupyterlab/notebook-extension:panel": {
        "toolbar": [
            {"name": "course-model", "command": "course:model", "rank": 45},
            {"name": "course-download", "command": "course:download", "rank": 46},
        ]
    },
}


def write_running(out: Path) -> None:
    pyodide = npm_package("pyodide")
    info = json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"]
    extensions = Path(sys.prefix, "share", "jupyter", "labextensions")
    _build_lite(out, [extensions / name for name in EXTENSIONS])
    (out / "pyodide").mkdir()
    for name in RUNTIME:
        shutil.copyfile(pyodide / name, out / "pyodide" / name)
    wheels = sorted((extensions / KERNEL / "static" / "pypi").glob("*.whl"))
    write_packages(out / "pyodide", info, [wheel for wheel in wheels if not wheel.name.startswith("widgets")])
    _configure(out, info["python"].rpartition(".")[0])
    _add_scripts(out)


def _build_lite(out: Path, extensions: list[Path]) -> None:
    with TemporaryDirectory() as scratch:
        ours = json.loads((HERE.parent / "lab_settings" / "overrides.json").read_bytes())
        ours.pop("@jupyterlab/apputils-extension:notification")
        Path(scratch, "overrides.json").write_text(json.dumps(ours | SETTINGS), encoding="utf-8")
        files = Path(scratch, "files")
        files.mkdir()
        for lesson in paths.notebooks_dir().glob("*.ipynb"):
            shutil.copyfile(lesson, files / lesson.name)
        options = {"output_dir": str(out), "apps": ["lab"], "no_sourcemaps": True, "no_unused_shared_packages": True}
        options |= {"ignore_sys_prefix": ["federated_extensions"], "federated_extensions": [*map(str, extensions)]}
        config = json.dumps({"LiteBuildConfig": options})
        Path(scratch, "jupyter_lite_config.json").write_text(config, encoding="utf-8")
        command = [sys.executable, "-m", "jupyterlite_core", "build"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            raise CourseError(f"JupyterLite could not be built. It said:\n{(done.stdout + done.stderr)[-3000:]}")


def _configure(out: Path, python: str) -> None:
    path = out / "jupyter-lite.json"
    config = json.loads(path.read_bytes())
    data = config["jupyter-config-data"]
    startup = f"/lib/python{python}/site-packages/{STARTUP}"
    data.setdefault("litePluginSettings", {}).setdefault(f"{KERNEL}:kernel", {}).update(
        pyodideUrl="./pyodide/pyodide.mjs",
        disablePyPIFallback=True,
        loadPyodideOptions={"packages": AT_START, "env": {"PYTHONSTARTUP": startup, "HOME": "/home/pyodide"}},
    )
    data.update(appName="Agents from the Wire Up", exposeAppInBrowser=True)
    data.update(workspacesStorageName="course-tabs", workspacesStorageDrivers=["localStorageWrapper"])  # See page.js.
    path.write_text(json.dumps(config, indent=1), encoding="utf-8")


def _add_scripts(out: Path) -> None:
    shutil.copytree(HERE / "lab", out / "course")
    page = out / "lab" / "index.html"
    lessons = json.dumps(sorted(path.stem for path in paths.notebooks_dir().glob("*.ipynb")))
    ours = (
        f"<script>var COURSE_LESSONS = {lessons};</script>"
        '<script src="../course/supported.js"></script><link rel="stylesheet" href="../course/lab.css">'
        '<script type="module" src="../course/page.js"></script>'
    )
    page.write_text(page.read_text(encoding="utf-8").replace("</title>", f"</title>{ours}", 1), encoding="utf-8")
