"""A cassette: a file that gives back the replies it holds, in order, and takes in those that it lacked."""

import codecs
import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .. import embeddings
from ..completions import Json
from ..errors import ModelError
from ..exchanges.exchange import Exchange
from ..keys import without_keys
from ..replies import is_whole
from . import files
from .difference import difference
from .files import Recording

REMEDY = "If that file is a cassette, restore it or delete that line. If it is something else, name another file."
_UNMATCHED = ("stream", "stream_options", "prompt_cache_key")  # The SDK makes up the last afresh for each run.
_FACTS: Json = {"number": int, "model": str, "window": int | None, "left_out": int, "seconds": int | float}
_FACTS |= {"thinking": str}
_writing = threading.Lock()


def read_cassette(path: Path) -> list[Recording]:
    """Its recordings, in the order in which they were asked for. Raises ModelError."""
    recordings = files.read(path, REMEDY)
    for place, each in enumerate(recordings, start=1):
        has_reply = is_whole(each.response) or isinstance(each.response.get("error"), str)
        facts_are_sound = all(isinstance(value, _FACTS.get(name, object)) for name, value in each.provenance.items())
        if not (has_reply and facts_are_sound):
            raise ModelError(f"Recording {place} of {path} is damaged.\n{REMEDY}")
    return sorted(recordings, key=_number)


def iter_cassette(path: Path) -> Iterator[Recording]:
    """Its recordings in the file's order, with one line in memory at a time. Raises ModelError and OSError."""
    with path.open("rb") as file:
        if file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise ModelError(f"{path} was saved as UTF-16. Save it again as UTF-8.")
        lines = (line for chunk in file for line in chunk.removeprefix(codecs.BOM_UTF8).splitlines())
        filled = ((number, line) for number, line in enumerate(lines, start=1) if line.strip())
        for place, (number, line) in enumerate(filled, start=1):
            try:
                each = files._parsed(line, path.stem)
            except ValueError as error:
                raise ModelError(f"Line {number} of {path} cannot be read: {error}.\n{REMEDY}") from None
            has_reply = is_whole(each.response) or isinstance(each.response.get("error"), str)
            if not (
                has_reply and all(isinstance(it, _FACTS.get(name, object)) for name, it in each.provenance.items())
            ):
                raise ModelError(f"Recording {place} of {path} is damaged.\n{REMEDY}")
            yield each


def _number(recording: Recording) -> int:
    number: int = recording.provenance.get("number", 0)
    return number


def _api_of(request: Json) -> str:
    return (
        "Chat Completions" if "messages" in request else "Embeddings" if embeddings.is_request(request) else "Responses"
    )


class Cassette:
    """One playing of a file. Each reply that the file held at the start is given at most once."""

    def __init__(self, path: Path) -> None:
        self.path, self.held = path, read_cassette(path)
        self.was_used = False  # Whether a reply has been played or kept.
        self.misses: list[Exception] = []  # For its owner, who decides what a miss means.
        self._unplayed = list(self.held)
        self._last_number = max(map(_number, self.held), default=0)
        self._lock = threading.Lock()

    def take(self, request: Json, keys: Iterable[str]) -> "Take":
        """Find a request its reply, or else its place: two that are the same may finish in either order."""
        asked, keys = {name: value for name, value in request.items() if name not in _UNMATCHED}, tuple(keys)
        with self._lock:
            self._last_number += 1
            take = Take(self, files.key_of(asked), without_keys(asked, keys), keys, self._last_number)
            take.found = next(filter(take.matches, self._unplayed), None)
            if take.found:
                self._unplayed.remove(take.found)
                self.was_used = True
        return take

    def append(self, recording: Recording) -> None:
        """Add a line with one write, so that an interruption, or another process, leaves the others whole."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with _writing, self.path.open("ab+") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
                gap = b"" if file.read(1) in (b"", b"\n") else b"\n"  # An editor may have dropped the last line's end.
                file.write(gap + recording.as_line())
        except OSError as error:
            raise ModelError(f"The reply cannot be kept in {self.path}: {error.strerror}.") from None
        self.was_used = True


@dataclass
class Take:
    """One request put to a cassette. `request` is without its `keys`, and `found` is its recording, if any."""

    cassette: Cassette
    key: str
    request: Json
    keys: tuple[str, ...] = field(repr=False)
    number: int
    found: Recording | None = None
    facts: Json = field(default_factory=dict)  # Anything more to keep in a new recording's provenance.

    def matches(self, recording: Recording) -> bool:
        """The hash tells where a key was hidden that is not known now, and the request where that key has changed."""
        same_model = recording.request.get("model") == self.request.get("model")
        return (recording.key == self.key and same_model) or recording.request == self.request

    def keep(self, exchange: Exchange) -> None:
        """Add the exchange's reply, if it has one and the cassette had none. Raises ModelError."""
        if self.found or not exchange.response:
            return
        provenance: Json = {"model": exchange.model, "window": exchange.window, "left_out": exchange.left_out}
        provenance |= {"seconds": round(exchange.seconds, 2), "number": self.number, **self.facts}
        provenance |= {"thinking": exchange.thinking} if exchange.thinking else {}  # It is no longer in the response.
        kept = without_keys({"response": exchange.response, "provenance": provenance}, self.keys)
        self.cassette.append(Recording(self.key, self.cassette.path.stem, self.request, **kept))

    def why_missed(self) -> str:
        path, held = self.cassette.path, self.cassette.held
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
