"""Checks that there is enough disk and memory for the model, made before the download, so that nobody waits in vain."""

import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from .. import weights
from ..errors import ModelError
from ..weights import gigabytes

SPARE_DISK_BYTES = 200_000_000
CONVERSION_MEMORY_BYTES = 500_000_000
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_disk(size: int) -> None:
    free, needed = shutil.disk_usage(weights.home()).free, size + SPARE_DISK_BYTES
    if free < needed:
        raise ModelError(
            f"The model needs {gigabytes(needed)} of free disk, and {weights.home()} has {gigabytes(free)}. "
            "Free some space, or set COURSE_HOME to a folder on another disk, and try again."
        )


def check_memory() -> None:
    total, free = _memory()
    if total < weights.MEMORY_BYTES:
        raise ModelError(
            f"The model needs {gigabytes(weights.MEMORY_BYTES)} of memory, and this computer has {gigabytes(total)}. "
            "The lessons run without it. For prompts of your own, name a hosted model or a shared server in .env."
        )
    if free < CONVERSION_MEMORY_BYTES:
        raise ModelError(f"Only {gigabytes(free)} of memory is free. Close some programs, and try again.")


def memory_warning() -> str | None:
    """Advice for a computer that has the memory, but is using it for something else just now."""
    _, free = _memory()
    if free >= weights.MEMORY_BYTES:
        return None
    needed = gigabytes(weights.MEMORY_BYTES)
    return f"It runs in up to {needed} of memory, and {gigabytes(free)} is free. Close some programs if it is slow."


def _memory() -> tuple[int, int]:
    """Total and free bytes. A container, as on a JupyterHub, may be allowed less than its machine has."""
    memory = psutil.virtual_memory()
    total = memory.total
    with suppress(OSError, ValueError):
        total = min(total, int(CONTAINER_LIMIT.read_text(encoding="utf-8")))
    return total, min(total, memory.available)
