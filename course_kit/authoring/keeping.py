"""Which recordings stay: those that today's lessons use, and for ever those that a released notebook needs."""

import hashlib
import json
from collections.abc import Collection

from course_wire.files import write_atomically
from course_wire.recordings import lesson_recordings
from course_wire.recordings.files import Recording

VERSION = 1


def release() -> int:
    """Add every recording to the list of those that are kept for ever. Returns how many were new to it."""
    before = lesson_recordings.released()
    listed = {key: _digest(each) for key, each in lesson_recordings.index().items()} | before
    text = json.dumps({"version": VERSION, "recordings": listed}, indent=1, sort_keys=True)
    write_atomically(lesson_recordings.FOLDER / lesson_recordings.RELEASED, text + "\n")
    return len(listed) - len(before)


def broken_promises() -> list[str]:
    """A sentence, if any released recording has gone or changed."""
    now = {key: _digest(each) for key, each in lesson_recordings.index().items()}
    lost = [key for key, digest in lesson_recordings.released().items() if now.get(key) != digest]
    if not lost:
        return []
    return [
        f"Recordings that released notebooks need are missing or changed: {len(lost)}, such as {lost[0]}. "
        f"Restore the files in {lesson_recordings.FOLDER} from the repository, then record again."
    ]


def prune(used_keys: Collection[str]) -> int:
    """Drop the recordings that are neither used nor released, and second copies of a key. Returns how many went."""
    wanted, first, dropped = {*used_keys, *lesson_recordings.released()}, lesson_recordings.index(), 0
    for path in sorted(lesson_recordings.FOLDER.glob("*.jsonl")):
        before = lesson_recordings.read_file(path)
        after = [each for each in before if each.key in wanted and first[each.key].stem == path.stem]
        dropped += len(before) - len(after)
        if not after:
            path.unlink()
        elif after != before:
            lesson_recordings.write_file(path, after)
    return dropped


def _digest(recording: Recording) -> str:
    return hashlib.sha256(json.dumps(recording.response, sort_keys=True).encode()).hexdigest()[:12]
