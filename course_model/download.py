"""Put the built-in model on this computer, and take it off again.

All work happens in a folder beside the model. The last step is a rename, so a half-written model is never in use.
"""

import errno
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import Timeout

from . import disk_and_memory, engine_check, hub, weights
from .errors import ModelError
from .server import discovery, launcher

Report = Callable[[str, int, int], None]  # The stage, and how much of its total is done.
BLOCK_BYTES = 1 << 20


def pull(report: Report, source: Path | None = None, sha256: str | None = None) -> None:
    """Download and convert the model, or copy it from `source`, which must match `sha256` or the known checksum."""
    if sha256 is not None:
        sha256 = sha256.strip().lower()
        if source is None:
            raise ModelError("--sha256 is the checksum of a file to copy. Name that file too, with --from FILE.")
        if not re.fullmatch("[0-9a-f]{64}", sha256):
            raise ModelError("--sha256 takes 64 hexadecimal digits. Copy them again from where the file came from.")
    engine_check.check_engine()
    if source is None and weights.is_downloaded():
        return
    with _sole_writer():
        disk_and_memory.check_memory()
        work = _work_folder()
        work.mkdir(exist_ok=True)
        draft = work / "model.partial"
        draft.unlink(missing_ok=True)
        try:
            if source is None:
                _download(work, report)
                _convert(work, draft, report)
            else:
                _copy(source.expanduser(), draft, sha256 or weights.MODEL.sha256, report)
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(weights.model_file())
        finally:
            draft.unlink(missing_ok=True)
        shutil.rmtree(work, ignore_errors=True)


def remove() -> int:
    """Delete the model, older conversions of it, and any unfinished download. Returns the bytes freed."""
    if not weights.home().is_dir():
        return 0
    with _sole_writer(), discovery.lock("start"):
        models = list(weights.home().glob(f"{weights.NAME}-{'[0-9a-f]' * 7}-*.gguf"))
        server = discovery.read()
        if server and Path(server.gguf) in [model.resolve() for model in models]:
            launcher.stop()
        freed = 0
        for file in [*models, *_work_folder().glob("*"), *discovery.prompt_cache_folder().glob("*")]:
            freed += hub.size_of(file)
            file.unlink()
        shutil.rmtree(_work_folder(), ignore_errors=True)
        return freed


def checksum(path: Path, report: Callable[[int], None] | None = None) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            digest.update(block)
            if report:
                report(file.tell())
    return digest.hexdigest()


def _download(work: Path, report: Report) -> None:
    total = sum(file.size for file in weights.SOURCES)
    have = sum(min(hub.size_of(work / file.name), file.size) for file in weights.SOURCES)
    disk_and_memory.check_disk(total - have + weights.MODEL.size)
    report("Downloading", have, total)
    before = 0

    def progress(stage: str) -> Callable[[int], None]:
        return lambda done: report(stage, before + done, total)

    for file in weights.SOURCES:
        hub.fetch(file, work / file.name, progress("Downloading"))
        before += file.size
    before = 0
    for file in weights.SOURCES:
        if checksum(work / file.name, progress("Checking")) != file.sha256:
            (work / file.name).unlink()
            raise ModelError(
                f"{file.name} arrived damaged: its checksum is not the publisher's. "
                "It has been deleted. Try again, to fetch it afresh."
            )
        before += file.size


def _convert(work: Path, draft: Path, report: Report) -> None:
    from .convert import convert

    convert(work, draft, weights.QUANTISATION, lambda done, total: report("Converting", done, total))


def _copy(source: Path, draft: Path, sha256: str, report: Report) -> None:
    wanted = f"--from takes a copy of {weights.MODEL.name} ({weights.gigabytes(weights.MODEL.size)})"
    if not source.is_file():
        raise ModelError(f"There is no file at {source}. {wanted}.")
    size = source.stat().st_size
    with source.open("rb") as original:
        # Another version of the converter may write a slightly different header, but not a different model.
        if original.read(4) != b"GGUF" or abs(size - weights.MODEL.size) > weights.MODEL.size / 100:
            raise ModelError(
                f"{source} is not the built-in model, or is only part of it. {wanted}. "
                "To use some other GGUF file, set COURSE_MODEL to its path."
            )
        disk_and_memory.check_disk(size)
        original.seek(0)
        with draft.open("wb") as copy:
            while block := original.read(BLOCK_BYTES):
                copy.write(block)
                report("Copying", copy.tell(), size)
    found = checksum(draft, lambda done: report("Checking", done, size))
    if found != sha256:
        raise ModelError(
            f"{source} does not have the expected checksum, so it was not installed.\n"
            f"Expected {sha256}\nFound    {found}\n"
            "Copy it again, or give --sha256 the checksum that `model pull` printed on the computer that made it."
        )


@contextmanager
def _sole_writer() -> Iterator[None]:
    """One download or removal at a time, with the disk's failures put into words."""
    try:
        with discovery.lock("download").acquire(timeout=0):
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
