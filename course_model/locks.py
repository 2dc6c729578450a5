"""Locks between the processes that share the model's folder."""

import os

from filelock import BaseFileLock, FileLock

from . import weights
from .errors import ModelError


def lock(name: str) -> BaseFileLock:
    """The lock of this name. The model's folder is made if need be."""
    try:
        weights.home().mkdir(mode=0o700, parents=True, exist_ok=True)
        path = weights.home() / f"{name}.lock"
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise PermissionError("permission denied")
    except OSError as error:
        raise ModelError(
            f"The model's folder, {weights.home()}, cannot be written to ({error.strerror or error}). "
            "Set COURSE_HOME to a folder of your own, and try again."
        ) from error
    return FileLock(path, mode=0o600)
