"""A cassette: a file that gives back the replies it holds, in order, and takes in those that it lacked."""

import os
import threading
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from filelock import BaseFileLock

from course_model import search
from course_model.api.completions import Json

from ..errors import CourseError
from ..exchanges.exchange import Exchange
from ..exchanges.replies import is_whole
from ..recordings import files
from ..recordings.difference import difference
from ..recordings.files import Recording
from ..secrets.sources import Secret, known_secrets
from . import locks, pieces, placeholders
from .placeholders import Placeholders

REMEDY = "If that file is a cassette, restore it or delete that line. If it is something else, name another file."
_UNMATCHED = ("stream", "stream_options", "prompt_cache_key")  # The SDK makes up the last afresh for each run.
_FIELD_TYPES: Json = {"number": int, "model": str, "window": int | None, "left_out": int, "seconds": int | float}
_FIELD_TYPES |= {"thinking": str}  # These are the fields of a provenance.


def read_cassette(path: Path) -> list[Recording]:
    """Its recordings, in the order in which they were asked for. Raises CourseError."""
    return sorted(_checked(files.read(path, REMEDY), path), key=_number)


def iter_cassette(path: Path) -> Iterator[Recording]:
    """Its recordings in the file's order, with one line in memory at a time. Raises CourseError and OSError."""
    return _checked(files.each_in(path, REMEDY), path)


def _checked(recordings: Iterable[Recording], path: Path) -> Iterator[Recording]:
    for place, each in enumerate(recordings, start=1):
        has_reply = is_whole(each.response) or isinstance(each.response.get("error"), str)
        types_fit = all(isinstance(value, _FIELD_TYPES.get(name, object)) for name, value in each.provenance.items())
        if not (has_reply and types_fit):
            raise CourseError(f"Recording {place} of {path} is damaged.\n{REMEDY}")
        yield each


def _number(recording: Recording) -> int:
    number: int = recording.provenance.get("number", 0)
    return number


def _api_of(request: Json) -> str:
    if "messages" in request:
        return "Chat Completions"
    return api.TITLE if (api := search.api_of(request)) else "Responses"


