"""`course build`: from solutions/source/ to the solved edition in solutions/ and the learner's in notebooks/."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib.display.diagrams import MERMAID
from course_lib.exercises.lessons import lesson_paths
from course_wire.errors import CourseError
from course_wire.files import write_atomically
from course_wire.installation import checkout
from course_wire.recordings import lesson_recordings
from course_wire.recordings.files import Recording
from course_wire.recordings.outcome_log import read_log

from ..handins.assignments import lesson_named
from . import lesson_notes, pictures, reference, stale_files
from .execution import execute
from .lesson_notebooks import Node, as_text, edition
from .lint import lint
from .sources import Lesson, read_lesson


def build(
    lessons: Sequence[str] | None = None, *, record: bool = False, fresh: bool = False, check: bool = False
) -> None:
    """Build the lessons named (as "02" or "02_history"), or all. Raises CourseError with everything that is wrong.

    `record` first asks the model for the replies that are missing, and `fresh` for every reply.
    `check` runs and writes nothing, and fails if an edition is out of date.
    With no lesson named, the generated pages in docs/ are written or checked too, and a build drops the recordings
    and pictures that no lesson uses.
    """
    root = checkout()
    if root is None:
        raise CourseError("Lessons are built in a clone of the course's repository, and this is an installed copy.")
    if check and (record or fresh):
        raise CourseError("--check changes nothing, so it cannot go with --record or --fresh. Run one, then the other.")
    full = not lessons
    chosen = _read(_choose(root / "solutions" / "source", lessons or ()), full)
    notes = lesson_notes.notes(chosen)  # Made even for one lesson, so that a gap in its header is found at once.
    pages = {lesson_notes.PAGE: notes, reference.PAGE: reference.reference()} if full else {}
    if check:
        stale = [problem for lesson in chosen for problem in stale_files.notebooks(lesson, root)]
        _fail(stale + ([*stale_files.orphans(chosen, root), *stale_files.pages(pages, root)] if full else []))
        _say(f"Up to date: {', '.join(lesson.number for lesson in chosen)}.")
        return
    prose = [cell.solved for lesson in chosen for cell in lesson.cells if cell.kind == "markdown"]
    prose += [path.read_text(encoding="utf-8") for path in (root / "docs").glob("*.md") if full]  # For the site.
    _draw(diagrams := [source for text in prose for source in pictures.FENCE.findall(text)])
    with TemporaryDirectory(prefix="course-build-") as scratch:
        logs = Path(scratch)
        if record or fresh:
            _record(chosen, "fresh" if fresh else "record", logs / "recording")
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            _fail([*filter(None, pool.map(lambda lesson: _replay(lesson, root, logs / lesson.name), chosen))])
        used = {row["key"] for lesson in chosen for row in read_log(logs / lesson.name)}
    for name, text in pages.items():
        write_atomically(root / name, text)
    if full:
        _drop_unused_pictures(root, diagrams)
        _say(f"Recordings dropped because no lesson uses them: {_drop_unused_recordings(used)}.")


def _choose(folder: Path, wanted: Sequence[str]) -> list[Path]:
    paths = {path.stem: path for path in lesson_paths(folder)}
    if not paths:
        raise CourseError(f"There is no lesson in {folder}. A lesson's source is named like 02_history.py.")
    return sorted({paths[lesson_named(Path(name).stem, list(paths))] for name in wanted or paths})


def _read(paths: list[Path], full: bool) -> list[Lesson]:
    lessons, problems = [], []
    for path in paths:
        try:
            lessons.append(read_lesson(path))
            problems += lint(lessons[-1], [each.stem for each in paths] if full else None)
        except CourseError as error:
            problems.append(str(error))
    _fail(problems)
    return lessons


def _record(lessons: list[Lesson], mode: str, log: Path) -> None:
    """Record one lesson at a time, since the model answers one request at a time."""
    before, problems = lesson_recordings.index(), []
    for lesson in lessons:
        try:
            execute(lesson, mode, log, report=_say)
        except CourseError as error:
            problems.append(str(error))
    if mode == "fresh":
        after = lesson_recordings.index()
        chats = [key for key in before if key in after and "messages" in after[key].request]  # Not embeddings.
        changed = [key for key in chats if _reply_text(before[key]) != _reply_text(after[key])]
        _say(f"Replies that changed: {len(changed)}. Requests not seen before: {len(after.keys() - before.keys())}.")
        for key in changed:
            asked = json.dumps(after[key].request["messages"][-1].get("content"), ensure_ascii=False)
            was, now = _reply_text(before[key]), _reply_text(after[key])
            _say(f"{after[key].stem}: {asked[:200]}\n    was: {was}\n    now: {now}")
    _fail(problems)


def _reply_text(recording: Recording) -> str:
    if "error" in recording.response:
        return f"error: {recording.response['error']}"
    message = recording.response["choices"][0]["message"]
    calls = [f"{each['function']['name']}({each['function']['arguments']})" for each in message.get("tool_calls") or []]
    return " ".join([message.get("content") or "", *calls]).strip()


def _replay(lesson: Lesson, root: Path, log: Path) -> str | None:
    """Write both editions; or neither, and return what went wrong."""
    try:
        solved = execute(lesson, "replay", log)
        _add_pictures(solved)
    except CourseError as error:
        return str(error)
    for folder, notebook in {"solutions": solved, "notebooks": edition(lesson, solved=False)}.items():
        write_atomically(root / folder / f"{lesson.name}.ipynb", as_text(notebook))
    _say(f"Built {lesson.name} (exercises: {len(lesson.exercises)}, recorded replies: {len(read_log(log))}).")
    return None


def _draw(sources: list[str]) -> None:
    if note := pictures.draw(sources):
        _say(note)


def _add_pictures(notebook: Node) -> None:
    """Add a picture to each Mermaid output, for viewers that cannot draw one. nbval compares no picture."""
    outputs = [each.get("data", {}) for cell in notebook.cells for each in cell.get("outputs", [])]
    diagrams = [data for data in outputs if MERMAID in data]
    _draw([data[MERMAID] for data in diagrams])
    for data in diagrams:
        if picture := pictures.encoded(data[MERMAID]):
            data["image/png"] = picture


def _drop_unused_pictures(root: Path, diagrams: list[str]) -> None:
    cells = [cell for path in root.glob("solutions/*.ipynb") for cell in json.loads(path.read_bytes())["cells"]]
    drawn = ["".join(each.get("data", {}).get(MERMAID, "")) for cell in cells for each in cell.get("outputs", [])]
    used = {pictures.path_of(source).name for source in [*diagrams, *drawn]}
    for path in root.glob("solutions/pictures/*.png"):
        if path.name not in used:
            path.unlink()


def _drop_unused_recordings(used: set[str]) -> int:
    """Drop the recordings whose keys are not `used`, and second copies of a key. Returns how many went."""
    first, dropped = lesson_recordings.index(), 0
    for path in sorted(lesson_recordings.FOLDER.glob("*.jsonl")):
        before = lesson_recordings.read_file(path)
        after = [each for each in before if each.key in used and first[each.key].stem == path.stem]
        dropped += len(before) - len(after)
        if not after:
            path.unlink()
        elif after != before:
            lesson_recordings.write_file(path, after)
    return dropped


def _fail(problems: list[str]) -> None:
    if problems:
        raise CourseError("\n\n".join(problems))


def _say(text: str) -> None:
    print(text + "\n", end="", flush=True)  # One write, since lessons report from several threads.
