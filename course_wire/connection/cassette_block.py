"""`cassette()`: record the replies to a block's requests once, and replay them afterwards."""

import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from ..cassettes import active, playback
from ..cassettes.cassette import Cassette
from . import connect, own_clients, sdk_internals

UNUSED = (
    "The cassette {} recorded and replayed nothing. It takes the finished replies to Chat Completions, Responses, "
    "embedding and reranking requests that an AsyncOpenAI client makes inside the block, but none that `scripted` "
    "answers."
)


@contextmanager
def cassette(path: str | os.PathLike[str]) -> Iterator[None]:
    """Record the model's replies inside `with cassette("wire/refund.jsonl"):`, and replay them from then on.

    It works after `setup()` or `connect()`, and with an `AsyncOpenAI` client of your own. A request that the file
    lacks goes to the model, and its reply is added; under COURSE_MODE=replay it fails, and the difference is shown.
    Secrets stay out of the file. In pytest, `@pytest.mark.cassette("wire/refund.jsonl")` does the same for a test.
    """
    block = sys._getframe(2)
    opened = Cassette(Path(path).expanduser().absolute())
    playback.replay_source()  # A mode that cannot be understood is refused here, where nothing can swallow the error.
    connect.protect()
    try:
        with own_clients.placeholder_key(), active.activate(opened):
            # What was recorded after setup() can be replayed without it.
            needs_transport = sdk_internals.default_client() is None and playback.recorded_with(None)
            with connect.installed() if needs_transport or connect.is_installed() else nullcontext():
                yield
    finally:
        if connect.is_installed():
            connect.install()
    for miss in opened.misses:  # The SDK swallows errors in places. Only the block itself may catch this one.
        if all(frame is not block for frame, _ in traceback.walk_tb(miss.__traceback__)):
            raise miss
    if not (opened.was_used or opened.misses):
        warnings.warn(UNUSED.format(opened.path), stacklevel=3)
