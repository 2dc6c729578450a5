"""What a visit to a site moves, and how long lesson 00's first reply takes beside a bare kernel's `import agents`.

    python benchmarks/site_speed.py DIR [ROUNDS]

The bare site is a copy with nothing of ours: no course, no start-up code, no buttons, and its libraries in a plain zip.
Each first visit is by a new browser. Bytes are of the responses' bodies, with gzip for what a web host compresses.
"""

import hashlib
import json
import re
import shutil
import sys
import tarfile
import time
import zipfile
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from site_visit import Site, browser, cells, open_notebook, run_cell

LESSON = "00_start_here"


def make_bare(site: Path, bare: Path) -> None:
    shutil.copytree(site / "run", run := bare / "run")
    page = run / "lab" / "index.html"
    ours = r'<(script|link)[^>]*"\.\./course/[^>]*>(</script>)?'
    page.write_text(re.sub(ours, "", page.read_text(encoding="utf-8")), encoding="utf-8")
    config = json.loads((run / "jupyter-lite.json").read_bytes())
    for plugin in config["jupyter-config-data"]["litePluginSettings"].values():
        plugin["loadPyodideOptions"].pop("env")
        plugin["loadPyodideOptions"]["packages"].remove("course")
    (run / "jupyter-lite.json").write_text(json.dumps(config), encoding="utf-8")
    lock = json.loads((run / "pyodide" / "pyodide-lock.json").read_bytes())
    entry, zipped = lock["packages"]["course-libraries"], run / "pyodide" / "libraries.zip"
    with tarfile.open(run / "pyodide" / entry["file_name"]) as old, zipfile.ZipFile(zipped, "w") as new:
        for member in old:
            if file := old.extractfile(member):
                new.writestr(member.name, file.read(), zipfile.ZIP_DEFLATED)
    entry.update(file_name=zipped.name, sha256=hashlib.sha256(zipped.read_bytes()).hexdigest())
    (run / "pyodide" / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")


def visit(site: Site, profile: Path, is_bare: bool) -> tuple[float, list[int]]:
    """The seconds from asking for the page to the result, and the size of each response."""
    site.sent.clear()
    with browser(profile) as context:
        page, began = context.new_page(), time.monotonic()
        open_notebook(page, site.url(), LESSON)
        first, second = [index for index, cell in enumerate(cells(page)) if cell["cell_type"] == "code"][:2]
        if is_bare:
            said, wanted = run_cell(page, first, "import agents\nagents.Runner"), "agents.run.Runner"
        else:
            said, wanted = run_cell(page, first) + run_cell(page, second), "Tokyo"
        seconds = time.monotonic() - began
    if wanted not in said:
        sys.exit(f"The visit went wrong:\n{said}")
    return seconds, site.sizes()


def main(folder: str, rounds: str = "3") -> None:
    with TemporaryDirectory() as scratch:
        make_bare(Path(folder), Path(scratch, "bare"))
        with Site(Path(folder)) as ours, Site(Path(scratch, "bare")) as bare:
            ratios = []
            for number in range(int(rounds)):
                base, _ = visit(bare, Path(scratch, f"bare-{number}"), is_bare=True)
                seconds, first = visit(ours, Path(scratch, f"ours-{number}"), is_bare=False)
                ratios.append(seconds / base)
                print(f"First reply {seconds:.1f} s, bare kernel {base:.1f} s: {ratios[-1]:.2f}", flush=True)
            _, second = visit(ours, Path(scratch, "ours-0"), is_bare=False)
    print(f"Median ratio: {median(ratios):.2f}")
    for name, sizes in (("First", first), ("Second", second)):
        print(f"{name} visit: {sum(sizes) / 1e6:.2f} MB, the largest response {max(sizes, default=0) / 1e6:.2f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
