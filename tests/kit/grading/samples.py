"""Notebooks and zips to build a class from."""

import csv
import io
import json
import zipfile
from pathlib import Path

from course_lib.courses.current import standard_course

ROOT = Path(__file__).parents[3]
COURSE = standard_course()
BLANK, SOLVED = ((ROOT / folder / "02_history.ipynb").read_bytes() for folder in ("notebooks", "solutions"))
FIRST = (ROOT / "solutions" / "00_start_here.ipynb").read_bytes()
RELEASED = ROOT / "tests" / "release" / "0.1.0" / "my-course"


def zipped(entries, compression=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return packed.getvalue()


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def within(folder, files):
    return {f"{folder}/{name}": data for name, data in files.items()}


def edited(data, exercise, source):
    notebook = json.loads(data)
    (cell,) = [cell for cell in notebook["cells"] if cell["metadata"].get("course", {}).get("exercise") == exercise]
    cell["source"] = source
    return json.dumps(notebook).encode()


def solved_in_the_first_release():
    """That release's notebook of lesson 02, with the course's answers in it."""
    cells = json.loads(SOLVED)["cells"]
    answers = {cell["metadata"].get("course", {}).get("exercise"): cell["source"] for cell in cells}
    data = (RELEASED / "02_history.ipynb").read_bytes()
    for exercise in ("write_a_past", "keep_history", "keep_both_ends"):
        data = edited(data, exercise, answers[exercise])
    return data


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
