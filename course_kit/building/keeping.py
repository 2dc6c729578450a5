"""Which recordings stay: those that today's lessons use, and for ever those that a released notebook needs."""

import hashlib
import json
from collections.abc import Collection

from course_lib.model import recordings
from course_lib.paths import write_atomically

VERSION = 1


def release() -> int:
    """Add every recording to the list of those that are kept for ever. Returns how many were new to it."""
    before = recordings.released()
    listed = {key: _digest(each) for key, each in recordings.index().items()} | before
    text = json.dumps({"version": VERSION, "recordings": listed}, indent=1, sort_keys=True)
    write_atomically(recordings.FOLDER / recordings.RELEASED, text + "\n")
    return len(listed) - len(before)


def broken_promises() -> list[str]:
    """A sentence, if any released recording has gone or changed."""
    now = {key: _digest(each) for key, each in recordings.index().items()}
    lost = [key for key, digest in recordings.released().items() if now.get(key) != digest]
    if not lost:
        return []
    return [
        f"Recordings that released notebooks need are missing or changed: {len(lost)}, such as {lost[0]}. "
        f"Restore the files in {recordings.FOLDER} from the repository, then record again."
    ]


def prune(used_keys: Collection[str]) -> int:
    """Drop the recordings that are neither used nor released, and second copies of a key. Returns how many went."""
    wanted, first, dropped = {*used_keys, *recordings.released()}, recordings.index(), 0
    for path in sorted(recordings.FOLDER.glob("*.jsonl")):
        before = recordings.read_file(path)
        after = [each for each in before if each.key in wanted and first[each.key].stem == path.stem]
        dropped += len(before) - len(after)
        if not after:
            path.unlink()
        elif after != before:
            recordings.write_file(path, after)
    return dropped


def _digest(recording: recordings.Recording) -> str:
    return hashlib.sha256(json.dumps(recording.response, sort_keys=True).encode()).hexdigest()[:12]