class Cassette:
    """A cassette file, open for one block. Each of its replies is given at most once, and none that this block added.

    Several may record on one file at once, in any processes. Only one at a time asks the model for the same request,
    and the others then replay its reply, just as they will on the next run.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.recordings: list[Recording] = []  # What the file holds from other blocks.
        self.was_used = False  # Whether a reply has been played or kept.
        self.misses: list[Exception] = []  # For its owner, who decides what a miss means.
        self._unplayed: list[Recording] = []
        self._lines: Counter[int] = Counter()  # A hash of each line that has been read or written.
        self._size: int | None = None  # The file's, if nobody else has added to it.
        self._last_number = 0
        self._sent: list[Secret] = []
        self._request_locks: dict[str, BaseFileLock] = {}
        self._lock = threading.Lock()
        self._read_new_recordings()

    async def look_up(self, request: Json, keys: Iterable[str | None], may_record: bool) -> "CassetteLookup":
        """Find the request's recording, and number the request: two that are the same may finish in either order.

        A lookup that `may_record` must be ended with `finish`. Raises CourseError.
        """
        asked = {name: value for name, value in request.items() if name not in _UNMATCHED}
        secrets = Placeholders(known_secrets(keys, self.path.parent), self._sent)
        lookup = CassetteLookup(self, asked, secrets.hide_request(asked), secrets)
        self._sent = secrets.sent
        if not self._play(lookup) and may_record:
            key = files.key_of(lookup.request)
            lock = self._request_locks.setdefault(key, locks.lock_for(self.path, key))
            await locks.acquire(lock, self.path)
            lookup.lock = lock
            self._read_new_recordings()
            if self._play(lookup):
                lookup.release()
        with self._lock:
            lookup.number = self._last_number = self._last_number + 1
        return lookup

    def append(self, recording: Recording) -> None:
        """Add a line with one write, so that an interruption leaves the others whole."""
        line = recording.as_line()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, locks.lock_for(self.path), self.path.open("ab+") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
                gap = b"" if file.read(1) in (b"", b"\n") else b"\n"  # An editor may have dropped the last line's end.
                self._size = (self._size or 0) + file.write(gap + line)
                self._lines[hash(line)] += 1
        except OSError as error:
            raise CourseError(f"The reply cannot be kept in {self.path}: {error.strerror}.") from None
        self.was_used = True

    def close(self) -> None:
        """Let others record the requests whose replies never ended."""
        for lock in self._request_locks.values():
            lock.release(force=True)

    def _play(self, lookup: "CassetteLookup") -> bool:
        with self._lock:
            found = next(filter(lookup.is_same, self._unplayed), None) or next(
                filter(lookup.matches, self._unplayed), None
            )
            if found:
                self._unplayed.remove(found)
                lookup.found, self.was_used = lookup.secrets.filled(found, lookup.asked), True
        return bool(found)

    def _read_new_recordings(self) -> None:
        """Take in the recordings that have not been seen."""
        with self._lock, locks.lock_for(self.path):
            size = os.path.getsize(self.path) if os.path.isfile(self.path) else 0
            if size == self._size:
                return
            lines: Counter[int] = Counter()
            for each in read_cassette(self.path):
                _check_replayable(each, self.path)
                lines[line := hash(each.as_line())] += 1
                if lines[line] > self._lines[line]:
                    self.recordings.append(each)
                    self._unplayed.append(each)
                self._last_number = max(self._last_number, _number(each))
            self._lines, self._size = lines, size


def _check_replayable(recording: Recording, path: Path) -> None:
    checks = {"hidden": placeholders.is_valid, "pieces": pieces.is_valid}
    for name, is_valid in checks.items():
        if name in recording.provenance and not is_valid(recording.provenance[name]):
            raise CourseError(f"The `{name}` of a recording in {path} is damaged.\n{REMEDY}")


@dataclass
class CassetteLookup:
    """One request put to a cassette. `request` is `asked` without its secrets, and `found` is its recording, if any."""

    cassette: Cassette
    asked: Json = field(repr=False)
    request: Json
    secrets: Placeholders = field(repr=False)
    number: int = 0
    found: Recording | None = field(default=None, repr=False)
    provenance: Json = field(default_factory=dict)  # Anything more to store with a new recording.
    lock: BaseFileLock | None = None  # Held while the model is asked.

    @cached_property
    def _key(self) -> str:
        return files.key_of(self.asked)

    def is_same(self, recording: Recording) -> bool:
        """An earlier release hid other things, but its `key` is a hash of the request as it was asked."""
        same_model = recording.request.get("model") == self.request.get("model")
        return (recording.key == self._key and same_model) or recording.request == self.request

    def matches(self, recording: Recording) -> bool:
        """Whether it is this request, but for what stands in the place of a secret."""
        may_differ = bool(self.secrets.sent) or "hidden" in recording.provenance
        return self.is_same(recording) or (may_differ and self.secrets.match(recording, self.asked) is not None)

    async def in_recorded_pieces(self, parts: AsyncIterator[Json]) -> AsyncGenerator[Json, None]:
        """The parts of the reply that was found. If they are a stream, it is cut as it was when it was recorded."""
        stream, runs = [part async for part in parts], self.found.provenance.get("pieces") if self.found else None
        for part in pieces.recut(stream, runs) if runs and len(stream) > 1 else stream:
            yield part

    def finish(self, exchange: Exchange, stream: Iterable[Json] = ()) -> None:
        """End the lookup: add the exchange's reply, if it has one and the cassette had none. Raises CourseError."""
        try:
            if exchange.response and not self.found:
                self.cassette.append(self._recording(exchange, stream))
        finally:
            self.release()

    def release(self) -> None:
        if lock := self.lock:
            self.lock = None
            lock.release()

    def _recording(self, exchange: Exchange, stream: Iterable[Json]) -> Recording:
        reply = self.secrets.hide_reply({"response": exchange.response, "thinking": exchange.thinking})
        provenance: Json = {"model": exchange.model, "window": exchange.window, "left_out": exchange.left_out}
        provenance |= {"seconds": round(exchange.seconds, 2), "number": self.number, **self.provenance}
        extras = {"thinking": reply["thinking"], "pieces": pieces.measure(stream), "hidden": self.secrets.description()}
        provenance |= {name: value for name, value in extras.items() if value}
        key = files.key_of(self.request)  # With a hash of the secret, a weak password could be found by guessing.
        return Recording(key, self.request, reply["response"], provenance)

    def why_missed(self) -> str:
        path, held = self.cassette.path, self.cassette.recordings
        if not held:
            return f"The cassette {path} {'is empty' if path.exists() else 'does not exist'}."
        if times := sum(map(self.matches, held)):
            often = "once" if times == 1 else f"{times} times"
            return f"This request was made {often} when {path} was recorded, and is now made again."
        on_this_api = [each.request for each in held if _api_of(each.request) == _api_of(self.request)]
        if not on_this_api:
            theirs, ours = _api_of(held[-1].request), _api_of(self.request)
            return f"The cassette {path} was recorded on the {theirs} API, and this request is on the {ours} API."
        return f"The cassette {path} does not hold this request. {difference(self.request, on_this_api)}"
