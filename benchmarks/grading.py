"""How long does `course grade` take in its sandbox, against executing the same notebooks with nbclient?

    python benchmarks/grading.py [--submissions N] [--jobs N] [LESSON...]

Each submission is one lesson, solved or untouched by turns. Memory is the peak of the grader's own process, without its
kernels, for this class and for one a quarter of the size. Then --dry-run reads zipped Canvas downloads of 300 and 3,000
hand-ins, each with its roster. Exits 1 over any target.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import psutil
from nbclient import NotebookClient

from course_kit.grading.marker.runs import cores
from course_kit.grading.marker.sandbox import find_sandbox

ROOT = Path(__file__).resolve().parent.parent
TIME_TARGET, MEMORY_TARGET = 0.8, 1.1
DRY_RUNS = 300, 3000


def make_class(folder: Path, size: int, lessons: list[str]) -> list[Path]:
    notebooks = []
    for number in range(size):
        edition, lesson = ("solutions", "notebooks")[number % 2], lessons[number // 2 % len(lessons)]
        student = folder / f"{edition}-{number:03}"
        student.mkdir(parents=True)
        notebooks.append(Path(shutil.copy(ROOT / edition / lesson, student)))
    return notebooks


def execute(path: Path) -> None:
    with TemporaryDirectory() as folder:
        notebook = nbformat.read(path, as_version=4)
        client = NotebookClient(notebook, allow_errors=True, startup_timeout=180)
        client.execute(cwd=folder, stderr=subprocess.DEVNULL)


def grade(folder: Path, jobs: int) -> tuple[float, float]:
    """The command's seconds, start-up included, and its peak megabytes."""
    out, began, peak = folder.with_suffix(".out"), time.monotonic(), 0
    handed_in = {(path.parent.name, path.stem) for path in folder.glob("*/*.ipynb")}
    options = [f"--out={out}", f"--jobs={jobs}", *{f"--lesson={lesson}" for _, lesson in handed_in}]
    process = psutil.Popen([sys.executable, "-m", "course_kit", "grade", folder, *options])
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    seconds = time.monotonic() - began
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["student"], row["lesson"]) in handed_in]
    right = [row["passed"] == (row["total"] if row["student"].startswith("solutions") else "0") for row in rows]
    if not all(right) or len(rows) != len(os.listdir(folder)):
        sys.exit(f"The marks are wrong, so the time would mean nothing: {rows}")
    return seconds, peak / 2**20


def dry_run(folder: Path, size: int, lesson: str) -> float:
    """The command's seconds, start-up included."""
    download, roster = folder / f"{size}.zip", folder / f"{size}.csv"
    ids, notebook = range(1, size + 1), (ROOT / "notebooks" / lesson).read_bytes()
    with zipfile.ZipFile(download, "w") as archive:
        for id in ids:
            archive.writestr(f"student{id}_{id}_{size + id}_{lesson}", notebook)
    rows = ["Student,ID,SIS Login ID,Section", *(f"Student {id},{id},s{id},A" for id in ids)]
    roster.write_text("\n".join(rows), encoding="utf-8")
    options = [f"--roster={roster}", f"--lesson={lesson}", "--dry-run"]
    command = [sys.executable, "-m", "course_kit", "grade", str(download), *options]
    began = time.monotonic()
    said = subprocess.check_output(command, encoding="utf-8")
    if f"{size:,} students" not in said or f"run {size:,} notebooks" not in said:
        sys.exit(f"The class was misread, so the time would mean nothing: {said[-500:]}")
    return time.monotonic() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lessons", nargs="*", default=["00", "01", "02"], help="numbers; 00 01 02 by default")
    parser.add_argument("--submissions", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=cores())
    options = parser.parse_args()
    built = sorted(path.name for path in (ROOT / "solutions").glob("*.ipynb"))
    lessons = [name for name in built if name[:2] in options.lessons]
    if not lessons or options.submissions < 4 or options.jobs < 1:
        parser.error("name a lesson in solutions/, at least four submissions and at least one job")
    os.environ |= {"COURSE_MODE": "replay", "COURSE_PROGRESS": "off"}

    with TemporaryDirectory() as scratch:
        small, full = Path(scratch, "small"), Path(scratch, "full")
        make_class(small, options.submissions // 4, lessons)
        notebooks = make_class(full, options.submissions, lessons)
        _, small_peak = grade(small, options.jobs)  # This also warms the disk cache.
        began = time.monotonic()
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(execute, notebooks))
        baseline = time.monotonic() - began
        seconds, peak = grade(full, options.jobs)
        few, many = (dry_run(Path(scratch), size, lessons[-1]) for size in DRY_RUNS)

    print(
        f"{options.submissions} submissions, {options.jobs} at once: nbclient {baseline:.1f} s, grade {seconds:.1f} s"
    )
    print(f"Time: {seconds / baseline:.2f} times nbclient's, in {find_sandbox()}; the target is at most {TIME_TARGET}.")
    print(f"Memory: {peak:.1f} MB, and {small_peak:.1f} MB for a quarter of the class: {peak / small_peak:.2f} times.")
    growth = DRY_RUNS[1] / DRY_RUNS[0]
    print(f"Dry run: {few:.1f} s for {DRY_RUNS[0]} hand-ins, {many:.1f} s for {DRY_RUNS[1]}: {many / few:.1f} times.")
    return int(seconds / baseline > TIME_TARGET or peak / small_peak > MEMORY_TARGET or many / few > growth)


if __name__ == "__main__":
    sys.exit(main())
