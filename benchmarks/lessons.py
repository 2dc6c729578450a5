"""How long does the median lesson take under nbval, against a notebook that only imports the SDK and the widgets?

    python benchmarks/lessons.py [--rounds N] [LESSON...]

A time is that of a notebook's cells and its kernel's start and stop, without pytest's own start. Exits 1 over target.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import nbformat

ROOT = Path(__file__).resolve().parent.parent
TARGET = 1.3


def seconds(notebook: Path, scratch: Path) -> float:
    report = scratch / "report.xml"
    command = [sys.executable, "-m", "pytest", "-q", "--nbval", f"--junitxml={report}", str(notebook)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        sys.exit(f"{notebook.name} failed under nbval, so its time would mean nothing.\n{done.stdout}{done.stderr}")
    return sum(float(case.attrib["time"]) for case in ElementTree.parse(report).iter("testcase"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lessons", nargs="*", help="numbers such as 02; all by default")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    wanted = tuple(options.lessons or [""])
    lessons = [path for path in sorted((ROOT / "solutions").glob("*.ipynb")) if path.name.startswith(wanted)]
    if not lessons or options.rounds < 1:
        parser.error("there is nothing to time: name a lesson in solutions/, and at least one round")

    # Inside the repository, so that the baseline runs under the same conftest.py as the lessons.
    with TemporaryDirectory(prefix="benchmark-", dir=ROOT) as folder:
        baseline = Path(folder) / "imports_only.ipynb"
        cell = nbformat.v4.new_code_cell("import agents, ipywidgets", execution_count=1)
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), baseline)
        seconds(lessons[0], Path(folder))  # Warms the disk cache and the bytecode; not counted.
        times: dict[Path, list[float]] = {path: [] for path in [baseline, *lessons]}
        for _ in range(options.rounds):  # Interleaved, so that a change in load falls on all alike.
            for path, taken in times.items():
                taken.append(seconds(path, Path(folder)))

    ratios = {path: median(taken) / median(times[baseline]) for path, taken in times.items()}
    for path, taken in times.items():
        print(f"{path.stem:30} {median(taken):6.2f} s  {ratios[path]:5.2f}x")
    ratio = median(ratios[path] for path in lessons)
    print(f"The median lesson takes {ratio:.2f} times the baseline; the target is at most {TARGET}.")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
