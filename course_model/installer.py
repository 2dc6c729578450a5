"""Put the built-in model on this computer, and take it off again.

All work happens in a folder beside the model. The last step is a rename, so a half-written model is never in use.
"""

import errno
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import Timeout

from . import engine_check, weights
from .download import hub, resources
from .download.hub import checksum
from .errors import ModelError
from .locks import lock
from .search.files import EMBEDDER, RERANKER
from .server import discovery, launcher

Report = Callable[[str, int, int], None]  # The stage, and how much of its total is done.


def pull(report: Report, source: Path | None = None, sha256: str | None = None) -> None:
    """Download and convert the model, or copy it from `source`, which must match `sha256` or the known checksum.

    Then have it read the adapter's examples, which would otherwise hold up the first reply.
    """
    if sha256 is not None:
        sha256 = sha256.strip().lower()
        if source is None:
            raise ModelError("--sha256 is the checksum of a file to copy. Name that file too, with --from FILE.")
        if not re.fullmatch("[0-9a-f]{64}", sha256):
            raise ModelError("--sha256 takes 64 hexadecimal digits. Copy them again from where the file came from.")
    engine_check.check_engine()
    engine_check.register_python()
    four, eight = weights.model_file(), weights.home() / weights.EIGHT_BITS.name
    if source or not four.is_file():
        try:
            from .download import convert, quantise  # Only the whole course has the libraries that they load.
        except ImportError as error:
            raise ModelError(engine_check.NEEDS_WHOLE_COURSE) from error
        with _download_lock():
            resources.check_memory()
            had_eight = eight.is_file()
            if source:
                kind = _kind_of(source := source.expanduser())
                with _draft_of(weights.home() / kind.name) as draft:
                    _copy(source, draft, sha256 or kind.sha256, report)
            elif not had_eight:
                with _draft_of(eight) as draft:
                    _download(draft.parent, report)
                    convert.convert(draft.parent, draft, partial(report, "Converting"))
            if not four.is_file():
                resources.check_disk(weights.MODEL.size)
                with _draft_of(four) as draft:
                    quantise.shrink(eight, draft, partial(report, "Shrinking"))
            if not had_eight:  # One that was here already may serve an older copy of the course.
                eight.unlink(missing_ok=True)
    with suppress(ModelError):  # If the server is in other use just now, it reads each when it first needs it.
        launcher.cache_examples(partial(report, "Reading examples"))


def remove() -> int:
    """Delete both models, older conversions, cached prompts and any unfinished download. Returns the bytes freed."""
    if not weights.home().is_dir():
        return 0
    with _download_lock(), lock("start"):
        models = list(weights.home().glob(f"{weights.NAME}-{'[0-9a-f]' * 7}-*.gguf"))
        server = discovery.read()
        if server and Path(server.gguf) in [model.resolve() for model in models]:
            launcher.stop()
        old_cache = weights.home() / "prompts"  # Left by release 0.1.0.
        folders = [_work_folder(), EMBEDDER.folder, RERANKER.folder, old_cache]
        kept_in = [*folders, discovery.prompt_cache_folder()]  # A server for another model may still need that folder.
        files = [*models, *(path for folder in kept_in for path in folder.rglob("*") if path.is_file())]
        freed = sum(map(hub.size_of, files))
        for file in files:
            file.unlink()
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        engine_check.note_file().unlink(missing_ok=True)
        return freed


def _download(work: Path, report: Report) -> None:
    total = sum(file.size for file in weights.SOURCES)
    have = sum(min(hub.size_of(work / file.name), file.size) for file in weights.SOURCES)
    resources.check_disk(total - have + weights.EIGHT_BITS.size)
    report("Downloading", have, total)
    before = 0

    def progress(done: int) -> None:
        report("Downloading", before + done, total)

    try:
        for file in weights.SOURCES:
            hub.fetch(weights.REPOSITORY, weights.REVISION, file, work, progress)
            before += file.size
    except hub.DownloadError as error:
        raise ModelError(
            f"{error}\nCheck your connection, then run `course model pull` again: it carries on where it stopped.\n"
            "If your network blocks that site, set HF_ENDPOINT to a mirror, "
            "or use a copy of the model with --from FILE."
        ) from error
    report("Checking", 0, total)
    for file in weights.SOURCES:
        hub.verify(file, work)
    report("Checking", total, total)


def _kind_of(source: Path) -> weights.File:
    """Which of the built-in model's two files this is a copy of."""
    wanted = f"--from takes a copy of {weights.MODEL.name} ({weights.gigabytes(weights.MODEL.size)})"
    if not source.is_file():
        raise ModelError(f"There is no file at {source}. {wanted}.")
    with source.open("rb") as original:
        is_gguf = original.read(4) == b"GGUF"
    for kind in (weights.MODEL, weights.EIGHT_BITS):
        # Another version of the converter may write a slightly different header, but not a different model.
        if is_gguf and abs(source.stat().st_size - kind.size) <= kind.size / 100:
            return kind
    raise ModelError(
        f"{source} is not the built-in model, or is only part of it. {wanted}. "
        "To use some other GGUF file, set COURSE_MODEL to its path."
    )


def _copy(source: Path, draft: Path, sha256: str, report: Report) -> None:
    size = source.stat().st_size
    resources.check_disk(size)
    with source.open("rb") as original, draft.open("wb") as copy:
        while block := original.read(hub.BLOCK_BYTES):
            copy.write(block)
            report("Copying", copy.tell(), size)
    report("Checking", 0, size)
    if (found := checksum(draft)) != sha256:
        raise ModelError(
            f"{source} does not have the expected checksum, so it was not installed.\n"
            f"Expected {sha256}\nFound    {found}\n"
            "Copy it again, or give --sha256 the checksum that `model pull` printed on the computer that made it."
        )
    report("Checking", size, size)


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A file to write in the work folder. If all goes well it becomes `target`, and the folder goes."""
    _work_folder().mkdir(exist_ok=True)
    draft = _work_folder() / "model.partial"
    draft.unlink(missing_ok=True)
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    shutil.rmtree(_work_folder(), ignore_errors=True)


@contextmanager
def _download_lock() -> Iterator[None]:
    """One download or removal at a time, with the disk's failures put into words."""
    try:
        with lock("download").acquire(timeout=0):
            yield
    except Timeout:
        raise ModelError(
            "The model is being downloaded in another notebook or terminal. Let that finish, or stop it, and try again."
        ) from None
    except OSError as error:
        # numpy reports a short write with no error number.
        if error.errno in (errno.ENOSPC, errno.EDQUOT, None):
            raise ModelError(
                f"The disk that holds {weights.home()} seems to be full ({error.strerror or error}). "
                "Free some space, and try again: what has been downloaded is kept."
            ) from error
        raise ModelError(
            f"Could not use {error.filename or weights.home()} ({error.strerror}). "
            "Check its permissions and that no program has it open, and try again."
        ) from error


def _work_folder() -> Path:
    return weights.home() / f"download-{weights.REVISION[:7]}"
